"""What ffmpeg had done when it died is never taken for the whole."""

import os
from pathlib import Path

import pytest

from archive.errors import ArchiveError
from archive.media.footage import probe
from archive.media.music.recording import Recording
from archive.media.tracking.decoding import pictures
from archive.media.tracking.passage import choose_passage
from archive.media.viewing_copies import sound_copy, video_copy
from tests.conftest import need, write_tone

PATTERN = ("-f", "lavfi", "-i", "testsrc2=s=160x120:r=25:d=2")

pytestmark = pytest.mark.slow


@pytest.fixture
def end_early(monkeypatch):
    """Puts in an ffmpeg that reads 0.3 s of its input, and then runs the line of shell given."""

    def install(ending):
        script = Path("bin/ffmpeg").absolute()
        script.parent.mkdir()
        script.write_text(f'#!/bin/sh\n"{need("ffmpeg")}" -t 0.3 "$@"\n{ending}\n')
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize("ending", ["kill -KILL $$", "exit 255"])
def test_each_reader_says_that_ffmpeg_was_stopped(film, end_early, ending):
    path = film("a.mp4", *PATTERN)
    write_tone()
    end_early(ending)
    for read in (
        lambda: choose_passage(probe(path), None, None),
        lambda: [*pictures(path, range(50), 32)],
        lambda: video_copy(path.read_bytes()),
        lambda: sound_copy(Path("tone.wav").read_bytes()),
        lambda: Recording("tone.wav", Path("tone.wav").read_bytes()),
    ):
        with pytest.raises(ArchiveError, match="ffmpeg was stopped"):
            read()


@pytest.mark.parametrize("ending", ["exit 1", "echo 'file:a.mp4: Input/output error' >&2"])
def test_a_failure_part_way_is_no_short_video(film, end_early, ending):
    path = film("a.mp4", *PATTERN)
    end_early(ending)
    with pytest.raises(ArchiveError, match=r"cut off after 0\.3 s"):
        choose_passage(probe(path), None, None)


@pytest.mark.parametrize("name", ["a.ts", "a.mpg", "a.wmv", "a.flv", "a.ogv", "a.mxf"])
def test_a_stream_that_is_cut_off_is_not_tracked_as_far_as_it_goes(film, name):
    codec = {"a.wmv": "wmv2", "a.flv": "flv", "a.ogv": "libtheora"}.get(name, "mpeg2video")
    path = film(name, *PATTERN, "-c", codec)
    assert len(choose_passage(probe(path), None, None).frames) >= 49
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 1])
    with pytest.raises(ArchiveError, match="cut off"):
        choose_passage(probe(path), None, None)


def test_a_film_is_not_padded_for_music_that_is_cut_off(troupe):
    write_tone()
    Path("short.wav").write_bytes(Path("tone.wav").read_bytes()[:20_000])
    troupe.sequences.set_music("pair", "short.wav")
    troupe.sequences.render("pair")
    with pytest.raises(ArchiveError, match="cut off after"):
        troupe.versions.export("pair", "pair.mp4", {"width": 200, "to": "0.2s"})
