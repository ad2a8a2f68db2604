import subprocess
from pathlib import Path

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine import limits
from archive.media.music.recording import RATE, Recording
from tests.conftest import need
from tests.music.synthetic import as_samples, as_wav, band, played


@pytest.fixture(autouse=True)
def ffmpeg():
    return need("ffmpeg")


def test_loudness_is_in_the_musics_own_time():
    tone = np.sin(np.arange(RATE) * 2 * np.pi / 49)
    music = Recording("steps.wav", as_wav(as_samples(np.r_[0.4 * tone, 0 * tone, 0.8 * tone])))
    assert music.duration == 3
    assert music.loudness(-2, 5, 7) == pytest.approx([0, 0, 0.5, 0, 1, 0, 0], abs=0.01)
    assert music.loudness(0, 2, 2) == pytest.approx([0.5, 0], abs=0.01)
    assert music.loudness(0.5, 0.501, 50) == pytest.approx([0.5] * 50, abs=0.01)
    assert [*music.loudness(-9, -1, 2), *music.loudness(4, 9, 2), *music.loudness(1, 1, 1)] == [
        0
    ] * 5
    assert len(music.loudness(0, 1, 0)) == 0


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "flac"])
@pytest.mark.slow
def test_a_compressed_file_keeps_its_beat(ffmpeg, suffix):
    Path("in.wav").write_bytes(as_wav(played(band, 104, 15, 1.5)))
    subprocess.run([ffmpeg, "-v", "error", "-i", "in.wav", "-ac", "2", f"a.{suffix}"], check=True)
    beat = Recording("a", Path(f"a.{suffix}").read_bytes()).beat()
    assert (beat.tempo, beat.first_s) == (pytest.approx(104, abs=0.1), pytest.approx(1.5, abs=0.02))


def test_what_cannot_be_decoded_is_refused_with_the_reason(monkeypatch):
    for data in (b"", b"words", as_wav(as_samples(np.zeros(0)))):
        with pytest.raises(ArchiveError, match="no sound in 'notes'"):
            Recording("notes", data)
    monkeypatch.setattr("archive.media.music.recording.LONGEST_S", 1)
    with pytest.raises(ArchiveError, match="Attach the part"):
        Recording("long", as_wav(as_samples(np.zeros(3 * RATE))))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ArchiveError, match="needs ffmpeg"):
        Recording("any", b"")


def test_a_sequence_gives_its_music_and_decodes_it_once(archive, monkeypatch):
    assert archive.sequences.music(archive.sequences.add("piece")) is None
    for name, seconds in (("one", 1), ("two", 2), ("large", 3)):
        Path(f"{name}.wav").write_bytes(as_wav(played(band, 100, seconds)))
    plan = archive.sequences.set_music("piece", "one.wav")
    music = archive.sequences.music("piece")
    assert (music.name, music.data, music.duration) == ("one.wav", Path("one.wav").read_bytes(), 1)
    assert archive.sequences.music(plan) is music
    assert archive.sequences.music(archive.sequences.set_music("piece", "two.wav")).duration == 2
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    with pytest.raises(ArchiveError, match="too large to store"):
        archive.sequences.music(archive.sequences.set_music("piece", "large.wav"))
