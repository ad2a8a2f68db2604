"""A sequence as it would be rendered, with what is wrong in it. Nothing is stored."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

from archive.engine.kinematics.timeline import Stretch
from archive.engine.memo import Memo, remembered
from archive.engine.operations.reporting.reports import finger_warnings
from archive.engine.staging.incidents import Incident, incidents, trodden_props
from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.piece.cueing import Cues, cues_of
from archive.piece.sequence import Sequence
from archive.store.db.database import Database
from archive.store.editing.casting import Casting, Danced
from archive.store.editing.figures import Figure

NUMBER = r"\d+(?:\.\d+)?"
AT_ONCE_S = 2.0  # like warnings this near to each other are one


@dataclass(frozen=True)
class Rehearsal:
    """One dancer's whole dance."""

    dancer: str
    figure: Figure | None
    """None where the dancer has no steps, or the warning says why they cannot be danced."""
    steps: tuple[dict[str, Any], ...] = ()
    seams: tuple[dict[str, Any], ...] = ()
    warnings: tuple[str, ...] = ()
    time_map: tuple[Stretch, ...] = ()

    def time_in_step(self, index: int, seconds: float) -> float | None:
        """The time in a step's own clip that is danced at this moment, if it is being danced."""
        if not self.figure:
            return None
        motion = self.figure.motion
        at = motion.frames_in(seconds)
        here = (s for s in self.time_map if s.input == index and s.first <= at <= s.last)
        return next((stretch.source_of(at) * motion.frame_time for stretch in here), None)


@dataclass(frozen=True)
class Caution:
    """One warning, for all the dancers that it is about."""

    text: str
    seconds: float | None
    section: int | None
    dancers: tuple[str, ...]
    refused: bool = False
    """Whether it keeps them from being danced at all."""


@dataclass(frozen=True)
class Preview:
    parts: tuple[Rehearsal, ...]
    incidents: tuple[Incident, ...]
    """Their dancers are places in `parts`."""
    cautions: tuple[Caution, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(caution.text for caution in self.cautions)


class Studio:
    """Keeps what did not change from one preview to the next."""

    def __init__(self, database: Database) -> None:
        self._database, self._memo, self._busy = database, Memo(), Lock()

    def preview(self, sequence: Sequence) -> Preview:
        with self._busy, self._memo.run():
            casting, cues = Casting(self._database, sequence), cues_of(sequence)
            try:
                casting.check_size(cues)
            except ArchiveError as error:
                refused = (Rehearsal(own.dancer, None, warnings=(str(error),)) for own in cues)
                caution = Caution(str(error), None, None, tuple(sequence.cast), refused=True)
                return Preview(tuple(refused), (), (caution,))
            parts = tuple(_rehearsal(casting, own) for own in cues)
        danced = {place: part.figure.motion for place, part in enumerate(parts) if part.figure}
        found = incidents([*danced.values()], *sequence.stage) if danced else []
        found = [i._replace(dancers=tuple([*danced][n] for n in i.dancers)) for i in found]
        cautions = _merged(sequence, parts, cues) + _of_incidents(sequence, found)
        for each in trodden_props([*danced.values()]) if danced else ():
            name, at = sequence.cast[[*danced][each.dancers[0]]], each.from_s
            text = Phrase(
                "Dancer {name} steps into a prop that lies on the floor, at {at:g}s.",
                name=name,
                at=at,
            )
            cautions.append(Caution(text, at, _section_at(sequence, at), (name,)))
        cautions.sort(key=lambda caution: (not caution.refused, caution.seconds or 0))
        return Preview(parts, tuple(found), tuple(cautions))


def _rehearsal(casting: Casting, cues: Cues) -> Rehearsal:
    try:
        cues.check()
        if not cues.refs:
            return Rehearsal(cues.dancer, None)
        return replace(_shown(casting.danced(cues)), dancer=cues.dancer)
    except ArchiveError as error:
        return Rehearsal(cues.dancer, None, warnings=(str(error),))


@remembered
def _shown(danced: Danced) -> Rehearsal:
    arranged, last = danced.drafts[0].result, danced.drafts[-1]
    steps, seams = (tuple(arranged.report[key]) for key in ("steps", "seams"))
    spans = tuple((seam["from_s"], seam["to_s"]) for seam in seams)
    figure = Figure(last.result.motion, danced.model, last.origin, spans)
    warnings = tuple(text for made in danced.drafts for text in made.result.warnings)
    for made in danced.conversions:  # their other warnings have times that are not the sequence's
        warnings += (*finger_warnings(made.sources[0].motion, made.result.motion.skeleton),)
    return Rehearsal("", figure, steps, seams, warnings, tuple(arranged.time_map))


def _section_at(sequence: Sequence, seconds: float | None) -> int | None:
    if seconds is None or not (sequence.sections and sequence.tempo):
        return None
    return (
        min(bisect_right(sequence.starts, seconds * sequence.tempo / 60), len(sequence.sections))
        - 1
    )


def _merged(sequence: Sequence, parts: tuple[Rehearsal, ...], cues: list[Cues]) -> list[Caution]:
    """Of warnings that differ only in their figures, the one with the largest stands for all."""
    alike: list[list[Caution]] = []
    for part, own in zip(parts, cues, strict=True):
        for text in part.warnings:
            text, seconds = own.in_its_words(text), None
            if about := re.match(r"(Section|Step) (\d+)", text):
                index = int(about[2]) - 1
                if about[1] == "Section":
                    seconds = sequence.starts[index] * 60 / (sequence.tempo or 1)
                elif part.steps:
                    seconds = part.steps[index]["from_s"]
            elif moment := re.search(rf"(?:at|from) ({NUMBER}) ?s\b", text, re.IGNORECASE):
                seconds = float(moment[1])
            section = (
                int(about[2]) - 1
                if about and about[1] == "Section"
                else _section_at(sequence, seconds)
            )
            new = Caution(text, seconds, section, (part.dancer,), part.figure is None)
            same = (group for group in alike if _is_alike(group[0], new))
            if (group := next(same, None)) is None:
                group = []
                alike.append(group)
            group.append(new)
    merged = []
    for group in alike:
        worst = max(group, key=lambda each: [*map(float, re.findall(NUMBER, each.text))][1:])
        names = tuple(dict.fromkeys(name for each in group for name in each.dancers))
        who = f"Dancer{'s' if len(names) > 1 else ''} {', '.join(names)}"
        merged.append(replace(worst, text=f"{who}: {worst.text}", dancers=names))
    return merged


def _is_alike(a: Caution, b: Caution) -> bool:
    if a.seconds is None or b.seconds is None:
        return a.text == b.text
    same_words = re.sub(NUMBER, "", a.text) == re.sub(NUMBER, "", b.text)
    return same_words and abs(a.seconds - b.seconds) < AT_ONCE_S


def _of_incidents(sequence: Sequence, found: list[Incident]) -> list[Caution]:
    groups: list[list[Incident]] = []
    for each in found:
        last = next((g for g in groups[::-1] if len(g[0].dancers) == len(each.dancers)), None)
        if last and each.from_s < max(other.to_s for other in last) + AT_ONCE_S / 2:
            last.append(each)
        else:
            groups.append([each])
    cautions = []
    for group in groups:
        names = dict.fromkeys(tuple(sequence.cast[place] for place in i.dancers) for i in group)
        who, start = ", ".join(map(" and ".join, names)), group[0].from_s
        what = Phrase("Dancers {who} collide", who=who)
        if len(group[0].dancers) == 1:
            what = (
                Phrase("Dancers {who} are off the stage", who=who)
                if len(names) > 1
                else Phrase("Dancer {who} is off the stage", who=who)
            )
        text = Phrase(
            "{what} from {start:g}s to {value:g}s.",
            what=what,
            start=start,
            value=max(i.to_s for i in group),
        )
        dancers = tuple(dict.fromkeys(name for pair in names for name in pair))
        cautions.append(Caution(text, start, _section_at(sequence, start), dancers))
    return cautions
