"""Bundles of synthetic motion, made with no archive."""

import io
import wave
from dataclasses import replace
from functools import cache

from archive.exports.bundle import Ancestor, Bundle, Cue, Music, Performance
from archive.piece.pulse import Pulse
from tests.motions import MODEL, edit, placed, stand_in

MARKUP = "</script><img src=x onerror=alert(1)> & $x <b>名" + "W" * 60
TEMPO = 110
EIGHTS = [round(round(n * 8 * 60 / TEMPO * 60) / 60, 3) for n in range(5)]
"""As steps are stored: on the nearest frame, to a millisecond."""


def tone(seconds):
    with wave.open(out := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes([100] * 10 + [156] * 10) * 400 * seconds)
    return out.getvalue()


def bundle_of(*motions, cues=(), **more):
    cast = (
        Performance(name, f"{name}@1", "0", "synthetic", motion, MODEL, cues or (Cue(0, 1, name),))
        for name, motion in zip(("A", MARKUP), motions, strict=False)
    )
    label = {"origin": "synthetic", "access": "internal", "credits": [MARKUP]}
    lineage = (Ancestor(MARKUP, "", "synthetic", (), "keyframes", note=MARKUP),)
    return Bundle(MARKUP, tuple(cast), label, lineage=lineage, **more)


@cache
def solo():
    return bundle_of(edit("prop", stand_in("greeting"), mass=2, size=0.4))


@cache
def duet(music=None):
    """Four eights, in which both cross the stage."""
    walk = edit("retime", stand_in("run"), duration=f"{EIGHTS[-1]}s", fps=60)
    names = ("one", "two", MARKUP, "four")
    cues = tuple(map(Cue, EIGHTS, EIGHTS[1:], names))
    motions = placed(walk, 0, -2, -2), placed(walk, 0, 2, -2)
    bundle = bundle_of(*motions, cues=cues, pulse=Pulse.steady(TEMPO), stage=(10, 8))
    return replace(bundle, music=music and Music("music", music, 1))
