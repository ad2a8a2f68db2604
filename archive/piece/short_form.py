"""The short way to write a piece: a list of steps for each dancer.

That stands for one section with no counts, in which each dancer has a part with those steps. Only
sections are planned and stored. A piece that fits the short form also shows it in its dancers.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from archive.messages import Phrase
from archive.piece.dancer import Dancer
from archive.piece.sections import Part, Section

KEYS = ("steps", "delay", "path")
Groups = Mapping[str, Sequence[str]]
NOTHING = (), None, ()


def fits(sections: Sequence[Section]) -> bool:
    if not sections:
        return True
    is_listed = all(part.ref is None for part in sections[0].parts)
    return len(sections) == 1 and sections[0].counts is None and is_listed


def _own(holder: Dancer | Part | None) -> tuple[Any, ...]:
    return NOTHING if holder is None else (holder.steps, holder.delay, holder.path)


def _named_by(part: Part, groups: Groups) -> list[str]:
    """Return the dancers that a part names. That is nobody if it is for everyone."""
    return [name for each in part.who for name in groups.get(each, (each,))]


def _part_of(name: str, groups: Groups, sections: Sequence[Section]) -> Part | None:
    """Return a dancer's part, if the sections fit the short form."""
    parts = sections[0].parts if sections and fits(sections) else ()
    for part in reversed(parts):
        if not part.who or name in _named_by(part, groups):
            return part
    return None


def _part_for(dancer: Dancer) -> Part:
    return Part(who=(dancer.name,), steps=dancer.steps, delay=dancer.delay, path=dancer.path)


def _section_for(dancers: Sequence[Dancer]) -> tuple[Section, ...]:
    parts = tuple(_part_for(dancer) for dancer in dancers if _own(dancer) != NOTHING)
    return (Section(counts=None, parts=parts),) if parts else ()


def sections_of(
    dancers: Sequence[Dancer], groups: Groups, sections: tuple[Section, ...]
) -> tuple[Section, ...]:
    """Return a piece's sections, from either form. If it has both, they must agree."""
    if not sections:
        return _section_for(dancers)
    for dancer in dancers:
        if _own(dancer) not in (NOTHING, _own(_part_of(dancer.name, groups, sections))):
            raise ValueError(
                Phrase("A sequence has either sections, or steps, paths and delays for each dancer")
            )
    return sections


def shown(
    dancers: Sequence[Dancer], groups: Groups, sections: Sequence[Section]
) -> tuple[Dancer, ...]:
    """Return the dancers with the steps, delay and path that the sections give them."""
    own = (_own(_part_of(dancer.name, groups, sections)) for dancer in dancers)
    return tuple(
        dancer.model_copy(update=dict(zip(KEYS, values, strict=True)))
        for dancer, values in zip(dancers, own, strict=True)
    )


def says_all(dancers: Sequence[Dancer], sections: Sequence[Section]) -> bool:
    """Whether the sections are just what the dancers' own steps stand for, in any order."""
    if not sections:
        return True
    first = sections[0]
    if not fits(sections) or first.name or first.note or first.tempo or first.holds:
        return False
    own = {part for section in _section_for(dancers) for part in section.parts}
    return set(sections[0].parts) == own


def reconciled(before: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a piece's fields with changes to either form, so that the other does not undo them."""
    fields = {**before, **changes}
    try:
        dancers = TypeAdapter(tuple[Dancer, ...]).validate_python(fields["dancers"])
        sections = TypeAdapter(tuple[Section, ...]).validate_python(fields["sections"])
    except ValidationError:
        return fields  # the piece itself will say what is wrong
    was = {dancer.name: _own(dancer) for dancer in before["dancers"]}
    # A new list of dancers alone is in the short form, where to give no steps is to have none.
    is_short = "dancers" in changes and "sections" not in changes and fits(sections)
    stated = [dancer for dancer in dancers if is_short or dancer.model_fields_set & set(KEYS)]
    altered = [dancer for dancer in stated if _own(dancer) != was.get(dancer.name, NOTHING)]
    is_recast = bool(was.keys() - {dancer.name for dancer in dancers})
    if sections == before["sections"] and fits(sections) and (altered or (is_recast and stated)):
        sections = _with_own_parts(dancers, altered, before["groups"], sections)
    elif altered:
        return fields
    return fields | {
        "dancers": [dancer.without_steps() for dancer in dancers],
        "sections": sections,
    }


def _with_own_parts(
    dancers: Sequence[Dancer],
    altered: Sequence[Dancer],
    groups: Groups,
    sections: Sequence[Section],
) -> tuple[Section, ...]:
    """Return the one section, with a new part for each altered dancer. A canon keeps its turns."""
    cast, parts, added = [dancer.name for dancer in dancers], [], []
    for part in sections[0].parts if sections else ():
        named = _named_by(part, groups) or cast
        own = tuple(n for n in named if n in cast and _part_of(n, groups, sections) is part)
        staying = tuple(name for name in own if name not in {dancer.name for dancer in altered})
        if staying != own:
            part = part.keeping_its_canon(own)
        if staying:
            named_anew = part.model_copy(update={"who": staying, "half": None})
            parts.append(part if [*staying] == named else named_anew)
    for dancer in (dancer for dancer in altered if _own(dancer) != NOTHING):
        turn: dict[str, Any] = {}
        if (was := _part_of(dancer.name, groups, sections)) and was.canon:
            named = _named_by(was, groups) or cast
            turn = {"canon": was.canon, "canon_among": was.canon_among or tuple(named)}
            turn["canon_by"] = was.canon_by
        added.append(_part_for(dancer).model_copy(update=turn))
    section = sections[0] if sections else Section(counts=None)
    is_left = parts or added or section.holds
    return (section.model_copy(update={"parts": (*parts, *added)}),) if is_left else ()
