import numpy as np
import pytest

from archive import InvalidError
from archive.media.music.beat import tapped
from archive.media.music.beat_finding import find_beat
from archive.media.music.onsets import RATE
from tests.music.synthetic import as_samples, band, clicks, drums, melody, played

TEMPI = {72: 0, 84.5: 1.37, 96: 3.2, 120: 0, 137.3: 0.41, 160: 6, 180: 0.2}  # with their lead-ins


@pytest.mark.parametrize("player", [drums, melody, band, clicks])
@pytest.mark.parametrize("tempo", TEMPI)
def test_the_tempo_and_the_first_beat_are_found(player, tempo):
    hiss = 0.02 if tempo < 100 else 0.003
    beat = find_beat(played(player, tempo, 30, TEMPI[tempo], hiss, seed=round(tempo)))
    assert beat.tempo == pytest.approx(tempo, abs=0.06)
    assert beat.first_s == pytest.approx(TEMPI[tempo], abs=0.035 if player is melody else 0.012)
    assert beat.problem is None


@pytest.mark.parametrize(("player", "tempo"), [(band, 97.31), (melody, 131.77)])
@pytest.mark.slow
def test_the_beat_does_not_drift_in_three_minutes(player, tempo):
    beat, count = find_beat(played(player, tempo, 182, 2)), int(3 * tempo)
    assert count * 60 / beat.tempo == pytest.approx(count * 60 / tempo, abs=0.01)


def test_slow_music_with_off_beats_is_counted_twice_as_fast():
    assert find_beat(played(drums, 60, 30)).tempo == pytest.approx(120, abs=0.05)


def test_the_first_beat_follows_an_upbeat():
    samples = played(drums, 100, 30)[round(0.28 * RATE) :]
    assert find_beat(samples).first_s == pytest.approx(0.32, abs=0.012)


def test_silence_noise_a_drone_and_a_changing_tempo_are_not_trusted():
    random, t = np.random.default_rng(0), np.arange(20 * RATE) / RATE
    sounds = [np.zeros(10 * RATE), np.zeros(0), np.sin(2 * np.pi * 440 * t), t == 10]
    sounds += [random.normal(0, 0.1, seconds * RATE) for seconds in (1, 4, 8, 60)]
    changing = [played(drums, 90, 60, to_tempo=120), played(drums, 96, 120, to_tempo=100)]
    for samples in [*(as_samples(1.0 * sound) for sound in sounds), *changing]:
        assert "No steady beat" in find_beat(samples).problem


@pytest.mark.parametrize(
    "counts",
    [
        range(12),
        [0, 2, 3, 4, 5, 6, 7, 8],
        [0, 1, 2, 4, 6, 7, 8, 12, 13],
        [0, 1, 1.1, 2, 3, 4, 5, 6, 7],
        [0, 1, 2, 3, 3.5, 4, 5, 6, 7, 8],
        [0.4, 1, 2, 3, 4, 5, 6, 7, 8],
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_missed_doubled_and_stray_taps_leave_the_tempo(counts, seed):
    shaky = np.random.default_rng(seed).normal(0, 0.015, len(counts))
    beat = tapped([*(5 + 0.625 * np.array(counts) + shaky)])
    assert beat.tempo == pytest.approx(96, abs=1.5)
    assert beat.first_s == pytest.approx(5, abs=0.04)
    assert beat.problem is None


def test_few_taps_give_a_guess_and_one_gives_none():
    assert tapped([1, 1.5])[:2] == (120, 1)
    assert tapped([1, 1.5]).problem
    with pytest.raises(InvalidError, match="two taps"):
        tapped([1, 1.01])
