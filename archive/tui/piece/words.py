"""Steps, parts and formations in the words of the studio."""

from archive.exports.words import facing_words, shapes, splits, wheel_words
from archive.formatting import plain
from archive.messages.language import _
from archive.piece.sections import Formation, Part, Step


def ref_words(ref: str) -> str:
    return plain(ref.removesuffix("@1"))


def _label(step: Step, *signs: tuple[str, object]) -> str:
    own = [("⇄", step.mirror), *signs, ("◈", step.prop), ("✓", step.correct)]
    arms = f"+{ref_words(step.arms)}" if step.arms else ""
    return "".join(sign for sign, has in own if has) + ref_words(step.ref) + arms


def step_label(step: Step) -> str:
    """Name a step briefly, for the timeline."""
    return _label(step, (f"×{step.repeat} ", step.repeat > 1), ("✂ ", step.from_ or step.to))


def part_label(part: Part) -> str:
    """Name a part briefly, for the timeline."""
    first, *others = part.as_steps
    return _label(first, ("»", part.canon)) + ("…" if others else "")


def part_words(part: Part) -> str:
    said = [
        " → ".join(ref_words(step.ref) for step in part.as_steps),
        part.arms and _("arms of {ref}", ref=ref_words(part.arms)),
        part.mirror and _("mirrored"),
        part.canon and _("in canon by {counts:g}", counts=part.canon),
        part.canon and part.canon_by and _(part.canon_by),
        part.step_counts and _("counts to a footfall: {counts:g}", counts=part.step_counts),
        part.first_foot == "left" and _("left foot first"),
        part.first_foot == "right" and _("right foot first"),
        part.prop and _("with {prop}", prop=part.prop),
        (part.from_ or part.to) and f"✂ {part.from_ or ''}–{part.to or ''}",
        part.fill and _(part.fill),
        part.correct and _("corrected"),
        plain(part.note),
    ]
    return _(", ").join(str(each) for each in said if each)


def formation_words(formation: Formation, place: str) -> str:
    points = len(formation.via) + sum(map(len, formation.routes.values()))
    said = [
        shapes()[formation.shape] if formation.shape else formation.marks and _("own marks"),
        formation.split and splits()[formation.split],
        formation.leader and _("following {name}", name=plain(formation.leader)),
        formation.weave and _("weaving (passes: {count})", count=formation.weave),
        place,
        facing_words(formation.facing),
        formation.wheel and wheel_words(formation.wheel),
        points and _("points to pass: {count}", count=points),
        formation.travel and _(formation.travel),
    ]
    return _(", ").join(str(each) for each in said if each)
