"""What the lines under the timeline say about the cursor's section or step."""

from collections.abc import Iterator

from rich.text import Text

from archive import describe
from archive.exports.prop_words import deed_words, keeper_words, prop_name, prop_words
from archive.exports.words import (
    count_words,
    facing_words,
    halves,
    hold_words,
    moment_words,
    place_words,
)
from archive.messages.language import _, told
from archive.piece.holding import spacing_advised
from archive.piece.pulse import Pulse
from archive.piece.sequence import Sequence
from archive.piece.whereabouts import When
from archive.piece.words import who_words
from archive.store.editing.staging.cautions import Caution
from archive.store.editing.staging.rehearsal import Preview
from archive.tui.piece import words
from archive.tui.piece.cursor import Cursor
from archive.tui.piece.marks import START
from archive.tui.piece.prop_lanes import followed_props
from archive.tui.piece.tracks import GRADES, REFUSED
from archive.tui.widgets.details import Rows
from archive.tui.widgets.text import WARNING, text


def caution_text(pulse: Pulse | None, caution: Caution) -> Text:
    line = text(told(caution.text), REFUSED if caution.refused else WARNING)
    if spacing_advised(caution.text):
        line += text(" " + _("Press * to take that spacing."), "bold")
    if caution.seconds is None:
        return line
    return Text.assemble(text(moment_words(caution.seconds, pulse) + "  ", "bold"), line)


def facts_at(cursor: Cursor, preview: Preview | None) -> Rows:
    if cursor.index == START:
        return _starting_places(cursor.plan)
    rows: list[tuple[str, str | Text]] = (
        [] if cursor.plan.is_one_list else [("section", _title(cursor))]
    )
    rows.append(
        ("step", _step(cursor, preview)) if cursor.is_on_steps else ("dancing", _parts(cursor))
    )
    if cursor.section.formations:
        rows.append(("formation", text("  ·  ".join(_formations(cursor)))))
    if cursor.section.holds:
        rows.append(("holds", text("  ·  ".join(_holds(cursor)))))
    if props := [*_props(cursor)]:
        rows.append(("prop", text("  ·  ".join(props))))
    if cursor.section.note:
        rows.append(("note", text(cursor.section.note)))
    return rows


def _formations(cursor: Cursor) -> Iterator[str]:
    """Describe the section's formations, with that of the chosen dancers first."""
    plan, marks = cursor.plan, cursor.marks
    for formation in sorted(cursor.section.formations, key=lambda each: each != marks.formation):
        place = place_words(*marks.middle_of(plan.members(formation.who)), plan.stage)
        who = halves()[formation.half] if formation.half else who_words(plan, formation.who)
        yield f"{who}: {words.formation_words(formation, place)}"


def _holds(cursor: Cursor) -> Iterator[str]:
    """Describe the section's holds, with the count on which each is taken if that is later."""
    joins = cursor.marks.joining.joins
    for hold in cursor.section.holds:
        said = hold_words(hold)
        first = min((join.start for join in joins if join.hold == hold), default=0)
        if first and cursor.pulse:
            moment = count_words(cursor.pulse.counts_at(cursor.span[0]) + first)
            said = _("{length} from {moment}", length=said, moment=moment)
        yield f"{who_words(cursor.plan, hold.who)}: {said}"


def _props(cursor: Cursor) -> Iterator[str]:
    """Say who has each prop as the section starts, and what is then done with it."""
    for story in followed_props(cursor):
        name, start = story.prop.name, story.before(When(cursor.index, 0))
        yield f"{prop_name(name)}: {keeper_words(*start, cursor.plan.stage)}"
        yield from (deed_words(name, d) for d in story.deeds if d.when.section == cursor.index)


def _starting_places(plan: Sequence) -> Rows:
    together: dict[str, list[str]] = {}
    for dancer in plan.dancers:
        said = place_words(*dancer.position, plan.stage) + _(", ") + facing_words(dancer.facing)
        together.setdefault(said, []).append(dancer.name)
    rows = [("start", f"{who_words(plan, names)}: {said}") for said, names in together.items()]
    return rows + [
        ("prop", f"{prop_name(p.name)}: {prop_words(p, plan.stage)}") for p in plan.props
    ]


def _title(cursor: Cursor) -> Text:
    section, (start, stop) = cursor.section, cursor.span
    moment = moment_words(start, cursor.pulse)
    if section.counts:
        when = _("{counts:g} counts from {moment}", counts=section.counts, moment=moment)
    else:
        when = _("{seconds:.1f} s from {moment}", seconds=stop - start, moment=moment)
    if section.tempo:
        when = _("{length} at {tempo:g} a minute", length=when, tempo=section.tempo)
    title = text(f"{cursor.index + 1}. {section.name}".rstrip(), "bold")
    return title + text(f"  {when}", "not bold")


def _parts(cursor: Cursor) -> Text:
    plan = cursor.plan
    parts, dancing = plan.parts_in(cursor.section), dict[str, list[str]]()
    for name in plan.cast:
        said = words.part_words(parts[name]) if name in parts else _("at rest")
        dancing.setdefault(said, []).append(name)
    sides = {part.who: halves()[part.half] for part in parts.values() if part.half}
    line = text(
        "  ·  ".join(
            f"{sides.get(tuple(who)) or who_words(plan, who)}: {said}"
            for said, who in dancing.items()
        )
    )
    return line if parts else line + text("  " + _("Press a to give them a movement."), "dim")


def _step(cursor: Cursor, preview: Preview | None) -> Text:
    if not cursor.steps:
        return text(_("This dancer has no steps yet. Press a to add a clip."))
    step, number = cursor.step, cursor.number
    line = text(f"{cursor.place + 1}. {step.ref}  ", "bold")
    line.append(text(told(describe.stated(step, "ref")), "not bold"))
    danced = preview.parts[cursor.lead_place] if preview else None
    if not (danced and danced.steps):
        return line
    times = danced.steps[number]
    line.append(f"  {times['from_s']:.1f}–{times['to_s']:.1f} s", "not bold dim")
    if number:
        seam = danced.seams[number - 1]
        glyph, colour = GRADES[seam["grade"]]
        said = _(
            "seam {grade}, {apart:g}° apart", grade=_(seam["grade"]), apart=seam["poses_apart_deg"]
        )
        line.append(f"  {glyph} {said}", f"not bold {colour}")
    return line
