"""`sequence`."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from archive.cli import music, props, sections, states
from archive.cli.answers import to_json
from archive.cli.call import (
    CORRECT,
    DRY_RUN,
    FORCE,
    NOTE,
    REASON,
    YES,
    Call,
    argument,
    command,
    flag,
    option,
)
from archive.cli.catalogue import NAME, NESTED, group_for
from archive.cli.options import given, options_for
from archive.cli.plans import save_and_show, section_index, show_plan, show_preview
from archive.errors import InvalidError
from archive.messages import Message, Phrase, Term, listed, plural
from archive.piece.dancer import Dancer
from archive.piece.fields import SequenceFields
from archive.piece.music import parted_from_music
from archive.piece.sections import Step
from archive.piece.sequence import Sequence, Spread
from archive.piece.steps import find_step, steps_of, with_step, with_step_moved, with_steps_at
from archive.store.access.rights import cautions
from archive.store.editing.sequences import Sequences

REFS = argument("refs", nargs=-1, metavar="[REF]...")
FILE = argument("file", type=Path)
DANCER = option("--dancer", help="Whose steps. The first dancer's if not given.")
IN_SECTION = option(
    "--section", help="Number the steps within this section, and not through the whole piece."
)
NUMBER = click.IntRange(1)


sequence_command = group_for(
    Sequences, lambda a: a.sequences, ("name", "description"), show_plan, parted_from_music
)
for each in (*sections.COMMANDS, *props.COMMANDS, *music.COMMANDS, *states.COMMANDS):
    sequence_command.add_command(each)


@command(
    "add",
    NAME,
    REFS,
    option("--from-set", metavar="SET", help="Start from this set's traditional order."),
    *options_for(SequenceFields, skip=("name", "retired", *NESTED)),
    group=sequence_command,
)
def add(call: Call, name: str, refs: list[str], from_set: str | None, **rest: Any) -> None:
    """Add a sequence for one dancer. Each step pins the version that its REF means now."""
    sequences, fields = call.open().sequences, given(SequenceFields, rest)
    if from_set and refs:
        raise InvalidError("steps-or-set", "Name the steps, or give --from-set, not both.")
    if from_set:
        sequence = sequences.add_from_set(name, from_set, **fields)
    else:
        sequence = sequences.add(name, dancers=[{"steps": refs}], **fields)
    count = len(sequence.dancers[0].steps)
    call.say(
        plural(
            "Added the sequence '{name}', with {count} step.",
            "Added the sequence '{name}', with {count} steps.",
            count,
            name=sequence.name,
        )
    )
    call.answer(sequence=sequence)


@command(
    "steps",
    NAME,
    REFS,
    DANCER,
    IN_SECTION,
    option("--after", type=click.IntRange(0), help="Insert them after this step instead."),
    group=sequence_command,
)
def steps(
    call: Call,
    name: str,
    refs: list[str],
    dancer: str | None,
    section: str | None,
    after: int | None,
) -> None:
    """Replace a dancer's steps."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    who, index = _whose(sequence, dancer, section)
    at, known = slice(after, after), steps_of(sequence, who, index)
    if after and known:
        index, place, _ = known[min(after, len(known)) - 1]
        at = slice(place + 1, place + 1)
    elif after is None and index is None and len(sequence.sections) > 1:
        raise InvalidError(
            "section-needed",
            "'{name}' has several sections. Say with --section in which to replace the steps.",
            name=sequence.name,
        )
    save_and_show(call, archive, with_steps_at(sequence, index or 0, [who], at, refs))


def _whose(sequence: Sequence, dancer: str | None, section: str | None) -> tuple[str, int | None]:
    """Return the dancer that the options mean, and the section if they name one."""
    index = None if section is None else section_index(sequence, section)
    return sequence.cast[sequence.place_of(dancer)], index


@command(
    "step",
    NAME,
    argument("number", type=NUMBER),
    DANCER,
    IN_SECTION,
    option("--ref", help="Dance this version instead."),
    *options_for(Step, skip=("ref",)),
    option("--move-to", type=NUMBER, help="Make it the step of this number."),
    flag("--remove", "Take it out."),
    group=sequence_command,
)
def step(
    call: Call,
    name: str,
    number: int,
    dancer: str | None,
    section: str | None,
    move_to: int | None,
    remove: bool,
    **rest: Any,
) -> None:
    """Change one step, or the seam before it. An empty value clears an option."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    who, within = _whose(sequence, dancer, section)
    index, place, _ = find_step(sequence, who, number, within)
    sequence = with_step(sequence, index, [who], place, **given(Step, rest))
    if remove:
        sequence = with_steps_at(sequence, index, [who], slice(place, place + 1), [])
    elif move_to:
        to = find_step(sequence, who, move_to, within)
        if to.section == index:
            sequence = with_step_moved(sequence, index, [who], place, to.place)
        else:
            moved = find_step(sequence, who, number, within).step
            at = to.place + 1 if move_to > number else to.place
            sequence = with_steps_at(sequence, index, [who], slice(place, place + 1), [])
            sequence = with_steps_at(sequence, to.section, [who], slice(at, at), [moved])
    save_and_show(call, archive, sequence)


@command(
    "dancer",
    argument("sequence_name", metavar="NAME"),
    argument("dancer"),
    option("--like", metavar="DANCER", help="Add the dancer, with this one's steps."),
    *options_for(Dancer, skip=("steps",)),
    flag("--remove", "Take the dancer out."),
    group=sequence_command,
)
def dancer(
    call: Call, sequence_name: str, dancer: str, like: str | None, remove: bool, **rest: Any
) -> None:
    """Add, place or remove a dancer."""
    archive = call.open()
    sequence = archive.sequences.get(sequence_name)
    if like:
        sequence = sequence.with_new_dancer(sequence.place_of(like), name=dancer)
    place = sequence.place_of(dancer)
    changed = sequence.with_dancer(place, **given(Dancer, rest))
    save_and_show(call, archive, sequence.without_dancer(place) if remove else changed)


@command("spread", NAME, *options_for(Spread), group=sequence_command)
def spread(call: Call, name: str, **rest: Any) -> None:
    """Put the dancers in a line or a circle. Their paths are dropped."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    save_and_show(call, archive, sequence.spread(**given(Spread, rest)))


@command(
    "suggest",
    NAME,
    DANCER,
    IN_SECTION,
    option("--after", type=NUMBER, help="After this step. The last if not given."),
    group=sequence_command,
)
def suggest(
    call: Call, name: str, dancer: str | None, section: str | None, after: int | None
) -> None:
    """Rank the clips that could come next, and offer a route across a bad seam."""
    sequences = call.open().sequences
    sequence = sequences.get(name)
    who, index = _whose(sequence, dancer, section)
    found = sequences.suggest(sequence, dancer=who, after=after, section=index)
    rows = [(s.version.ref, Term(s.version.origin), f"{s.apart_deg}°") for s in found.next]
    call.rows(rows, header=(Phrase("next"), Phrase("origin"), Phrase("apart")))
    if found.route:
        through = listed(version.ref for version in found.route)
        call.say(
            Phrase(
                "The seam is {direct_deg}° apart. Through {through} the worst is {route_deg}°.",
                direct_deg=found.direct_deg,
                through=through,
                route_deg=found.route_deg,
            )
        )
    elif found.direct_deg is not None:
        call.say(
            Phrase(
                "The seam is {direct_deg}° apart, and no route is clearly better.",
                direct_deg=found.direct_deg,
            )
        )
    call.answer(**to_json(found))


@command("preview", NAME, group=sequence_command)
def preview(call: Call, name: str) -> None:
    """Show the times, the seams and any collisions. It stores nothing."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    found = archive.sequences.preview(sequence)
    show_preview(call, sequence, found)
    dancers = [{"name": p.dancer, "steps": p.steps, "seams": p.seams} for p in found.parts]
    sections = [{"from_s": a, "to_s": b} for a, b in pairwise(found.layout.starts_s)]
    call.answer(
        dancers=dancers, sections=sections, warnings=found.warnings, cautions=found.cautions
    )


@command("render", NAME, CORRECT, NOTE, DRY_RUN, YES, group=sequence_command)
def render(call: Call, name: str, correct: bool, note: str, dry_run: bool, yes: bool) -> None:
    """Store the sequence as a new version of each dancer's own clip.

    It first names any edits of those clips since the last render, and on a terminal it asks.
    """
    sequences = call.open().sequences
    sequence = sequences.get(name)
    if superseded := sequences.superseded(sequence):
        call.warn(
            Message(
                "edits-superseded",
                "This render supersedes these later edits. They stay in their clips' history, "
                "but will not be in the new versions: {edits}.",
                edits=listed(superseded),
            )
        )
        if call.can_ask and not (yes or dry_run):
            call.confirm(Phrase("Render all the same?"))
    with call.progress(Phrase("Rendering")) as progress:
        stored = sequences.render(
            sequence, correct=correct, note=note, dry_run=dry_run, progress=progress
        )
    for warning in parted_from_music(sequence):
        call.warn(warning)
    call.stored(stored, dry_run, superseded=superseded)


@command("write", NAME, FILE, FORCE, REASON, group=sequence_command)
def write(call: Call, name: str, file: Path, force: bool, reason: str) -> None:
    """Write the sequence as TOML."""
    rights = call.open().sequences.write_file(name, file, force=force, reason=reason)
    call.say(Phrase("Wrote {file}.", file=file))
    for warning in cautions(rights):
        call.warn(warning)
    call.answer(path=file)


@command(
    "read",
    FILE,
    option("--name", help="Instead of the name in the file."),
    flag("--replace", "Take the place of the sequence of that name."),
    group=sequence_command,
)
def read(call: Call, file: Path, name: str | None, replace: bool) -> None:
    """Add the sequence in a TOML file."""
    archive = call.open()
    sequence = archive.sequences.read_file(file, name=name, replace=replace)
    show_plan(call, archive, sequence)
    call.answer(sequence=sequence)
