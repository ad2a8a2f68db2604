import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from archive.media.music.recording import RATE, Recording
from archive.tui.sound import Speaker
from tests.conftest import need
from tests.music.synthetic import as_samples, as_wav

STAND_IN = """
import os, pathlib, sys, time
pathlib.Path("words").write_text(" ".join(sys.argv))
pathlib.Path(f"{os.getpid()}.pid").touch()
time.sleep(float(os.environ["OPENING_S"]))
print("[info] Input #0", file=sys.stderr, flush=True)
pathlib.Path("part").write_bytes(sys.stdin.buffer.read())
os.rename("part", "heard")
"""


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def music():
    need("ffmpeg")
    return Recording("tone", as_wav(as_samples(0.5 * np.sin(np.arange(6 * RATE) / 8))))


@pytest.fixture
def stand_in(music, monkeypatch, tmp_path):
    Path("ffplay").write_text(f"#!{sys.executable} -S\n{STAND_IN}")
    Path("ffplay").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("OPENING_S", "0.3")


def test_silence_comes_first_less_the_time_that_the_player_took_to_start(music, stand_in):
    speaker = Speaker()
    speaker.play(music, -5, 0.25)
    until(Path("heard").exists)
    speaker.close()
    heard = np.fromfile("heard", "<i2")
    silence = len(heard) - len(music.samples)
    assert 4 < silence / RATE < 5 - 0.07
    assert not heard[:silence].any() and (heard[silence:] == music.samples).all()
    assert "-nodisp" in Path("words").read_text() and speaker.available
    assert "atempo=0.5,atempo=0.5 " in Path("words").read_text()


def test_nothing_waits_for_a_player_that_hangs_and_none_is_left(music, stand_in, monkeypatch):
    monkeypatch.setenv("OPENING_S", "60")
    speaker, start = Speaker(), time.monotonic()
    for from_s in range(5):
        speaker.play(music, from_s)
    assert time.monotonic() - start < 2
    until(lambda: [*Path().glob("*.pid")])
    speaker.close()
    assert speaker.problem is None
    for path in Path().glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(path.stem), 0)


def test_without_ffplay_it_is_silent_and_says_so(music, monkeypatch):
    monkeypatch.setenv("PATH", "")
    speaker = Speaker()
    speaker.play(music, 0)
    speaker.close()
    assert not speaker.available and "not installed" in speaker.problem


@pytest.mark.parametrize("driver", ["none-such", "disk"])
def test_without_a_sound_device_it_says_so(music, monkeypatch, driver):
    need("ffplay")
    monkeypatch.setenv("SDL_AUDIODRIVER", driver)
    monkeypatch.setenv("SDL_DISKAUDIOFILE", "no/such/folder")
    speaker = Speaker()
    speaker.play(music, 0)
    until(lambda: speaker.problem)
    speaker.close()
    assert not speaker.available and "sound device" in speaker.problem


@pytest.mark.slow
def test_the_real_ffplay_sounds_the_music(music, monkeypatch):
    need("ffplay")
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", "out.raw")
    monkeypatch.setattr("archive.tui.sound.OPENING_S", 60)  # it has to say that it is ready
    speaker = Speaker()
    speaker.play(music, 1, 0.5)
    until(
        lambda: Path("out.raw").exists() and np.fromfile("out.raw", "<i2").max(initial=0) > 15_000
    )
    speaker.close()
    assert speaker.available
