"""What a choreographer does to the sections of a piece, and to their parts."""

from typing import Any

from archive.errors import ArchiveError
from archive.messages.language import _
from archive.piece.sections import OWN_LENGTH, Part, Section
from archive.piece.sequence import Sequence
from archive.piece.words import who_words
from archive.tui.dialogs.forms import fields_of
from archive.tui.piece.actions.steps import suggested
from archive.tui.piece.marks import START
from archive.tui.piece.screen import PieceScreen
from archive.tui.tasks.sequences import arrival, pick_movement, section_of

CANON, BEAT = ("canon", "canon_by"), ("step_counts", "first_foot")
PART = ("ref", "arms", "mirror", *CANON, *BEAT, "fill", "from_", "to", "correct", "note")
PROP = ("prop", "prop_on", "pick_up", "put_down", "prop_mass", "prop_size")
LIFTING = ("pick_up_on", "pick_up_counts", "put_down_on", "put_down_counts")


def _title(screen: PieceScreen, what: str) -> str:
    who = who_words(screen.plan, screen.cursor.chosen)
    name = screen.section.name or _("Section {number}", number=screen.cursor.index + 1)
    return f"{what} · {name} · {who}"


def select(screen: PieceScreen, by: int) -> None:
    screen.select(screen.cursor.index + by)


def _insert(screen: PieceScreen, at: int, section: Section) -> None:
    screen.save(screen.plan.with_sections_at(slice(at, at), [section]))
    screen.select(at)


async def insert(screen: PieceScreen, after: int) -> None:
    version = await pick_movement(screen, _("A new section"), _("No movement: they rest"))
    section = section_of(screen.plan, version, screen.cursor.who)
    parts = tuple(part.model_copy(update={"half": screen.cursor.half}) for part in section.parts)
    at = min(max(screen.cursor.index + after, 0), len(screen.plan.sections))
    _insert(screen, at, section.model_copy(update={"parts": parts}))


def copy(screen: PieceScreen) -> None:
    _insert(screen, screen.cursor.index + 1, screen.section)


def remove(screen: PieceScreen) -> None:
    """Delete the section. A piece keeps one, if only an empty one."""
    left: list[dict[str, Any]] = [{}] if screen.plan.sections == (screen.section,) else []
    screen.save(
        screen.plan.with_sections_at(slice(screen.cursor.index, screen.cursor.index + 1), left)
    )


def move(screen: PieceScreen, by: int) -> None:
    if screen.cursor.index != START and 0 <= (to := screen.cursor.index + by) < len(
        screen.plan.sections
    ):
        screen.save(screen.plan.with_section_moved(screen.cursor.index, to))
        screen.select(to)


def lengthen(screen: PieceScreen, by: int) -> None:
    cursor = screen.cursor
    counts = cursor.section.counts or cursor.marks.counts
    if counts + by > 0:
        screen.save(screen.plan.with_section(cursor.index, counts=counts + by))


async def suggest(screen: PieceScreen) -> None:
    """Offer what could follow the movement, and insert a section for each clip that is chosen."""
    cursor = screen.cursor
    if not cursor.steps:
        raise ArchiveError("at-rest", "They rest in this section. Press a to give them a movement.")
    new = [section_of(screen.plan, version, cursor.who) for version in await suggested(screen)]
    at = cursor.index + 1
    screen.save(screen.plan.with_sections_at(slice(at, at), new))
    screen.select(at)


def mirror_section(screen: PieceScreen) -> None:
    if screen.section.parts or screen.section.formation:
        screen.save(screen.plan.with_section_mirrored(screen.cursor.index))


async def edit_section(screen: PieceScreen) -> None:
    def change(**typed: Any) -> Sequence:
        plan = (
            screen.plan
            if screen.plan.sections
            else screen.plan.changed(sections=[{"counts": None}])
        )
        return plan.with_section(screen.cursor.index, **typed)

    title = _("Section {number}", number=screen.cursor.index + 1)
    fields = "name", "counts", "tempo", "note"
    await screen.form(
        title,
        fields_of(Section, only=fields),
        dict(screen.section) | {"counts": screen.section.counts or OWN_LENGTH},
        change,
    )


def _with_part(screen: PieceScreen, **changes: Any) -> Sequence:
    cursor = screen.cursor
    if cursor.half:
        return screen.plan.with_part(cursor.index, half=cursor.half, **changes)
    return screen.plan.with_part(cursor.index, cursor.who, **changes)


async def swap(screen: PieceScreen) -> None:
    remark = arrival(screen, screen.plan, screen.cursor.index, screen.cursor.who)
    title, none = _title(screen, _("Movement")), _("No movement: they rest")
    version = await pick_movement(screen, title, none, remark if screen.section.counts else None)
    if version:  # the times of the last movement mean nothing in this one
        screen.save(_with_part(screen, ref=version.whole_ref, from_=None, to=None))
    else:
        screen.save(screen.plan.without_part(screen.cursor.index, screen.cursor.who))


async def arms(screen: PieceScreen) -> None:
    own = _("The arms of {ref} itself", ref=screen.cursor.part.as_steps[0].ref)
    version = await pick_movement(screen, _title(screen, _("Arms")), own)
    screen.save(_with_part(screen, arms=version and version.whole_ref))


def toggle_part(screen: PieceScreen, option: str) -> None:
    screen.save(_with_part(screen, **{option: not getattr(screen.cursor.part, option)}))


async def _part_form(
    screen: PieceScreen, title: str, names: tuple[str, ...], **offered: Any
) -> None:
    """Ask for some keys. Only what is changed goes to the dancers, whose parts may differ."""
    now = dict(screen.cursor.part)

    def change(**typed: Any) -> Sequence:
        return _with_part(screen, **{key: v for key, v in typed.items() if v != now[key]})

    values = now | {key: value for key, value in offered.items() if not now[key]}
    await screen.form(_title(screen, title), fields_of(Part, only=names), values, change)


async def canon(screen: PieceScreen) -> None:
    await _part_form(screen, _("Canon"), CANON, canon=1.0)


async def prop(screen: PieceScreen) -> None:
    name = screen.plan.props[0].name if screen.plan.props else "lantern"
    await _part_form(screen, _("Prop"), PROP + LIFTING, prop=name)


async def edit_part(screen: PieceScreen) -> None:
    await _part_form(screen, _("Part"), PART + PROP)
