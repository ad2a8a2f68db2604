"""The music of a sequence, and the studio's words for its moments and places."""

import wave
from pathlib import Path

import numpy as np
import pytest
from textual import events

from archive.exports.words import count_words, place_words
from archive.messages.language import use_language
from archive.tui import accompaniment
from tests.music.synthetic import as_wav, band, played
from tests.tui.pilots import drive


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


@pytest.fixture
def heard(monkeypatch):
    """What the speaker was asked for: seconds and speed, or None to stop."""
    asked = []

    class Speaker:
        available, problem = True, None

        def play(self, music, from_s, speed=1):
            asked.append((from_s, speed))

        def stop(self):
            asked.append(None)

        close = stop

    monkeypatch.setattr(accompaniment, "Speaker", Speaker)
    return asked


def write_clicks(path, tempo, first_s):
    times = np.arange(20 * 22050) / 22050
    loud = np.exp(-30 * ((times - first_s) % (60 / tempo))) * (times >= first_s)
    with wave.open(path, "wb") as sound:
        sound.setparams((1, 2, 22050, 0, "NONE", ""))
        sound.writeframes((20000 * loud * np.sin(2765 * times)).astype("<i2").tobytes())


@pytest.mark.slow
def test_the_beat_is_found_and_overruled_and_the_music_follows_the_playhead(stocked, heard):
    write_clicks("tune.wav", 100, 1.0)
    stocked.sequences.add("piece", tempo=60, sections=[{}, {}])

    async def script(user):
        await user.press("s", "enter", "M", *"tune", "enter")
        assert float(user.screen.boxes["tempo"].value) == pytest.approx(100, abs=1)
        await user.fill(tempo="120", music_from="2")
        assert "█" in user.sees and heard == []
        await user.press("right", "space")
        assert heard[0] == (pytest.approx(2 + 4, abs=0.3), 1)
        await user.press("z")
        assert heard[-1][1] == 0.5
        await user.press("space")
        assert heard[-1] is None

    drive(stocked, script)


@pytest.mark.slow
def test_quickening_music_is_followed_and_slowed_for_rehearsal(stocked, heard):
    Path("live.wav").write_bytes(as_wav(played(band, 90, 30, 1, to_tempo=130)))
    stocked.sequences.add("piece", tempo=96, sections=[{"counts": 32}, {}])
    stocked.sequences.set_music("piece", "live.wav")

    async def script(user):
        await user.press("s", "enter")
        assert "own tempo is not known" in user.sees
        await user.press("ctrl+t", "enter")
        plan = user.screen.plan
        assert "live.wav, followed" in user.sees and "not known" not in user.sees
        await user.press("T")
        await user.fill(tempo=f"{plan.tempo * 0.8:g}")
        await user.press("right")
        assert "fifth eight, count 1" in user.sees and "at 80%" in user.sees
        await user.press("space")
        assert heard[0] == pytest.approx((plan.music_from + plan.beats[32], 0.8), rel=0.02)
        await user.press("z")
        assert heard[-1][1] == pytest.approx(0.4)

    drive(stocked, script)


@pytest.mark.slow
def test_taps_count_from_when_they_came(stocked):
    stocked.sequences.add("piece", tempo=60, sections=[{}])

    async def script(user):
        await user.press("s", "enter", "t")
        for count in range(6):
            tap = events.Key("space", " ")
            tap.time = count * 0.75
            await user.app.on_event(tap)
        await user.press("enter", "enter")

    drive(stocked, script)
    assert stocked.sequences.get("piece").tempo == 80


def test_moments_and_places_are_in_the_words_of_the_studio():
    use_language("zh")
    assert count_words(20) == "第三个八拍第 5 拍"
    use_language("en")
    assert [count_words(n) for n in (0, 20.9, 160)] == [
        "first eight, count 1",
        "third eight, count 5",
        "twenty-first eight, count 1",
    ]
    assert place_words(2, -3, (10, 8)) == "upstage left"
    assert place_words(-6, 0, (10, 8)) == "in the wings, stage right"
