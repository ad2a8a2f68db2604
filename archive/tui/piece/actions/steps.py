"""What a choreographer does to a part that is a list of steps."""

from asyncio import to_thread
from typing import Any

from archive.errors import ArchiveError
from archive.messages.language import _
from archive.piece import steps
from archive.piece.sections import OF_A_MOVEMENT, Part, Step
from archive.piece.sequence import Sequence, Spread
from archive.store.graph.versions import Version
from archive.tui.dialogs.forms import fields_of
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.piece.screen import PieceScreen
from archive.tui.tasks.sequences import pick_version
from archive.tui.widgets.text import text, version_text
from archive.tui.work import app_of

SEAM = ("leave", "enter", "exact", "blend")


def select(screen: PieceScreen, by: int) -> None:
    """Go to the next step or the one before, in this section or the neighbouring one."""
    cursor, plan = screen.cursor, screen.plan
    if 0 <= cursor.place + by < len(cursor.steps) or plan.is_one_list:
        screen.select(cursor.index, cursor.place + by)
    elif cursor.index + by < len(plan.sections):
        screen.select(cursor.index + by, 0 if by > 0 else len(steps.steps_of(plan, cursor.lead)))


def _with_step(screen: PieceScreen, plan: Sequence, place: int, /, **changes: Any) -> Sequence:
    return steps.with_step(plan, screen.cursor.index, screen.cursor.who, place, **changes)


def _change(screen: PieceScreen, **changes: Any) -> None:
    place = screen.cursor.place
    screen.save(_with_step(screen, screen.plan, place, **changes), place=place)


def _insert(screen: PieceScreen, *versions: Version) -> None:
    cursor, refs = screen.cursor, [version.whole_ref for version in versions]
    at = min(cursor.place + 1, len(cursor.steps))
    plan = steps.with_steps_at(screen.plan, cursor.index, cursor.who, slice(at, at), refs)
    screen.save(plan, place=at)


async def add(screen: PieceScreen) -> None:
    _insert(screen, await pick_version(screen, _("Add a clip")))


def remove(screen: PieceScreen) -> None:
    """Take the step out. With none left to take, an empty section goes."""
    cursor, plan = screen.cursor, screen.plan
    if cursor.steps:
        at = slice(cursor.place, cursor.place + 1)
        screen.save(steps.with_steps_at(plan, cursor.index, cursor.who, at, []))
    elif len(plan.sections) > 1 and not cursor.section.parts:
        screen.save(plan.with_sections_at(slice(cursor.index, cursor.index + 1), []))


def move(screen: PieceScreen, by: int) -> None:
    cursor = screen.cursor
    if 0 <= (to := cursor.place + by) < len(cursor.steps):
        plan = steps.with_step_moved(screen.plan, cursor.index, cursor.who, cursor.place, to)
        screen.save(plan, place=to)


def repeat(screen: PieceScreen, by: int) -> None:
    _change(screen, repeat=max(screen.cursor.step.repeat + by, 1))


def mirror(screen: PieceScreen) -> None:
    _change(screen, mirror=not screen.cursor.step.mirror)


def trim(screen: PieceScreen, end: str) -> None:
    cursor, at = screen.cursor, None
    number = cursor.number
    if screen.preview:
        at = screen.preview.parts[cursor.lead_place].time_in_step(number, screen.player.seconds)
    if at is None:
        raise ArchiveError(
            "playhead-elsewhere", "Move the playhead into step {ref} first.", ref=cursor.step.ref
        )
    _change(screen, **{end: f"{at:.2f}s"})


async def edit(screen: PieceScreen) -> None:
    step, place = screen.cursor.step, screen.cursor.place

    def change(**values: Any) -> Sequence:
        return _with_step(screen, screen.plan, place, **values)

    title = _("Step {number}: {ref}", number=place + 1, ref=step.ref)
    await screen.form(title, fields_of(Step, skip=SEAM), dict(step), change)


async def edit_seam(screen: PieceScreen) -> None:
    cursor = screen.cursor
    if not cursor.number:
        raise ArchiveError(
            "first-step", "The first step has no seam before it. Choose a later one."
        )
    if not (cursor.place or cursor.part.goes_on):
        raise ArchiveError(
            "seam-is-fitted", "The seam into a section is fitted by itself. Choose a later step."
        )
    section, place, before = steps.steps_of(screen.plan, cursor.lead)[cursor.number - 1]

    def change(leave: str | None, **values: Any) -> Sequence:
        who = screen.plan.members(cursor.who)
        left = steps.with_step(screen.plan, section, who, place, leave=leave)
        return _with_step(screen, left, cursor.place, **values)

    values = dict(cursor.step) | {"leave": before.leave}
    title = f"{before.ref} → {cursor.step.ref}"
    await screen.form(title, fields_of(Step, only=SEAM), values, change)


def _likeness(apart_deg: float) -> str:
    """Draw a bar, since these degrees are not those of the timeline's seams."""
    return "".join("■" if apart_deg < most else "□" for most in (55, 45, 35, 25, 15))


async def suggested(screen: PieceScreen) -> tuple[Version, ...]:
    """Offer what could follow the lead's step, and a route to their next. Return the choice."""
    cursor, suggest = screen.cursor, screen.archive.sequences.suggest
    found = await to_thread(suggest, screen.plan, dancer=cursor.lead, after=cursor.number + 1)
    choices: list[tuple[tuple[Version, ...], Any]] = [
        ((each.version,), version_text(each.version, _likeness(each.apart_deg)))
        for each in found.next
    ]
    if found.route:
        route = _(
            "Route through {clips}: its worst seam is {gain:.0%} closer",
            clips=" → ".join(version.ref for version in found.route),
            gain=1 - (found.route_deg or 0) / (found.direct_deg or 1),
        )
        choices.insert(0, (found.route, text(route, "bold")))
    return await app_of(screen).ask(Picker(_("After {ref}", ref=cursor.step.ref), among(choices)))


async def suggest(screen: PieceScreen) -> None:
    _insert(screen, *await suggested(screen))


async def edit_part(screen: PieceScreen) -> None:
    cursor, names = screen.cursor, ("delay", "canon", "canon_by", "goes_on", "note")

    def change(**typed: Any) -> Sequence:
        return screen.plan.with_part(cursor.index, cursor.who, **typed)

    await screen.form(_("Part"), fields_of(Part, only=names), dict(cursor.part), change)


def as_one_movement(screen: PieceScreen) -> None:
    """Have the dancers fill the section with this step alone, on their marks."""
    cursor = screen.cursor
    keys = cursor.step.model_dump(include={"ref", *OF_A_MOVEMENT})
    if not screen.plan.tempo:
        raise ArchiveError("tempo-needed", "Counts need a tempo. Give the sequence one.")
    plan = cursor.marks.counted.without_part(cursor.index, cursor.who)
    screen.save(plan.with_part(cursor.index, cursor.who, **keys))


def for_everyone(screen: PieceScreen) -> None:
    cursor, plan = screen.cursor, screen.plan
    screen.save(steps.with_steps_at(plan, cursor.index, plan.cast, slice(None), cursor.steps))


async def spread(screen: PieceScreen) -> None:
    values = {"dancers": len(screen.plan.dancers)}
    await screen.form(_("Formation"), fields_of(Spread), values, screen.plan.spread)


def to_sections(screen: PieceScreen) -> None:
    screen.save(steps.with_a_section_for_each_step(screen.plan))
