"""Turns a sequence of each dancer's own steps into sections."""

from itertools import pairwise
from typing import Any

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import wrapped
from archive.engine.operations.options.steps import Manner
from archive.engine.staging.footprints import steps_of
from archive.errors import ArchiveError
from archive.piece.sequence import Sequence
from archive.store.editing.rehearsal import Preview

TRAVELS_M = 0.5  # a step that ends nearer to its start is danced on its mark
FEWEST_COUNTS = 2


def in_sections(sequence: Sequence, preview: Preview) -> Sequence:
    """Each dancer's first step goes into the first section, and so on.

    A section takes the whole counts nearest to its longest step's. Where dancers travel, it ends in
    a formation of the places that they reached.
    """
    if sequence.sections:
        raise ArchiveError(
            "in-sections-already", "'{name}' is in sections already.", name=sequence.name
        )
    if not sequence.tempo:
        raise ArchiveError("tempo-needed", "Sections are counted. Give the sequence a tempo first.")
    if refused := next((each for each in preview.cautions if each.refused), None):
        raise ArchiveError(refused.text)
    count = sequence.tempo / 60
    waits = round(count * min((p.steps[0]["from_s"] for p in preview.parts if p.steps), default=0))
    sections: list[dict[str, Any]] = [{"counts": waits}] if waits else []
    for index in range(max(len(dancer.steps) for dancer in sequence.dancers)):
        parts: dict[str, tuple[dict[str, Any], list[str], list[float]]] = {}
        lengths, marks, facings = [], {}, []
        for dancer, rehearsal in zip(sequence.dancers, preview.parts, strict=True):
            if index < len(dancer.steps) and rehearsal.figure:
                own = dancer.steps[index].model_dump(include={"ref", "arms", *Manner.model_fields})
                start, stop = (rehearsal.steps[index][key] for key in ("from_s", "to_s"))
                _, who, starts = parts.setdefault(repr(own), (own, [], []))
                who.append(dancer.name)
                starts.append(start * count)
                lengths.append((stop - start) * count)
                motion = rehearsal.figure.motion
                if reached := _reached(
                    motion[motion.frames_in(start) : motion.frames_in(stop) + 1]
                ):
                    marks[dancer.name] = reached[:2]
                    facings.append(reached[2])
        listed: list[dict[str, Any]] = [
            own | {"who": who if len(who) < len(sequence.cast) else [], "canon": _canon(starts)}
            for own, who, starts in parts.values()
        ]
        lag = max(
            part["canon"] * (len(who) - 1)
            for part, (_, who, _) in zip(listed, parts.values(), strict=True)
        )
        section = {
            "counts": max(round(max(lengths) + lag), FEWEST_COUNTS + lag),
            "parts": listed,
        }
        if marks:
            who = [*marks] if len(marks) < len(sequence.cast) else []
            facing = facings[0] if np.ptp(facings) < 30 else "onwards"
            section["formation"] = {"marks": [*marks.values()], "who": who, "facing": facing}
        sections.append(section)
    dancers = [dict(d) | {"steps": (), "path": (), "delay": None} for d in sequence.dancers]
    return sequence.changed(dancers=dancers, sections=sections)


def _reached(motion: Motion) -> tuple[float, float, float] | None:
    first, last = motion.position("pelvis")[[0, -1], ::2]
    if np.hypot(*(last - first)) < TRAVELS_M or not all(steps_of(motion)):
        return None
    x, z = (last.round(2) + 0.0).tolist()
    return x, z, round(np.degrees(wrapped(motion.facing[-1])))


def _canon(starts: list[float]) -> float:
    """Dancers who start at even steps, one after another, are in canon."""
    lags = [round(2 * (b - a)) / 2 for a, b in pairwise(starts)]
    return lags[0] if len(set(lags)) == 1 and lags[0] > 0 else 0
