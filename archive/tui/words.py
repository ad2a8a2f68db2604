"""Moments, places, parts and formations in the words of the studio."""

from collections.abc import Iterable

from archive.exports.counts import count_at
from archive.exports.words import count_words, facing_words, shapes, wheel_words
from archive.formatting import plain
from archive.messages.language import _
from archive.piece.sections import Formation, Part
from archive.piece.sequence import Sequence


def moment_words(plan: Sequence, seconds: float) -> str:
    return (
        count_words(count_at(seconds, plan.tempo).number - 1) if plan.tempo else f"{seconds:.1f} s"
    )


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
    return _(", ").join(str(each) for each in said if each)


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
    return _(", ").join(str(each) for each in said if each)
