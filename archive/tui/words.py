"""Moments, places, parts and formations in the words of the studio."""

from collections.abc import Iterable

from archive.formatting import plain
from archive.render.counts import count_after, count_at
from archive.store.catalog.sections import Formation, Part
from archive.store.catalog.sequence import Sequence
from archive.tui.language import _

CENTRAL_M = 0.75  # within this of a centre line, a dancer is said to be on it


def count_words(passed: float) -> str:
    """The count that is danced when so many have passed, as "third eight, count 5"."""
    eight, count = count_after(passed)
    ordinals = _("first second third fourth fifth sixth seventh eighth ninth tenth").split()
    ordinals += _("eleventh twelfth thirteenth fourteenth fifteenth sixteenth").split()
    if eight > len(ordinals):
        return _("eight {number}, count {count}", number=eight, count=count)
    return _("{ordinal} eight, count {count}", ordinal=ordinals[eight - 1], count=count)


def moment_words(plan: Sequence, seconds: float) -> str:
    return (
        count_words(count_at(seconds, plan.tempo).number - 1) if plan.tempo else f"{seconds:.1f} s"
    )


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
        "arc": _("an arc"),
        "v": _("a V"),
        "diagonals": _("diagonals"),
    }


def wheel_words(degrees: float) -> str:
    if degrees > 0:
        return _("wheeling {degrees:g}° anticlockwise", degrees=degrees)
    return _("wheeling {degrees:g}° clockwise", degrees=-degrees)


def who_words(plan: Sequence, who: Iterable[str]) -> str:
    """A group's name, where they are one."""
    names = plan.members(who)
    if len(names) == len(plan.cast):
        return _("everyone")
    same = (group for group, members in plan.groups.items() if set(members) == set(names))
    return plain(next(same, ", ".join(names)))


def ref_words(ref: str) -> str:
    return plain(ref.removesuffix("@1"))


def part_label(part: Part) -> str:
    """Short, for the timeline."""
    signs = [("⇄", part.mirror), ("»", part.canon), ("◈", part.prop), ("✓", part.correct)]
    arms = f"+{ref_words(part.arms)}" if part.arms else ""
    return "".join(sign for sign, has in signs if has) + ref_words(part.ref) + arms


def part_words(part: Part) -> str:
    said = [
        ref_words(part.ref),
        part.arms and _("arms of {ref}", ref=ref_words(part.arms)),
        part.mirror and _("mirrored"),
        part.canon and _("in canon by {counts:g}", counts=part.canon),
        part.prop and _("with {prop}", prop=part.prop),
        (part.from_ or part.to) and f"✂ {part.from_ or ''}–{part.to or ''}",
        part.fill and _(part.fill),
        part.correct and _("corrected"),
    ]
    return _(", ").join(str(words) for words in said if words)


def formation_words(formation: Formation, place: str) -> str:
    points = len(formation.via) + sum(map(len, formation.routes.values()))
    said = [
        shapes()[formation.shape] if formation.shape else formation.marks and _("own marks"),
        place,
        facing_words(formation.facing),
        formation.wheel and wheel_words(formation.wheel),
        points and _("points to pass: {count}", count=points),
        formation.travel and _(formation.travel),
    ]
    return _(", ").join(str(words) for words in said if words)
