"""Following a beat whose tempo changes."""

import numpy as np
import pytest

from archive.media.music.beat_tracking import track_beats
from archive.media.music.onsets import RATE
from tests.music.synthetic import as_samples, band, beats_of, clicks, drums, melody, played_on

PACES = {
    "quickens": ([0, 60], [90, 130]),
    "doubles": ([0, 60], [80, 170]),
    "quickens late": ([0, 40, 60], [72, 72, 120]),
    "jumps": ([0, 30, 30.01], [96, 96, 120]),
    "comes and goes": ([0, 15, 30, 45, 60], [100, 115, 95, 125, 105]),
    "slows": ([0, 60], [140, 100]),
    "steady": ([0, 60], [160, 160]),
}


@pytest.mark.slow
@pytest.mark.parametrize("player", [drums, melody, band, clicks])
@pytest.mark.parametrize("pace", PACES)
def test_each_beat_is_found_and_none_is_added(player, pace):
    beats = beats_of(60, *PACES[pace], lead_s=1.3)
    found = track_beats(played_on(player, beats, 60, hiss=0.01, seed=len(pace)))
    assert found.problem is None
    assert len(beats) - len(found.seconds) in (1, 2)  # the last is after the end, and one may rest
    off = np.abs(found.seconds - beats[: len(found.seconds)])
    assert np.median(off) < (0.03 if player is melody else 0.006)
    assert off.max() < (0.12 if player is melody else 0.02)


@pytest.mark.parametrize(("about", "gap_s"), [(55, 1), (110, 0.5)])
def test_a_rough_tempo_settles_what_is_counted(about, gap_s):
    found = track_beats(played_on(drums, np.arange(21), 20), about)
    assert np.diff(found.seconds) == pytest.approx(gap_s, abs=0.03)


def test_silence_noise_a_drone_and_random_knocks_are_not_followed():
    random, t = np.random.default_rng(0), np.arange(20 * RATE) / RATE
    sounds = [np.zeros(10 * RATE), np.zeros(0), np.sin(2 * np.pi * 440 * t), t == 10]
    sounds += [random.normal(0, 0.1, seconds * RATE) for seconds in (1, 8, 20)]
    knocks = played_on(clicks, np.cumsum(random.uniform(0.15, 1.1, 30)), 20)
    for samples in [*(as_samples(1.0 * sound) for sound in sounds), knocks]:
        assert track_beats(samples).problem.code == "no-beat-to-follow"
