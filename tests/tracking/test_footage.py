"""Decoding and timing, on test patterns."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from archive import ArchiveError
from archive.media.footage import probe
from archive.media.tracking import pictures, track
from archive.media.tracking.passage import choose_passage

pytestmark = pytest.mark.slow


def counter(rate, seconds=1):
    """Frame n has the grey level 3 n."""
    source = f"color=s=32x32:r={rate}:d={seconds},format=rgb24,geq=r=3*N:g=3*N:b=3*N"
    return "-f", "lavfi", "-i", source


def numbers_shown(path, frames):
    return [round(picture.mean() / 3) for picture in pictures(path, frames, 16)]


PATTERN = ("-f", "lavfi", "-i", "testsrc=s=96x64:r=25:d=2", "-pix_fmt", "yuv420p")


@pytest.mark.parametrize(
    ("name", "rate", "stride"), [("-舞 50%:a.mp4", 60, 2), ("a.mkv", 29.97, 1), ("a.ts", 50, 2)]
)
def test_a_passage_is_taken_at_up_to_30_frames_a_second(film, name, rate, stride):
    path = film(f"./{name}", *counter(rate))
    passage = choose_passage(probe(path), 0.2, 0.8)
    assert passage.frame_time == pytest.approx(stride / rate, rel=2e-3)
    assert passage.frames[0] == round(0.2 * rate)
    assert set(np.diff(passage.frames)) == {stride}
    assert 0.8 - stride / rate < passage.times[-1] < 0.803
    assert numbers_shown(path, passage.frames) == passage.frames.tolist()


def test_frames_that_an_edit_list_hides_are_not_counted(film):
    path = film("late.mp4", "-ss", 0.5, "-i", film("a.mp4", *counter(30)), "-c", "copy")
    assert choose_passage(probe(path), None, None).times == pytest.approx(
        np.arange(15) / 30, abs=1e-5
    )
    assert numbers_shown(path, [0, 0, 3, 14]) == [15, 15, 18, 29]
    with pytest.raises(ArchiveError, match="no frame 15"):
        numbers_shown(path, [15])


def test_a_variable_rate_becomes_steady_and_a_long_gap_is_unknown(film):
    dropped = "select='not(between(n,30,44)+eq(n,5)+between(n,11,12))'"
    path = film("a.mp4", *counter(30, 2), "-vf", dropped, "-fps_mode", "vfr")
    passage = choose_passage(probe(path), None, None)
    clock = passage.steady(np.array(numbers_shown(path, passage.frames), float))
    assert clock[:30] == pytest.approx(np.arange(30), abs=1e-3)
    assert np.isnan(clock[33:42]).all()
    assert clock[45:] == pytest.approx(np.arange(45, 60), abs=1e-3)


@pytest.mark.parametrize(
    "matrix", [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (0, 1, 1, 0)]
)
def test_a_turned_or_mirrored_video_is_shown_as_a_player_shows_it(film, matrix):
    path = film("a.mp4", *PATTERN, "-frames:v", 1)
    data = bytearray(path.read_bytes())
    at, (a, b, c, d) = data.index(b"tkhd") + 44, matrix
    data[at : at + 20] = (np.array([a, b, 0, c, d]) << 16).astype(">i4").tobytes()
    path.write_bytes(data)
    words = ["ffmpeg", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    played = np.frombuffer(subprocess.run(words, capture_output=True).stdout, np.uint8)
    (ours,) = pictures(path, [0], 64 if b else 96)
    assert np.abs(ours - played.reshape(ours.shape).astype(int)).mean() < 3


@pytest.mark.parametrize("flags", [(), ("-flags", "+ildct", "-top", "1")], ids=["plain", "flagged"])
def test_a_tape_loses_its_combing_and_gets_square_pixels(film, flags):
    bar = "color=s=160x120:r=50:d=0.8,format=gray,geq='255*between(X,3*N,3*N+20)'"
    tape = "tinterlace=interleave_top,setfield=prog,setsar=3/2,format=yuv420p"
    path = film("a.mkv", "-f", "lavfi", "-i", bar, "-vf", tape, *flags)
    for number, picture in zip([0, 9, 19], pictures(path, [0, 9, 19], 240), strict=True):
        assert picture.shape == (120, 240, 3)
        middles = picture[4:-4, :, 0] @ np.arange(240) / picture[4:-4, :, 0].sum(axis=1)
        assert np.ptp(middles) < 1.5  # the two fields are 4.5 apart
        assert middles.mean() == pytest.approx(1.5 * (6 * number + 10), abs=1.5)


@pytest.mark.parametrize(
    "words", [("a.mp4",), ("a.mp4", "-movflags", "+faststart"), ("a.mkv",), ("a.avi",)]
)
def test_a_file_that_is_cut_off_is_refused(film, words):
    path = film(words[0], *PATTERN, "-g", 1, *words[1:])
    assert len(choose_passage(probe(path), None, None).frames) == 50
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ArchiveError, match="cut off"):
        choose_passage(probe(path), None, None)
    if words != ("a.mp4",):  # whose index was at its end
        assert len(choose_passage(probe(path), 0, 0.4).frames) == 11


def test_what_is_no_video_is_refused(film):
    film("sound.mp4", "-f", "lavfi", "-i", "sine=d=0.1", "-c", "aac")
    film("real.ts", *PATTERN)
    Path("empty.mp4").touch()
    Path("list.mp4").write_text("ffconcat version 1.0\nfile real.ts\n")
    causes = {
        "empty": "is empty",
        "sound": "no video",
        "list": "no video",
        "gone": "cannot be read",
    }
    for name, cause in causes.items():
        with pytest.raises(ArchiveError, match=cause):
            track(Path(f"{name}.mp4"))


def test_a_passage_that_cannot_be_tracked_is_refused_before_any_decoding(film, monkeypatch):
    path = film("a.mp4", *counter(0.01, 700))
    monkeypatch.setattr("archive.media.footage.Footage.frame_times", None)
    for from_s, to_s, cause in [
        (None, None, "limit of 10 minutes"),
        (800, None, "before the passage starts"),
        (5, 5, "ends after it starts"),
        (float("nan"), 5, "0 s or later"),
    ]:
        with pytest.raises(ArchiveError, match=cause):
            track(path, from_s=from_s, to_s=to_s)


def test_what_is_not_installed_is_named(film, monkeypatch):
    path = film("a.mp4", *PATTERN)
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    with pytest.raises(ArchiveError, match=r"pip install '.\[video\]'"):
        track(path)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ArchiveError, match="needs ffmpeg"):
        track(path)
