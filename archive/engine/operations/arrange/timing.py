"""When each section and each step starts, and how fast the step goes.

A counted step is timed by itself alone. A section with no counts waits for the whole cast.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from archive.engine import limits
from archive.engine.kinematics.motion import Motion
from archive.engine.memo import remembered
from archive.engine.operations.arrange.clock import Clock, pauses_of
from archive.engine.operations.arrange.records import ArrangedStep, DancerCues
from archive.engine.operations.arrange.shapes import asked_frames
from archive.engine.operations.arrange.windows import CutSteps
from archive.engine.staging.filling import SLOWEST
from archive.engine.staging.pacing import Pace
from archive.errors import ArchiveError

IMPOSSIBLE_SPEED = 5
SEAM_S = 1.8  # a standstill lasts this much longer, for the seam's sake
ROUNDING = 2  # frames; so short a hold is none
LATE_COUNTS = 0.05  # a section that ends so little after a count has not missed it


class Slot(NamedTuple):
    """A step's time in frames, from the start of the section that it is counted from."""

    start: float
    whole: float
    """With its pauses."""
    hold: float
    dance: float

    @property
    def stop(self) -> float:
        return self.start + self.whole + self.hold


class Schedule(NamedTuple):
    """One dancer's steps in time."""

    cues: DancerCues
    frame_time: float
    slots: tuple[Slot, ...]


def _count_one(step: ArrangedStep, clock: Clock) -> float:
    """Return the frame from which `on` counts, for a step that starts a run and for its others."""
    if step.outset is None:
        return 0.0
    return clock.lasts(step.outset.after) + clock.lasts(step.outset.delay)


@remembered
def scheduled(cut: CutSteps, cues: DancerCues) -> Schedule:
    frame_time, slots = cut.motions[0].frame_time, []
    for run in cues.runs:
        clock = Clock(cues.tempo_of(run.start), frame_time)
        count_one = _count_one(cues.steps[run.start], clock)
        now = count_one + clock.up_to(cues.steps[run.start].on)
        for index in run:
            next_count = cues.steps[index + 1].on if index + 1 in run else None
            with cues.at_step(index):
                slot = _slot(cut, cues, index, clock, now, count_one, next_count)
            slots.append(slot)
            now += slot.whole + slot.hold
    return Schedule(cues, frame_time, tuple(slots))


def _slot(
    cut: CutSteps,
    cues: DancerCues,
    index: int,
    clock: Clock,
    now: float,
    count_one: float,
    next_count: float | None,
) -> Slot:
    """Time one step from `now`. If what follows has its count, stretch the step or hold it."""
    step, window = cues.steps[index], cut.windows[index]
    pauses = sum(pauses_of(cues, index, cut.motions[index]))
    own, hold = window.leave - window.enter, clock.lasts(step.hold)
    whole = clock.lasts(step.counts) or own + pauses
    if next_count or step.until:
        due = count_one + clock.up_to(next_count) if next_count else clock.lasts(step.until)
        room = due - now - hold
        least = whole - 0.5 if step.counts else own / IMPOSSIBLE_SPEED + pauses
        if room < least and next_count:
            raise ArchiveError(
                "step-overruns",
                "It lasts until count {lasts:.1f}, so the next cannot start on {end:g}.",
                lasts=1 + (now + whole + hold - count_one) / clock.lasts(1),
                end=next_count,
            )
        if room < least:
            raise ArchiveError(
                "step-overruns",
                "It lasts beyond the end of its section. Give the section {lacking} more counts.",
                lacking=math.ceil((whole - room) / clock.lasts(1)),
            )
        if step.counts or hold or (whole < SLOWEST * room and step.fill != "speed"):
            whole, hold = min(whole, room), hold + max(room - whole, 0)
        else:
            whole = room
    dance = own / window.speed if window.speed else whole - pauses
    if own > IMPOSSIBLE_SPEED * dance or (dance and not own):
        raise ArchiveError(
            "step-does-not-fit",
            "Its {own:.1f} s do not fit into {dance:.1f} s.",
            own=own * clock.frame_time,
            dance=max(dance, 0) * clock.frame_time,
        )
    return Slot(now, whole, hold, dance)


def section_starts(
    sections: Sequence[float | None], tempos: Sequence[float | None], cast: Sequence[Schedule]
) -> tuple[float, ...]:
    """Return the second at which each section starts, and then that at which the last one ends."""
    starts, on_a_count_s = [0.0], 0.0
    timed = [
        (step, slot, own.frame_time)
        for own in cast
        for step, slot in zip(own.cues.steps, own.slots, strict=True)
    ]
    for index, counts in enumerate(sections):
        tempo = tempos[index] if tempos else cast[0].cues.tempo
        if tempos and index and tempo != tempos[index - 1]:
            on_a_count_s = starts[-1]
        if counts:
            starts.append(starts[-1] + Clock(tempo, 1).lasts(counts))
            continue
        later = [each for each in timed if each[0].section == index + 1]
        if later and all(step.goes_on for step, _, _ in later):  # nobody waits for anyone
            first = min(starts[step.counted_from] + slot.start * dt for step, slot, dt in later)
            starts.append(max(first, starts[-1]))
            continue
        so_far = (each for each in timed if each[0].section <= index)
        stops = [starts[step.counted_from] + slot.stop * dt for step, slot, dt in so_far]
        end = max([starts[-1], *stops])
        if tempo and index + 1 < len(sections):
            passed = math.ceil((end - on_a_count_s) * tempo / 60 - LATE_COUNTS)
            end = max(on_a_count_s + passed * 60 / tempo, starts[-1])
        starts.append(end)
    return tuple(starts)


def paces_of(
    cut: CutSteps, schedule: Schedule, starts: Sequence[float], until_s: float
) -> tuple[tuple[Pace, ...], tuple[tuple[int, int], ...]]:
    """Return each step's pace, and the frames for which it is the step that is being danced.

    The dancer holds each step until the next one starts, and the last one at least until `until_s`.
    """
    cues, dt = schedule.cues, schedule.frame_time
    spare = cut.motions[0].frames_in(SEAM_S)
    slots = [
        slot._replace(start=starts[step.counted_from] / dt + slot.start)
        for step, slot in zip(cues.steps, schedule.slots, strict=True)
    ]
    end = max(slots[-1].start + (slots[-1].whole + slots[-1].hold), until_s / dt)
    limits.check_motion_size(end, cut.motions[0].skeleton.joint_count)
    edges = [0, *(round(slot.start) for slot in slots[1:]), round(end)]
    paces, spans = [], []
    for index, (step, slot, window) in enumerate(zip(cues.steps, slots, cut.windows, strict=True)):
        first, last = edges[index : index + 2]
        is_first, is_last = index == 0, index + 1 == len(slots)
        pause = pauses_of(cues, index, cut.motions[index])[0]
        wait = round(slot.start) - first + round(Clock(cues.tempo_of(index), dt).lasts(step.wait))
        wait += pause + (window.fit.late if window.fit else 0)
        danced = min(round(slot.dance), last - first - wait)
        held = last - first - wait - danced
        starts_still = wait or (window.enter and is_first)
        ends_still = held > ROUNDING or (window.speed and is_last)
        own = window.leave - window.enter
        pace = Pace(
            enter=window.enter,
            leave=window.leave,
            speed=own / slot.dance if own else 1,
            wait=wait,
            dance=danced,
            hold=held,
            before=(0 if is_first else spare) if starts_still else None,
            after=(0 if is_last else spare) if ends_still else None,
            keys=tuple(key for key in window.fit.keys if key[0] < danced) if window.fit else (),
            swings=window.fit.swings if window.fit and len(step.route) > 1 else (),
        )
        paces.append(pace)
        if step.route:
            spans.append((round(slot.start), min(last, round(slot.stop))))
        else:  # a rest through later sections is not this step's
            later = starts[step.section + 1 : step.section + 2]
            if later and (is_last or not cues.steps[index + 1].goes_on):
                last = min(last, round(max(slot.stop, later[0] / dt)))
            spans.append((first + wait, last))
    return tuple(paces), tuple(spans)


def planned_seconds(
    sections: Sequence[float | None], tempos: Sequence[float | None], schedules: Sequence[Schedule]
) -> list[float]:
    """Return how long each dancer will dance."""
    if not schedules:
        return []
    starts = section_starts(sections, tempos, schedules)
    stops = (
        starts[own.cues.steps[-1].counted_from] + own.slots[-1].stop * own.frame_time
        for own in schedules
    )
    return [max(stop, last_counted_end(sections, starts)) for stop in stops]


def last_counted_end(sections: Sequence[float | None], starts: Sequence[float]) -> float:
    """Return the second until which everyone stays. After that, each ends with their own steps."""
    return max((starts[index + 1] for index, counts in enumerate(sections) if counts), default=0)


def at_whole_length(clips: Sequence[Motion], cues: DancerCues) -> Schedule:
    """Time the steps with none of them made. Seams may yet cut short those with no counts."""
    frame_time, slots = clips[0].frame_time, list[Slot]()
    for run in cues.runs:
        clock = Clock(cues.tempo_of(run.start), frame_time)
        count_one = now = _count_one(cues.steps[run.start], clock)
        for index in run:
            step = cues.steps[index]
            start = count_one + clock.up_to(step.on) if step.on else now
            whole = clock.lasts(step.counts) or asked_frames(clips[index], step)
            if step.until:
                whole = clock.lasts(step.until) - start
            slots.append(Slot(start, whole, clock.lasts(step.hold), whole))
            now = slots[-1].stop
    return Schedule(cues, frame_time, tuple(slots))
