"""What each dancer of a sequence is asked to dance. Sections and steps both come to this."""

import math
import re
from dataclasses import dataclass
from typing import Any

from archive.engine.operations.arrange.records import ArrangeRequest
from archive.engine.operations.options.steps import Manner
from archive.errors import ArchiveError
from archive.piece.blocking import blocking_of
from archive.piece.sequence import Dancer, Sequence


@dataclass(frozen=True)
class Cues:
    dancer: str
    request: ArrangeRequest
    refs: tuple[str, ...]
    """Of each step, and then of each one's arms."""
    sections: tuple[int, ...] = ()
    """That of each step."""
    stranded: int | None = None
    """The first section in which the dancer must travel, and has no step to do it with."""

    def check(self) -> None:
        if self.stranded is not None:
            raise ArchiveError(
                "no-step-to-travel-with",
                "Section {stranded}: There is no step to reach the formation with. Give the "
                "section a part.",
                stranded=self.stranded + 1,
            )

    def in_its_words(self, message: str) -> str:
        """`arrange` knows only steps, where the sequence may have sections."""
        if self.sections and (step := re.match(r"Step (\d+)", message)):
            return f"Section {self.sections[int(step[1]) - 1] + 1}{message[step.end() :]}"
        return message


def cues_of(sequence: Sequence) -> list[Cues]:
    if not sequence.sections:
        return [
            _cues(sequence, d, [step.model_dump() for step in d.steps]) for d in sequence.dancers
        ]
    steps: list[dict[int, dict[str, Any]]] = [{} for _ in sequence.dancers]
    stranded: dict[int, int] = {}
    for index, (section, blocking) in enumerate(
        zip(sequence.sections, blocking_of(sequence), strict=True)
    ):
        parts = sequence.parts_in(section)
        for place, (name, travels) in enumerate(zip(sequence.cast, blocking.travels, strict=True)):
            if name in parts:
                wait, dances = blocking.counts[place].tolist()
                own = parts[name].model_dump(include={"ref", "arms", *Manner.model_fields})
                route = blocking.routes[place, : None if travels else 1].tolist()
                alike = [n in parts and parts[n].ref == parts[name].ref for n in sequence.cast]
                own["farthest"] = math.ceil(2 * blocking.metres[alike].max()) / 2 * bool(travels)
                rests_next = [
                    name not in sequence.parts_in(s) for s in sequence.sections[index + 1 :][:1]
                ]
                own["put_down"] |= bool(own["prop"]) and any(rests_next)
                timing = {"on": sequence.starts[index] + 1, "counts": section.counts}
                steps[place][index] = (
                    own | timing | {"route": route, "wait": wait, "dances": dances}
                )
            elif travels:
                stranded.setdefault(place, index)
    return [
        _cues(sequence, dancer, [*own.values()], tuple(own), stranded.get(place))
        for place, (dancer, own) in enumerate(zip(sequence.dancers, steps, strict=True))
    ]


def _cues(
    sequence: Sequence,
    dancer: Dancer,
    steps: list[dict[str, Any]],
    sections: tuple[int, ...] = (),
    stranded: int | None = None,
) -> Cues:
    refs = [step.pop("ref") for step in steps] + [step["arms"] for step in steps if step["arms"]]
    asked = dancer.model_dump(exclude={"name", "steps"})
    asked["steps"] = [step | {"arms": bool(step["arms"])} for step in steps]
    asked |= {"tempo": sequence.tempo, "counts": sequence.starts[-1] or None}
    return Cues(dancer.name, ArrangeRequest.of(asked), tuple(refs), sections, stranded)
