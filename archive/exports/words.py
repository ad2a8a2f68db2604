"""Counts, places, facings and shapes in the words of the studio."""

from archive.exports.counts import EIGHT, count_after, count_at
from archive.exports.ordinals import ordinal
from archive.messages.language import _
from archive.piece.pulse import Pulse
from archive.piece.sections import Hold

CENTRAL_M = 0.75  # within this of a centre line, a dancer is said to be on it


def count_words(passed: float) -> str:
    """The count that is danced when so many have passed, as "third eight, count 5"."""
    eight, count = count_after(passed)
    return _("{ordinal} eight, count {count}", ordinal=ordinal(eight), count=count)


def moment_words(seconds: float, pulse: Pulse | None) -> str:
    """Name a moment by its count, or with no tempo by its second."""
    return count_words(count_at(seconds, pulse).number - 1) if pulse else f"{seconds:.1f} s"


def tempo_words(pulse: Pulse, seconds: float) -> str:
    """Give the tempo of a piece that lasts so long, or its slowest and its fastest."""
    if pulse.follows_music:  # single beats are too uneven to go by
        eights = range(0, max(round(pulse.counts_at(seconds)), 1), EIGHT)
        spans = ((pulse.seconds_at(first), pulse.seconds_at(first + EIGHT)) for first in eights)
        tempos = [round(pulse.mean_tempo(*span), 0) for span in spans]
    else:
        tempos = [round(pulse.tempo_at(start), 2) for start in pulse.seconds]
    slowest, fastest = min(tempos), max(tempos)
    if slowest == fastest:
        return _("{tempo:g} counts a minute", tempo=slowest)
    return _("{slowest:g} to {fastest:g} counts a minute", slowest=slowest, fastest=fastest)


def place_words(x: float, z: float, stage: tuple[float, float]) -> str:
    """Left and right are those of a dancer who faces the audience."""
    if abs(x) > stage[0] / 2:
        return _("in the wings, stage left") if x > 0 else _("in the wings, stage right")
    places = (
        (_("upstage right"), _("upstage centre"), _("upstage left")),
        (_("stage right"), _("centre stage"), _("stage left")),
        (_("downstage right"), _("downstage centre"), _("downstage left")),
    )
    row, column = (0 if v < -CENTRAL_M else 2 if v > CENTRAL_M else 1 for v in (z, x))
    return places[row][column]


def facings() -> dict[str | float, str]:
    return {
        0: _("facing the audience"),
        "centre": _("facing the centre"),
        "outwards": _("facing outwards"),
        "onwards": _("facing the way they travel"),
        "partner": _("facing their partner"),
        "kept": _("each facing as before"),
        90: _("facing stage left"),
        -90: _("facing stage right"),
        180: _("facing upstage"),
    }


def facing_words(facing: str | float) -> str:
    if not isinstance(facing, str):
        facing = 180 - (180 - round(facing)) % 360
    return facings().get(facing) or _("facing {degrees}°", degrees=facing)


def shapes() -> dict[str, str]:
    return {
        "line": _("a line"),
        "rows": _("rows"),
        "circle": _("a circle"),
        "rings": _("two rings"),
        "arc": _("an arc"),
        "v": _("a V"),
        "diagonals": _("diagonals"),
    }


def wheel_words(degrees: float) -> str:
    if degrees > 0:
        return _("wheeling {degrees:g}° anticlockwise", degrees=degrees)
    return _("wheeling {degrees:g}° clockwise", degrees=-degrees)


def halves() -> dict[str, str]:
    return {"left": _("the left half"), "right": _("the right half")}


def splits() -> dict[str, str]:
    return {
        "pairs": _("in pairs"),
        "halves": _("half against half"),
        "rings": _("ring against ring"),
    }


def holds() -> dict[str, str]:
    return {
        "hands": _("hand in hand"),
        "both-hands": _("by both hands"),
        "elbows": _("elbows linked"),
        "shoulders": _("hands on shoulders"),
        "waist": _("arms round waists"),
    }


def hold_words(hold: Hold) -> str:
    said = holds()[hold.by], hold.ring and _("in a ring"), hold.height == "high" and _("held high")
    return _(", ").join(each for each in said if each)
