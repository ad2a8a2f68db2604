"""An exported video's sound, decoded and set against the dancer's feet."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from archive import Archive, InvalidError
from archive.media.music.onsets import RATE
from tests.conftest import need
from tests.motions import sketch_file
from tests.music.synthetic import as_wav, beats_of, clicks, played_on
from tests.operations.test_on_the_beat import footfalls

pytestmark = pytest.mark.slow
AGREE_S = 0.05
STEADY, QUICKENING = 1 + 0.6 * np.arange(36), beats_of(21, [0, 18], [90, 125], lead_s=1)


def add_walk(archive):
    archive.versions.import_file(sketch_file("sway-step"), operation="keyframes", name="step")
    parts = [{"ref": "step", "step_counts": 1}]
    sections = [{"counts": 12, "parts": parts, "formation": {"marks": [(0, z)]}} for z in (0, 3.5)]
    dancers = [{"position": (0, -3.5)}]
    archive.sequences.add("walk", tempo=100, music_from=1, dancers=dancers, sections=sections)


@pytest.fixture
def staged(sqlite_places):
    need("ffmpeg")
    with Archive(sqlite_places.new(add_walk)) as archive:
        yield archive


def with_click_track(archive, beats):
    Path("clicks.wav").write_bytes(as_wav(played_on(clicks, beats, 21, 0, unevenness_s=0)))
    return archive.sequences.set_music("walk", "clicks.wav")


def assert_feet_are_on_the_clicks(archive, plan, **options):
    """Export the piece, and return the seconds of the video's clicks and its samples."""
    (made,) = archive.sequences.render(archive.sequences.save(plan))
    archive.versions.export("walk", "walk.mp4", {"width": 200, "fps": 2, **options})
    decode = f"ffmpeg -v error -i walk.mp4 -ac 1 -ar {RATE} -f s16le -"
    samples = np.frombuffer(subprocess.check_output(decode.split()), "<i2").astype(float)
    loud = np.flatnonzero(np.abs(samples) > samples.max() / 4) / RATE
    heard = loud[np.diff(loud, prepend=-1) > 0.15]
    landed, _sides = footfalls(archive.versions.motion(made.version.ref))
    shown = landed / options.get("speed", 1)
    assert len(shown) >= 18
    assert np.abs(shown[:, None] - heard).min(1).max() < AGREE_S
    return heard, samples


@pytest.mark.parametrize(("tempo", "speed"), [(100, 1), (80, 1), (112, 1), (100, 0.8)])
def test_feet_land_on_the_clicks_which_keep_their_pitch(staged, tempo, speed):
    plan = staged.sequences.at_tempo(with_click_track(staged, STEADY), tempo)
    heard, samples = assert_feet_are_on_the_clicks(staged, plan, speed=speed)
    assert heard[:24] == pytest.approx(np.arange(24) * 60 / tempo / speed, abs=0.025)
    loudest = np.abs(np.fft.rfft(samples)).argmax()
    assert loudest * RATE / len(samples) == pytest.approx(1000, abs=20)


@pytest.mark.parametrize("share", [1, 0.85])
def test_feet_keep_up_with_music_that_quickens(staged, share):
    plan = staged.sequences.following_music(with_click_track(staged, QUICKENING))
    plan = staged.sequences.at_tempo(plan, plan.tempo * share)
    heard, _ = assert_feet_are_on_the_clicks(staged, plan)
    assert heard[:24] == pytest.approx((QUICKENING[:24] - 1) / share, abs=0.025)


def test_the_videos_own_clicks_change_tempo_with_a_section(staged):
    plan = staged.sequences.get("walk").with_section(1, tempo=120)
    heard, _ = assert_feet_are_on_the_clicks(staged, plan, clicks=True)
    assert np.diff(heard[:24]) == pytest.approx([0.6] * 12 + [0.5] * 11, abs=0.005)


def test_a_passage_starts_at_its_place_in_the_slowed_music_and_clicks_can_join_it(staged):
    staged.sequences.save(staged.sequences.at_tempo(with_click_track(staged, STEADY), 75))
    staged.sequences.render("walk")
    options = {"width": 200, "fps": 2, "from_": "5s", "to": "9s", "clicks": True}
    staged.versions.export("walk", "walk.mp4", options)
    decode = f"ffmpeg -v error -i walk.mp4 -ac 1 -ar {RATE} -f s16le -"
    level = np.abs(np.frombuffer(subprocess.check_output(decode.split()), "<i2"))
    since_a_count = (5 + np.flatnonzero(level > level.max() / 4) / RATE + 0.025) % 0.8
    assert since_a_count.max() < 0.13 and len(level) / RATE == pytest.approx(4.5, abs=0.1)


def test_clicks_need_a_tempo(staged):
    with pytest.raises(InvalidError, match="with a tempo"):
        staged.versions.export("step", "step.mp4", {"clicks": True})
