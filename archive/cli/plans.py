"""A sequence and its preview, as the command line prints them."""

from typing import TYPE_CHECKING, Any

from archive import describe, formatting
from archive.cli import studio
from archive.cli.call import Call
from archive.exports.words import facing_words, place_words
from archive.piece.sequence import Sequence
from archive.store.archive import Archive
from archive.store.graph import captions
from archive.tui.words import moment_words, who_words

if TYPE_CHECKING:
    from archive.store.editing.rehearsal import Caution, Preview


def show_plan(call: Call, archive: Archive, sequence: Sequence) -> dict[str, Any]:
    if sequence.sections:
        _cast(call, sequence)
    else:
        _steps(call, archive, sequence)
    for name, members in sequence.groups.items():
        call.say(f"Group {name}: {', '.join(members)}")
    for index in range(len(sequence.sections)):
        call.say(studio.section_title(sequence, index), bold=True)
        call.rows(studio.section_rows(sequence, index), indent=2)
    if sequence.sections:
        call.say(studio.length(sequence))
    return {}


def save_and_show(call: Call, archive: Archive, sequence: Sequence) -> None:
    sequence = archive.sequences.save(sequence)
    show_plan(call, archive, sequence)
    call.answer(sequence=sequence)


def _cast(call: Call, sequence: Sequence) -> None:
    call.say("At the start", bold=True)
    call.rows(
        (
            (
                d.name,
                studio.points([d.position]),
                place_words(*d.position, sequence.stage),
                facing_words(d.facing),
            )
            for d in sequence.dancers
        ),
        indent=2,
    )


def _steps(call: Call, archive: Archive, sequence: Sequence) -> None:
    for dancer in sequence.dancers:
        call.say(f"Dancer {dancer.name}  {describe.stated(dancer, 'name', 'steps')}", bold=True)
        rows = []
        for number, step in enumerate(dancer.steps, 1):
            version = archive.versions.get(step.ref)
            facts = captions.origin(version), f"{version.duration:.1f} s"
            rows.append((number, step.ref, *facts, describe.stated(step, "ref")))
        call.rows(rows, indent=2)


def show_preview(call: Call, sequence: Sequence, found: "Preview") -> None:
    if sequence.sections:
        _danced_sections(call, sequence, found)
    else:
        _danced_steps(call, sequence, found)
    for caution in found.cautions if not call.as_json else ():
        call.warn(_at_its_moment(sequence, caution))


def _danced_steps(call: Call, sequence: Sequence, found: "Preview") -> None:
    for own, part in zip(sequence.dancers, found.parts, strict=True):
        call.say(f"Dancer {part.dancer}", bold=True)
        seams = ["", *map(describe.seam, part.seams)]
        times = map(formatting.inline, part.steps)
        rows = [(n + 1, own.steps[n].ref, time, seams[n]) for n, time in enumerate(times)]
        call.rows(rows, ("", "step", "time", "seam before it") if rows else (), indent=2)


def _danced_sections(call: Call, sequence: Sequence, found: "Preview") -> None:
    """Dancers of whom the same would be said share a row."""
    steps = {part.dancer: iter(part.steps) for part in found.parts}  # none for a section of rest
    for index, section in enumerate(sequence.sections):
        danced, alike = sequence.parts_in(section), dict[tuple[str, str], list[str]]()
        for name in sequence.cast:
            said = "at rest", ""
            if part := danced.get(name):
                said = (
                    f"{part.ref}, mirrored" if part.mirror else part.ref,
                    _timing(next(steps[name], None)),
                )
            alike.setdefault(said, []).append(name)
        call.say(studio.section_title(sequence, index), bold=True)
        call.rows(((who_words(sequence, names), *said) for said, names in alike.items()), indent=2)
    call.say(studio.length(sequence))


def _timing(step: dict[str, Any] | None) -> str:
    if step is None:
        return "not danced: see the warnings"
    rounds = f", in {step['rounds']} rounds" if step["rounds"] > 1 else ""
    rest = f", then rests for {step['hold_s']:.1f} s" if step["hold_s"] else ""
    return f"at {step['speed']:.0%} of its speed{rounds}{rest}"


def _at_its_moment(sequence: Sequence, caution: "Caution") -> str:
    if caution.seconds is None or not sequence.tempo:
        return caution.text
    return f"{moment_words(sequence, caution.seconds).capitalize()}. {caution.text}"
