"""A sequence and its preview, as the command line prints them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from archive import describe, formatting
from archive.cli import studio
from archive.cli.call import Call
from archive.errors import NotFoundError
from archive.exports.words import facing_words, moment_words, place_words
from archive.messages import Phrase, listed, plural, sentences
from archive.piece.layout import Layout
from archive.piece.music import parted_from_music
from archive.piece.pulse import Pulse
from archive.piece.sequence import Sequence
from archive.piece.steps import steps_of
from archive.piece.words import who_words
from archive.store.archive import Archive
from archive.store.graph import captions

if TYPE_CHECKING:
    from archive.store.editing.staging.cautions import Caution
    from archive.store.editing.staging.rehearsal import Preview, Rehearsal


def section_index(sequence: Sequence, section: str) -> int:
    """Find a section by its number or its name."""
    if not sequence.sections:
        raise NotFoundError(
            "no-sections",
            "'{name}' has no sections. Add one with 'sequence section'.",
            name=sequence.name,
        )
    if section.isdecimal() and len(section) < 9:
        sequence.section(int(section) - 1)
        return int(section) - 1
    names = [each.name.casefold() for each in sequence.sections]
    found = [index for index, name in enumerate(names) if name == section.strip().casefold()]
    if len(found) > 1:
        raise NotFoundError(
            "ambiguous-name",
            "Several sections are called '{section}'. Use a number from 1 to {count}.",
            section=section,
            count=len(names),
        )
    if not found:
        raise NotFoundError(
            "no-such-section",
            "No section is called '{section}'. Use a number from 1 to {count}.",
            section=section,
            count=len(names),
        )
    return found[0]


def show_plan(call: Call, archive: Archive, sequence: Sequence) -> dict[str, Any]:
    if sequence.is_short:
        _steps(call, archive, sequence)
    else:
        _cast(call, sequence)
    for name, members in sequence.groups.items():
        call.say(Phrase("Group {name}: {members}", name=name, members=listed(members)))
    if sequence.has_props:
        _with_props(call, sequence)
    elif not sequence.is_short:
        _sections(call, sequence, lambda index: ())
    return {}


def _with_props(call: Call, sequence: Sequence) -> None:
    from archive.cli.prop_rows import prop_lines, prop_rows  # late, as they need the numerics
    from archive.piece.custody import custody_of

    custody = custody_of(sequence)
    for line in prop_lines(sequence):
        call.say(line)
    if not sequence.is_short:
        _sections(call, sequence, partial(prop_rows, sequence, custody))
    for refusal in custody.refusals:
        call.warn(refusal)


def save_and_show(call: Call, archive: Archive, sequence: Sequence) -> None:
    sequence = archive.sequences.save(sequence)
    show_plan(call, archive, sequence)
    for warning in parted_from_music(sequence):
        call.warn(warning)
    call.answer(sequence=sequence)


def _cast(call: Call, sequence: Sequence) -> None:
    call.say(Phrase("At the start"), bold=True)
    rows = []
    for dancer in sequence.dancers:
        where = studio.points([dancer.position]), place_words(*dancer.position, sequence.stage)
        rows.append((dancer.name, *where, facing_words(dancer.facing)))
    call.rows(rows, indent=2)


def _sections(
    call: Call, sequence: Sequence, more_rows: Callable[[int], Iterable[tuple[str, str]]]
) -> None:
    """Show the sections. After one with no counts, it takes a preview to tell their times."""
    layout: Layout | None = Layout.planned(sequence)
    for index, section in enumerate(sequence.sections):
        call.say(studio.section_title(sequence, index, layout), bold=True)
        call.rows([*studio.section_rows(sequence, index), *more_rows(index)], indent=2)
        layout = layout if section.counts else None
    if layout:
        call.say(studio.length(sequence, layout))


def _steps(call: Call, archive: Archive, sequence: Sequence) -> None:
    for dancer in sequence.dancers:
        stated = describe.stated(dancer, "name", "steps")
        call.say(Phrase("Dancer {name}  {stated}", name=dancer.name, stated=stated), bold=True)
        rows = []
        for number, step in enumerate(dancer.steps, 1):
            version = archive.versions.get(step.ref)
            facts = captions.origin(version), f"{version.duration:.1f} s"
            rows.append((number, step.ref, *facts, describe.stated(step, "ref")))
        call.rows(rows, indent=2)


def show_preview(call: Call, sequence: Sequence, found: "Preview") -> None:
    if sequence.is_short:
        _by_dancer(call, sequence, found)
    else:
        _by_section(call, sequence, found)
    for caution in found.cautions if not call.as_json else ():
        call.warn(_at_its_moment(found.layout.pulse(sequence), caution))


def _by_dancer(call: Call, sequence: Sequence, found: "Preview") -> None:
    for own, part in zip(sequence.dancers, found.parts, strict=True):
        call.say(Phrase("Dancer {name}", name=part.dancer), bold=True)
        seams = ["", *map(describe.seam, part.seams)]
        times = map(formatting.inline, part.steps)
        rows = [(n + 1, own.steps[n].ref, time, seams[n]) for n, time in enumerate(times)]
        header = "", Phrase("step"), Phrase("time"), Phrase("seam before it")
        call.rows(rows, header if rows else (), indent=2)


def _by_section(call: Call, sequence: Sequence, found: "Preview") -> None:
    """Show how each section is danced. Dancers of whom the same would be said share their rows."""
    said = {part.dancer: [*_as_danced(sequence, part)] for part in found.parts}
    for index in range(len(sequence.sections)):
        alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
        for name, steps in said.items():
            own = tuple((step, timing) for section, step, timing in steps if section == index)
            alike.setdefault(own or ((Phrase("at rest"), ""),), []).append(name)
        rows = [
            ("" if row else who_words(sequence, names), *cells)
            for own, names in alike.items()
            for row, cells in enumerate(own)
        ]
        call.say(studio.section_title(sequence, index, found.layout), bold=True)
        call.rows(rows, indent=2)
    call.say(studio.length(sequence, found.layout))


def _as_danced(sequence: Sequence, part: "Rehearsal") -> Iterator[tuple[int, str, str]]:
    """Yield the section of each of a dancer's steps, its name, and how it is timed."""
    for index, (section, _, step) in enumerate(steps_of(sequence, part.dancer)):
        name = Phrase("{ref}, mirrored", ref=step.ref) if step.mirror else step.ref
        if not part.steps:
            yield section, name, Phrase("not danced: see the warnings")
            continue
        report = part.steps[index]
        timing = [Phrase("at {speed:.0%} of its speed", speed=report["speed"])]
        if sequence.parts_in(sequence.sections[section])[part.dancer].steps:
            start, stop = report["from_s"], report["to_s"]
            timing.insert(0, Phrase("{start:.2f} s to {stop:.2f} s", start=start, stop=stop))
        if counts := report.get("step_counts"):
            timing.append(
                plural("a footfall on every count", "a footfall every {count:g} counts", counts)
            )
        if report["rounds"] > 1:
            timing.append(Phrase("in {rounds} rounds", rounds=report["rounds"]))
        if report["hold_s"]:
            timing.append(Phrase("then rests for {seconds:.1f} s", seconds=report["hold_s"]))
        yield section, name, listed(timing)


def _at_its_moment(pulse: Pulse | None, caution: "Caution") -> str:
    if caution.seconds is None or not pulse:
        return caution.text
    moment = moment_words(caution.seconds, pulse).capitalize()
    return sentences(Phrase("{moment}.", moment=moment), caution.text)
