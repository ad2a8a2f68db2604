"""A piece in words. They are the terminal UI's, with the figures that commands take."""

from collections.abc import Iterable, Iterator

from archive.engine.records import Record
from archive.exports.words import (
    count_words,
    facing_words,
    halves,
    hold_words,
    shapes,
    splits,
    wheel_words,
)
from archive.formatting import inline
from archive.media.music.beat import Beat
from archive.messages import Phrase, Term, joined, listed, plural
from archive.messages.labels import label
from archive.piece.differences import OUR_WORDS
from archive.piece.layout import Layout
from archive.piece.sections import Formation, Part
from archive.piece.sequence import Sequence


def beat(found: Beat) -> Phrase:
    return Phrase(
        "{tempo:g} beats a minute, the first at {first_s:g} s (confidence {confidence:.0%})",
        tempo=found.tempo,
        first_s=found.first_s,
        confidence=found.confidence,
    )


def points(places: Iterable[tuple[float, float]]) -> str:
    """Spell points as they are typed."""
    return " ".join(f"{x + 0.0:g},{z + 0.0:g}" for x, z in places)


def _counts(count: float) -> Phrase:
    return plural("{count:g} count", "{count:g} counts", count)


def length(sequence: Sequence, layout: Layout) -> Phrase:
    seconds = layout.starts_s[-1]
    if not (pulse := layout.pulse(sequence)):
        return Phrase("It lasts {seconds:.1f} s.", seconds=seconds)
    counts = _counts(round(pulse.counts_at(seconds), 2))
    if not pulse.is_steady:
        return Phrase("{counts}, {seconds:.1f} s.", counts=counts, seconds=seconds)
    return Phrase(
        "{counts}, {seconds:.1f} s at {tempo:g} a minute.",
        counts=counts,
        seconds=seconds,
        tempo=pulse.tempo,
    )


def section_title(sequence: Sequence, index: int, layout: Layout | None) -> Phrase:
    """Name a section, with its length. Its start is left out if there is no layout to give it."""
    section = sequence.sections[index]
    title = Phrase("Section {number}", number=index + 1)
    if section.name:
        title = Phrase("{item} ({name})", item=title, name=section.name)
    lasts = _counts(section.counts) if section.counts else Phrase("as long as its steps")
    if section.tempo:
        lasts = Phrase("{length} at {tempo:g} a minute", length=lasts, tempo=section.tempo)
    if layout and (pulse := layout.pulse(sequence)):
        start = count_words(pulse.counts_at(layout.starts_s[index]))
        lasts = Phrase("{length} from {moment}", length=lasts, moment=start)
    elif layout:
        lasts = Phrase(
            "{length}, from {seconds:.1f} s", length=lasts, seconds=layout.starts_s[index]
        )
    return joined("{first}: {second}", [title, lasts])


def section_rows(sequence: Sequence, index: int) -> Iterator[tuple[str, str]]:
    """Say who does what in a section, the formation that it ends in, and its holds."""
    section = sequence.sections[index]
    danced = sequence.parts_in(section)
    if section.note:
        yield Phrase("note"), section.note
    for part in section.parts:
        named = sequence.members(part.who)
        if own := [name for name in named if danced.get(name) is part]:
            who = listed(part.who) if part.who else Phrase("everyone")
            if part.half:
                who = Phrase("{item} ({name})", item=halves()[part.half], name=who)
            if others := [name for name in named if name not in own]:
                who = Phrase("{who} but {others}", who=who, others=listed(others))
            for row, line in enumerate(_part_lines(part)):
                yield "" if row else who, line
    if resting := [name for name in sequence.cast if name not in danced]:
        yield listed(resting) if danced else Phrase("everyone"), Phrase("at rest")
    for formation in section.formations:
        yield Phrase("formation"), listed(_formation(formation))
    for hold in section.holds:
        who = listed(hold.who) if hold.who else Phrase("everyone")
        yield Term("holds"), joined("{first}: {second}", [who, hold_words(hold)])


def _part_lines(part: Part) -> Iterator[str]:
    if part.ref:
        yield listed([part.ref, *_options(part)])
        return
    if options := _options(part):
        yield listed(options)
    for number, step in enumerate(part.steps, 1):
        yield listed([f"{number}. {step.ref}", *_options(step)])


def _options(record: Record) -> list[Phrase]:
    """List the keys of a part or a step that are not as usual."""
    stated = record.model_dump(
        exclude={"ref", "who", "half", "steps", "technique"}, exclude_defaults=True
    )
    options: list[Phrase] = []
    for key, value in stated.items():
        name = Term(label(key.strip("_"))[0])
        if value is True:
            options.append(name)
        elif key == "fill":  # a path's `fill` is another word in Chinese
            options.append(Phrase("fill {way}", way=Term(value)))
        else:
            shown = Term(value) if key in OUR_WORDS and isinstance(value, str) else inline(value)
            options.append(Phrase("{name} {value}", name=name, value=shown))
    return options


def _formation(formation: Formation) -> Iterator[str]:
    figure = _figure(formation)
    who = listed(formation.who)
    if formation.half:
        who = Phrase("{item} ({name})", item=halves()[formation.half], name=who)
    yield Phrase("{who} in {figure}", who=who, figure=figure) if who else figure
    if formation.split:
        yield splits()[formation.split]
    if formation.leader:
        yield Phrase("following {name}", name=formation.leader)
    if formation.weave:
        yield Phrase("weaving (passes: {count})", count=formation.weave)
    if formation.centre and any(formation.centre):
        yield Phrase("centred on {point}", point=points([formation.centre]))
    if formation.turn:
        yield Phrase("turned {degrees:g}°", degrees=formation.turn)
    yield facing_words(formation.facing)
    if formation.wheel:
        yield wheel_words(formation.wheel)
    if formation.via:
        yield Phrase("passing {points}", points=points(formation.via))
    for name, way in formation.routes.items():
        yield Phrase("{name} passing {points}", name=name, points=points(way))
    if formation.travel:
        yield Phrase("travelling {way}", way=Term(formation.travel))


def _figure(formation: Formation) -> Phrase:
    if formation.marks:
        return Phrase("marks {points}", points=points(formation.marks))
    if not formation.shape:
        return Phrase("the same figure")
    shape: str = shapes()[formation.shape]
    if formation.shape == "rows":
        shape = plural("{count} row", "{count} rows", formation.rows)
    return Phrase("{shape}, {spacing:g} m apart", shape=shape, spacing=formation.spacing)
