"""Turns a piece's sections into what each of its dancers is asked to dance."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from archive.engine.kinematics.vectors import Array
from archive.engine.operations.arrange.records import DancerCues
from archive.engine.staging.travel import effort_m
from archive.errors import ArchiveError
from archive.messages import Message, Phrase, Term
from archive.piece.blocking import Blocking, blocking_of
from archive.piece.layout import Lying, Reached
from archive.piece.partnering import check_part, groups_in, role_of
from archive.piece.pulse import beats_in, tempos_of
from archive.piece.sections import Part, Section, Step
from archive.piece.sequence import Sequence
from archive.piece.turns import counts_on_marks

OF_A_RUN = ("on", "facing", "enter", "leave", "exact", "blend")
"""The keys of a step that mean nothing on marks, where the formation sets time and place."""


@dataclass(frozen=True)
class Cues:
    dancer: str
    asked: DancerCues | None
    """None for a dancer who has no steps, or whose steps are refused."""
    refs: tuple[str, ...]
    """Of each step, then of each one's arms, and then of all the dancers of each shared one."""
    refusal: Message | None = None

    @property
    def own_refs(self) -> tuple[str, ...]:
        """Those that this dancer dances, without those of any partners."""
        steps = self.asked.steps if self.asked else ()
        of_all = sum(len(step.shared.routes) for step in steps if step.shared)
        return self.refs[: len(self.refs) - of_all]


@dataclass
class _Track:
    """One dancer's steps, while they are gathered."""

    steps: list[dict[str, Any]] = field(default_factory=list)
    refusal: Message | None = None


def is_on_marks(plan: Sequence, section: Section, dancer: str) -> bool:
    """Whether a dancer keeps to marks in a section. Otherwise their steps go where they lead."""
    part = plan.parts_in(section).get(dancer)
    if part is None or (section.counts and part.ref):
        return True
    return plan.formation_of(section, dancer) is not None


def sections_to_measure(plan: Sequence) -> list[int]:
    """Return the sections after which only the motion can tell where some marks will be."""
    found, is_unknown = [], False
    for index, (section, then) in enumerate(pairwise(plan.sections)):
        is_unknown |= not all(is_on_marks(plan, section, name) for name in plan.cast)
        is_unknown |= any(part.ensemble for part in section.parts)
        if is_unknown and then.counts:
            found.append(index)
            is_unknown = False
    return found


def cues_of(
    plan: Sequence, reached: Reached | None = None, lying: Lying | None = None
) -> list[Cues]:
    tracks = {name: _Track() for name in plan.cast}
    tempos, counted_from, passed = tempos_of(plan), 0, 0.0
    for index, blocking in enumerate(blocking_of(plan, reached, lying)):
        section = plan.sections[index]
        parts = plan.parts_in(section)
        if index and (tempos[index] != tempos[index - 1] or plan.beats):
            counted_from, passed = index, 0.0
        own: dict[str, Any] = {
            "section": index,
            "counted_from": counted_from,
            "beats_s": beats_in(plan, index),
        }
        own["tempo"] = None if tempos[index] == plan.tempo else tempos[index]
        for place, (name, track) in enumerate(tracks.items()):
            try:
                if name not in parts:
                    _check_at_rest(blocking, place)
                    continue
                if parts[name].ensemble:
                    steps = [_shared(plan, index, name, blocking, passed)]
                elif is_on_marks(plan, section, name):
                    steps = _on_marks(plan, index, name, blocking, passed)
                else:
                    steps = _as_a_run(
                        plan, index, parts[name], blocking.counts[place], passed, track
                    )
            except ArchiveError as error:
                refusal = error.message.within(Phrase("Section {section}", section=index + 1))
                track.refusal = track.refusal or refusal.about([name])
                continue
            for number, step in enumerate(steps, 1):
                place_in_part = {"number": number} if len(steps) > 1 else {}
                track.steps.append(own | place_in_part | step | _lifting(parts[name]))
        if section.counts:
            passed += section.counts
        else:
            counted_from, passed = index + 1, 0.0
    return [_cues(plan, place, track) for place, track in enumerate(tracks.values())]


def _lifting(part: Part) -> dict[str, Any]:
    return {"lifting_counts": (part.pick_up_counts, part.put_down_counts)}


def _check_at_rest(blocking: Blocking, place: int) -> None:
    if blocking.travels[place]:
        raise ArchiveError(
            "no-step-to-travel-with",
            "There is no step to reach the formation with. Give the section a part.",
        )


def _on_marks(
    plan: Sequence, index: int, name: str, blocking: Blocking, passed: float
) -> list[dict[str, Any]]:
    """Return a part's steps with their counts. The last one has the way to the next mark."""
    section, place = plan.sections[index], plan.cast.index(name)
    part, travels = plan.parts_in(section)[name], blocking.travels[place]
    wait, dances = blocking.counts[place].tolist()
    _check_keys_on_marks(part)
    steps = [step.model_dump() for step in part.as_steps]
    if part.ref:
        steps[0] |= {"on": passed + 1, "counts": section.counts, "wait": wait, "dances": dances}
    else:
        spans = counts_on_marks(part.steps, dances, tempos_of(plan)[index])
        _check_counts(spans, dances)
        for step, (after, counts) in zip(steps, spans, strict=True):
            step |= {"on": passed + wait + after + 1, "counts": counts}
    for step in steps:
        step["route"] = blocking.routes[place, :1].tolist()
    if travels:
        steps[-1]["route"] = blocking.routes[place].tolist()
        steps[-1]["farthest"] = _farthest(plan, section, part.as_steps[-1], blocking)
    later = plan.sections[index + 1 : index + 2]
    if steps[-1]["prop"] and later and name not in plan.parts_in(later[0]):
        steps[-1]["put_down"] = True
    return steps


def _shared(
    plan: Sequence, index: int, name: str, blocking: Blocking, passed: float
) -> dict[str, Any]:
    """Return the step of a dancer whose part is an ensemble."""
    section = plan.sections[index]
    part = plan.parts_in(section)[name]
    group = next(group for group in groups_in(blocking.start, section, part) if name in group)
    check_part(section, part, group)
    rows, place = blocking.start.rows(group), group.index(name)
    samples = None if any(blocking.travels[row] for row in rows) else 1
    (step,) = _on_marks(plan, index, name, blocking, passed)
    return step | {
        "ref": role_of(part, place),
        "roles": [role_of(part, each) for each in range(len(group))],
        "route": step["route"][:1],
        "farthest": 0,
        "shared": {"dancer": place, "routes": blocking.routes[rows, :samples, :2].tolist()},
    }


def _check_keys_on_marks(part: Part) -> None:
    stated = [key for step in part.steps for key in step.model_dump(exclude_defaults=True)]
    stated += [key for key in ("delay", "path") if getattr(part, key)]
    if key := next((key for key in stated if key in (*OF_A_RUN, "delay", "path")), None):
        raise ArchiveError(
            "key-in-formation",
            "Its formation sets when and where the steps are danced, so '{key}' does not apply. "
            "Clear that, or take the formation away.",
            key=Term(key),
        )


def _check_counts(spans: list[tuple[float, float]], counts: float) -> None:
    if any(own <= 0 for _, own in spans) or sum(spans[-1]) > counts + 1e-9:
        raise ArchiveError(
            "steps-overrun",
            "Its steps have more counts than the {counts:g} that there are.",
            counts=counts,
        )


def _farthest(plan: Sequence, section: Section, step: Step, blocking: Blocking) -> float:
    """Return the hardest way of all who travel with this step, up to the next half metre."""
    parts = plan.parts_in(section)
    alike = [name in parts and parts[name].as_steps[-1].ref == step.ref for name in plan.cast]
    return math.ceil(2 * max(map(effort_m, blocking.routes[alike]))) / 2


def _as_a_run(
    plan: Sequence, index: int, part: Part, counts: Array, passed: float, track: _Track
) -> list[dict[str, Any]]:
    """Return a part's steps as they go on from each other, and perhaps from the section before."""
    section, (wait, dances) = plan.sections[index], counts.tolist()
    steps = [step.model_dump() for step in part.as_steps]
    last = track.steps[-1] if track.steps else {}
    since = plan.sections[last.get("section", 0) : index]
    follows_a_run = last and not any(earlier.counts for earlier in since)
    has_its_own_start = section.counts or section.tempo or wait or part.delay or part.path
    if part.goes_on and follows_a_run and not has_its_own_start:
        return [step | {"counted_from": last["counted_from"]} for step in steps]
    steps[0]["outset"] = {"after": passed + wait, "delay": part.delay, "path": part.path}
    if section.counts:
        steps[-1]["until"] = passed + wait + dances
    return steps


def _cues(plan: Sequence, place: int, track: _Track) -> Cues:
    dancer, steps = plan.dancers[place], track.steps
    refs = [step.pop("ref") for step in steps] + [step["arms"] for step in steps if step["arms"]]
    refs += [ref for step in steps for ref in step.pop("roles", ())]
    if track.refusal or not steps:
        return Cues(dancer.name, None, tuple(refs), track.refusal)
    asked = {
        "position": dancer.position,
        "facing": dancer.facing,
        "steps": [step | {"arms": bool(step["arms"])} for step in steps],
        "tempo": plan.tempo,
        "names_sections": not plan.is_one_list,
    }
    return Cues(dancer.name, DancerCues.of(asked), tuple(refs))
