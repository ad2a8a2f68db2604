"""The commands under `sequence` for a piece's props, their passes, and technique with them."""

from typing import Any

import click

from archive.cli.call import Call, argument, command, flag, option
from archive.cli.catalogue import NAME
from archive.cli.options import given, options_for
from archive.cli.plans import save_and_show, section_index
from archive.cli.sections import SECTION, Who, check_alone, who_of
from archive.errors import InvalidError
from archive.piece.props import Pass, PieceProp, Technique

NUMBER = argument("number", type=click.IntRange(1), required=False)


def _place_to_remove(number: int | None, changes: dict[str, Any]) -> int:
    check_alone("--remove", changes)
    if number is None:
        raise InvalidError("number-needed", "Say which one, by its number in 'sequence show'.")
    return number - 1


@command(
    "prop",
    NAME,
    argument("prop"),
    *options_for(PieceProp, skip=("name",)),
    option("--name", "title", metavar="NAME", help="What the prop is called."),
    flag("--remove", "Take it out, with its passes and the technique that is done with it."),
)
def prop(call: Call, name: str, prop: str, title: str | None, remove: bool, **rest: Any) -> None:
    """Give the piece a prop, such as a lantern, or change the one of this name."""
    from archive.piece import prop_edits  # late, as it needs the numerics

    archive = call.open()
    sequence, changes = archive.sequences.get(name), given(PieceProp, rest | {"name": title})
    if remove:
        check_alone("--remove", changes)
        return save_and_show(call, archive, prop_edits.without_prop(sequence, prop))
    return save_and_show(call, archive, prop_edits.with_prop(sequence, prop, **changes))


@command("pass", NAME, SECTION, NUMBER, *options_for(Pass), flag("--remove", "Take it out."))
def pass_(
    call: Call, name: str, section: str, number: int | None, remove: bool, **rest: Any
) -> None:
    """Have a prop go to another dancer in a section, or change the pass with this number."""
    from archive.piece import prop_edits  # late, as it needs the numerics

    archive = call.open()
    sequence = archive.sequences.get(name)
    index, changes = section_index(sequence, section), given(Pass, rest)
    if remove:
        sequence = prop_edits.without_pass(sequence, index, _place_to_remove(number, changes))
    else:
        sequence = prop_edits.with_pass(sequence, index, number and number - 1, **changes)
    save_and_show(call, archive, sequence)


@command(
    "technique",
    NAME,
    SECTION,
    NUMBER,
    *options_for(Who),
    *options_for(Technique),
    flag("--remove", "Take it out."),
)
def technique(
    call: Call, name: str, section: str, number: int | None, remove: bool, **rest: Any
) -> None:
    """Add a toss, roll, spin or swing to a part, or change the technique with this number."""
    from archive.piece import prop_edits  # late, as it needs the numerics

    archive = call.open()
    sequence = archive.sequences.get(name)
    index, who = section_index(sequence, section), who_of(sequence, rest)
    changes = given(Technique, rest)
    if remove:
        place = _place_to_remove(number, changes)
        sequence = prop_edits.without_technique(sequence, index, who, place)
    else:
        sequence = prop_edits.with_technique(sequence, index, who, number and number - 1, **changes)
    save_and_show(call, archive, sequence)


COMMANDS = prop, pass_, technique
