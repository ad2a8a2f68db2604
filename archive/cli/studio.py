"""A staged piece in words. They are the terminal UI's, with the figures that commands take."""

from collections.abc import Iterable, Iterator

from archive.exports.words import count_words, facing_words, shapes, wheel_words
from archive.formatting import counted, inline
from archive.media.music.beat import Beat
from archive.messages.labels import label
from archive.piece.sections import Formation
from archive.piece.sequence import Sequence


def beat(found: Beat) -> str:
    sure = f"confidence {found.confidence:.0%}"
    return f"{found.tempo:g} beats a minute, the first at {found.first_s:g} s ({sure})"


def points(places: Iterable[tuple[float, float]]) -> str:
    """As they are typed."""
    return " ".join(f"{x + 0.0:g},{z + 0.0:g}" for x, z in places)


def length(sequence: Sequence) -> str:
    counts, tempo = sequence.starts[-1], sequence.tempo
    return counted(counts, "count") + (
        f", {counts * 60 / tempo:.1f} s at {tempo:g} a minute." if tempo else "."
    )


def section_title(sequence: Sequence, index: int) -> str:
    section = sequence.sections[index]
    name = f" ({section.name})" if section.name else ""
    start = count_words(sequence.starts[index])
    return f"Section {index + 1}{name}: {counted(section.counts, 'count')} from {start}"


def section_rows(sequence: Sequence, index: int) -> Iterator[tuple[str, str]]:
    """Who does what, and the formation that it ends in."""
    section = sequence.sections[index]
    danced = sequence.parts_in(section)
    for part in section.parts:
        named = sequence.members(part.who)
        if own := [name for name in named if danced[name] is part]:
            others = [name for name in named if name not in own]
            who = ", ".join(part.who) or "everyone"
            how = (
                label(key.strip("_"))[0] + ("" if value is True else f" {inline(value)}")
                for key, value in part.model_dump(
                    exclude={"ref", "who"}, exclude_defaults=True
                ).items()
            )
            yield f"{who} but {', '.join(others)}" if others else who, ", ".join([part.ref, *how])
    if resting := [name for name in sequence.cast if name not in danced]:
        yield ", ".join(resting) if danced else "everyone", "at rest"
    if section.formation:
        yield "formation", ", ".join(_formation(section.formation))


def _formation(formation: Formation) -> Iterator[str]:
    who = f"{', '.join(formation.who)} in " if formation.who else ""
    if shape := formation.shape:
        rows = f"{formation.rows} " if shape == "rows" else ""
        yield f"{who}{rows}{shapes()[shape]}, {formation.spacing:g} m apart"
    elif formation.marks:
        yield f"{who}marks {points(formation.marks)}"
    else:
        yield f"{who}the same figure"
    if formation.centre and any(formation.centre):
        yield f"centred on {points([formation.centre])}"
    if formation.turn:
        yield f"turned {formation.turn:g}°"
    yield facing_words(formation.facing)
    if formation.wheel:
        yield wheel_words(formation.wheel)
    if formation.via:
        yield f"passing {points(formation.via)}"
    yield from (f"{name} passing {points(way)}" for name, way in formation.routes.items())
    if formation.travel:
        yield f"travelling {formation.travel}"
