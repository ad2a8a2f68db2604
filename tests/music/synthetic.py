"""Music whose beat is known."""

import io
import wave

import numpy as np

from archive.media.music.onsets import RATE


def _time(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def _note(hz, seconds, attack_s):
    t = _time(seconds)
    tone = sum(np.sin(2 * np.pi * hz * n * t) / n**1.5 for n in (1, 2, 3, 4))
    return tone * np.minimum(t / attack_s, 1) * np.minimum((seconds - t) / 0.05, 1) * np.exp(-t)


def drums(beat, period, random):
    """A bass drum and a snare in turn, an accent on one, and a cymbal on each half beat."""
    t = _time(0.25)
    hiss = random.normal(size=len(t))
    bass = np.sin(2 * np.pi * (55 * t + 2 * (1 - np.exp(-30 * t)))) * np.exp(-18 * t)
    snare = (0.3 * hiss + 0.4 * np.sin(2 * np.pi * 190 * t)) * np.exp(-30 * t)
    cymbal = 0.08 * np.diff(hiss, prepend=0) * np.exp(-60 * t)
    yield 0, (snare if beat % 2 else bass) * (1.3 if beat % 4 == 0 else 0.9)
    yield from ((0, cymbal), (0.5, cymbal))
    if random.random() < 0.2:
        yield 0.5, 0.6 * bass


def melody(beat, period, random):
    """Notes that swell for 40 ms. Some beats have two, and some have none."""
    pitches = 220 * 2 ** (random.choice([0, 2, 4, 7, 9, 12, 14], 2) / 12)
    if (kind := random.random()) < 0.3:
        yield 0, _note(pitches[0], period / 2, 0.04)
        yield 0.5, 0.7 * _note(pitches[1], period / 2, 0.04)
    elif kind < 0.85 or beat % 4 == 0:
        yield 0, _note(pitches[0], period, 0.04)


def band(beat, period, random):
    yield from drums(beat, period, random)
    yield from ((at, 0.4 * sound) for at, sound in melody(beat, period, random))


def clicks(beat, period, random):
    yield 0, _note(1000, 0.06, 0.001)


def beats_of(seconds, times, tempos, lead_s=0.0):
    """Return the seconds of the beats of music that has these tempos at these times."""
    beats = [lead_s]
    while beats[-1] < seconds:
        beats.append(beats[-1] + 60 / np.interp(beats[-1], times, tempos))
    return np.array(beats)


def played(player, tempo, seconds, lead_s=0.0, hiss=0.003, seed=0, to_tempo=None):
    beats = beats_of(seconds, [0, seconds], [tempo, to_tempo or tempo], lead_s)
    return played_on(player, beats, seconds, hiss, seed)


def played_on(player, beats, seconds, hiss=0.003, seed=0, unevenness_s=0.005):
    """Each note is up to some 10 ms off, as a musician's are."""
    random, sound = np.random.default_rng(seed), np.zeros(round((seconds + 3) * RATE))
    for beat, (now, period) in enumerate(zip(beats, np.diff(beats), strict=False)):
        for share, note in player(beat, period, random):
            start = max(0, round((now + share * period + random.normal(0, unevenness_s)) * RATE))
            sound[start : start + len(note)] += note
    sound = sound[: round(seconds * RATE)] / np.abs(sound).max()
    return as_samples(0.7 * sound + random.normal(0, hiss, len(sound)))


def as_samples(sound):
    return (np.clip(sound, -1, 1) * 32767).astype("<i2")


def as_wav(samples):
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return out.getvalue()
