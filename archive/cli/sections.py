"""The commands under `sequence` that stage a piece: its cast, its sections, and what is in them."""

from typing import Any

import click

from archive.cli.call import DRY_RUN, Call, argument, command, flag, option
from archive.cli.catalogue import NAME
from archive.cli.options import given, options_for
from archive.cli.plans import save_and_show, section_index, show_plan
from archive.engine.operations.options.spellings import Point
from archive.engine.records import Record
from archive.errors import InvalidError
from archive.piece.fields import MOST_DANCERS
from archive.piece.sections import Formation, Hold, Names, Part, Section
from archive.piece.sequence import Sequence

SECTION = argument("section")
START = "start"


class Who(Record):
    who: Names = ()
    """Groups or dancers, with commas between. Everyone, if not given."""


class Shift(Who):
    by: Point
    """Metres as x,z. Stage left is +x, and downstage is +z."""


def who_of(sequence: Sequence, arguments: dict[str, Any]) -> tuple[str, ...]:
    who = Who.of(given(Who, arguments)).who
    sequence.chosen(who)
    return who


def _half_or(
    who: tuple[str, ...], sequence: Sequence, index: int, changes: dict[str, Any]
) -> tuple[str, ...]:
    """Return the dancers of `--half`, if that is given."""
    if not changes.get("half"):
        return who
    if who:
        raise InvalidError("who-or-half", "Give either `who` or `half`.")
    return sequence.half(index, changes["half"])


def check_alone(name: str, *others: object) -> None:
    if any(others):
        raise InvalidError("one-change-only", "{name} goes with no other change.", name=name)


@command(
    "section",
    NAME,
    argument("section", required=False),
    *options_for(Section, skip=("name", "parts", "formations", "holds", "passes")),
    option("--name", "title", metavar="NAME", help="What the section is called."),
    option("--ref", help="What everyone dances in it."),
    option("--after", metavar="SECTION", help="Put the new one or the copy here. 0 is the start."),
    flag("--copy", "Add a copy after it. The other options then change the copy."),
    flag("--mirror", "Swap left and right, in its movements and on the stage."),
    option("--move-to", type=click.IntRange(1), help="Make it the section of this number."),
    flag("--remove", "Take it out."),
)
def section(
    call: Call,
    name: str,
    section: str | None,
    title: str | None,
    ref: str | None,
    after: str | None,
    copy: bool,
    mirror: bool,
    move_to: int | None,
    remove: bool,
    **rest: Any,
) -> None:
    """Add a section, or change the one with this number or name."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    changes = given(Section, rest | {"name": title})
    if section is None and (copy or remove):
        raise InvalidError("section-needed", "Say which section, by its number or its name.")
    if section is not None and after is not None and not copy:
        raise InvalidError(
            "after-needs-new-section",
            "--after places a new section or a copy. To move one, use --move-to.",
        )
    index = len(sequence.sections) - 1 if section is None else section_index(sequence, section)
    if remove:
        check_alone("--remove", changes, ref, copy, mirror, move_to)
        return save_and_show(call, archive, sequence.with_sections_at(slice(index, index + 1), []))
    if section is None or copy:
        new: Section | dict[str, Any] = sequence.section(index) if copy else {}
        if after is not None:
            index = -1 if after == "0" else section_index(sequence, after)
        index += 1
        sequence = sequence.with_sections_at(slice(index, index), [new])
    sequence = sequence.with_section(index, **changes)
    if ref:
        sequence = sequence.with_part(index, ref=ref)
    if mirror:
        sequence = sequence.with_section_mirrored(index)
    if move_to:
        sequence = sequence.with_section_moved(index, move_to - 1)
    return save_and_show(call, archive, sequence)


@command(
    "part",
    NAME,
    SECTION,
    *options_for(Who),
    option("--ref", help="The version that they dance."),
    *options_for(Part, skip=("ref", "who", "steps", "ensemble", "technique")),
    flag("--rest", "They stand through the section."),
)
def part(call: Call, name: str, section: str, rest: bool, **others: Any) -> None:
    """Say who dances what in a section, and how. An empty value clears an option."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    index, who = section_index(sequence, section), who_of(sequence, others)
    changes = given(Part, others | {"who": None})
    if rest:
        check_alone("--rest", changes.keys() - {"half"})
        sequence = sequence.without_part(index, _half_or(who, sequence, index, changes))
    elif changes.keys() - {"half"}:
        sequence = sequence.with_part(index, who, **changes)
    else:
        raise InvalidError(
            "no-change-to-part", "Say what changes: --ref, another option, or --rest."
        )
    save_and_show(call, archive, sequence)


@command(
    "formation",
    NAME,
    SECTION,
    *options_for(Formation, skip=("routes", "spaced")),
    option(
        "--route",
        nargs=2,
        multiple=True,
        metavar="DANCER POINTS",
        help='Points that one dancer passes, as "x,z x,z ...". It may be given several times.',
    ),
    flag("--remove", "They stay where the section before left them."),
)
def formation(
    call: Call, name: str, section: str, route: list[tuple[str, str]], remove: bool, **rest: Any
) -> None:
    """Set or change where the dancers stand when a section ends. An empty value clears one.

    Other dancers, named by --who or --half, get a formation of their own.
    """
    archive = call.open()
    sequence = archive.sequences.get(name)
    index, changes = section_index(sequence, section), given(Formation, rest)
    who = _half_or(who_of(sequence, rest), sequence, index, changes)
    if rest["spacing"] == "":
        changes["spaced"] = None
    if route:
        own = sequence.formation_of(sequence.section(index), route[0][0])
        routes = (own.routes if own else {}) | dict(route)
        changes["routes"] = {dancer: points for dancer, points in routes.items() if points}
        if own and not who and len(sequence.section(index).formations) > 1:
            changes["who"] = own.who
    if remove:
        check_alone("--remove", changes.keys() - {"who", "half"})
        sequence = sequence.without_formation(index, who)
    elif changes:
        sequence = archive.sequences.with_counts(sequence, index).with_formation(index, **changes)
    else:
        raise InvalidError(
            "no-change-to-formation",
            "Say what changes: --shape, --marks, another option, or --remove.",
        )
    save_and_show(call, archive, sequence)


@command(
    "hold",
    NAME,
    SECTION,
    *options_for(Hold),
    flag("--close-up", "Move their marks to the usual spacing for their hold."),
    flag("--remove", "They dance the section with their arms free."),
)
def hold(call: Call, name: str, section: str, close_up: bool, remove: bool, **rest: Any) -> None:
    """Have dancers hold on to whoever stands beside them in a section, or change their hold."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    index, who = section_index(sequence, section), who_of(sequence, rest)
    changes = given(Hold, rest | {"who": None})
    if remove:
        check_alone("--remove", changes, close_up)
        return save_and_show(call, archive, sequence.without_hold(index, who))
    if changes or not (close_up and sequence.section(index).holds):
        sequence = sequence.with_hold(index, who, **changes)
    if close_up:
        sequence = sequence.closed_up(index, who)
    return save_and_show(call, archive, sequence)


@command("marks", NAME, SECTION, *options_for(Shift))
def marks(call: Call, name: str, section: str, **rest: Any) -> None:
    """Move the marks at a section's end, or with SECTION 'start' those of the beginning."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    named = any(each.name.casefold() == START for each in sequence.sections)
    index = (
        -1
        if section == "0" or (section == START and not named)
        else section_index(sequence, section)
    )
    who, (x, z) = who_of(sequence, rest), Shift.of(given(Shift, rest)).by
    save_and_show(call, archive, archive.sequences.with_marks_moved(sequence, index, who, x, z))


@command(
    "group",
    NAME,
    argument("group"),
    argument("dancers", nargs=-1, metavar="[DANCER]..."),
    flag("--remove", "Take the group away. Its dancers keep their parts."),
)
def group(call: Call, name: str, group: str, dancers: list[str], remove: bool) -> None:
    """Name some dancers, in the order that a canon takes them."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    who = who_of(sequence, {"who": ",".join(dancers)})
    if bool(who) == remove:
        raise InvalidError("group-needs-dancers", "Name the group's dancers, or give --remove.")
    members = sequence.members(who) if who else ()
    save_and_show(call, archive, sequence.with_group(group, members))


@command("cast", NAME, argument("size", type=click.IntRange(1, MOST_DANCERS)))
def cast(call: Call, name: str, size: int) -> None:
    """Set how many dance. New ones stand beside the first, and the last ones leave first."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    save_and_show(call, archive, archive.sequences.with_cast_of(sequence, size))


@command("fit", NAME, argument("stage"), DRY_RUN)
def fit(call: Call, name: str, stage: str, dry_run: bool) -> None:
    """Put the piece on a stage of another size, as 8,6, with its places scaled to fit."""
    archive = call.open()
    sequence = archive.sequences.fitted(archive.sequences.get(name), stage)
    if not dry_run:
        sequence = archive.sequences.save(sequence)
    show_plan(call, archive, sequence)
    call.answer(sequence=sequence, dry_run=dry_run)


@command("in-sections", NAME, DRY_RUN)
def in_sections(call: Call, name: str, dry_run: bool) -> None:
    """Give each of the dancers' steps a section of its own. No time and no place changes."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    sequence = archive.sequences.in_sections(sequence)
    if not dry_run:
        sequence = archive.sequences.save(sequence)
    show_plan(call, archive, sequence)
    call.answer(sequence=sequence, dry_run=dry_run)


COMMANDS = section, part, formation, hold, marks, group, cast, fit, in_sections
