"""What a counted step asks of its movement, and whether that would arrive on its mark."""

import math

import numpy as np

from archive.engine import limits
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.memo import remembered
from archive.engine.operations.arrange.clock import Clock, pauses_of
from archive.engine.operations.arrange.records import ArrangedStep, DancerCues, Mark
from archive.engine.operations.arrange.shapes import asked_shape, unmirrored
from archive.engine.staging.beat import Grid
from archive.engine.staging.filling import FillRequest, journey
from archive.engine.staging.gait import gait_of
from archive.engine.staging.travel import TooFarError, arrives, stride_limits
from archive.errors import ArchiveError

SHORTEST_DANCE_S = 0.3
MORE_COUNTS = (1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192)  # tried in turn for a long way


def asked_of(clip: Motion, cues: DancerCues, index: int) -> FillRequest:
    """Return what a counted step asks of its movement."""
    step, clock = cues.steps[index], Clock(cues.tempo_of(index), clip.frame_time)
    counts, pauses = step.dances or step.counts or 0, pauses_of(cues, index, clip)
    frames = round(clock.lasts(counts)) - sum(pauses)
    limits.check_motion_size(frames, clip.skeleton.joint_count)
    if frames < clip.frames_in(SHORTEST_DANCE_S):
        raise ArchiveError(
            "no-time-to-dance",
            "Its counts leave no time to dance in. Give it {lacking} more.",
            lacking=math.ceil((clip.frames_in(1) - frames) / clock.lasts(1)),
        )
    side = None if step.first_foot is None else SIDES.index(step.first_foot)
    at_one_tempo = step.model_copy(update={"beats_s": ()})
    return FillRequest(
        Grid(_counts_from(step, clock, pauses[0]), frames),
        step.fill,
        keeps=(bool(step.from_), bool(step.to)),
        step_counts=step.step_counts,
        first_side=1 - side if side is not None and step.mirror else side,
        metres=step.farthest if len(step.route) > 1 else None,
        steady=Grid(_counts_from(at_one_tempo, clock, pauses[0]), frames) if step.beats_s else None,
    )


def _counts_from(step: ArrangedStep, clock: Clock, pause: int) -> tuple[float, ...]:
    """Return the frames of a step's counts, from where its dance may start.

    The first is the count on which it starts, or the next if it starts between two. A canon by
    half a count keeps its halves.
    """
    start = (step.on or 1) - 1 + step.wait
    halves = 2 * step.wait % 1 < 1e-6 and (step.on or 1) % 1 < 1e-6
    to_count = 0 if halves else math.ceil(start - 1e-6) - start
    passed = to_count + np.arange(math.ceil(step.dances or step.counts or 0) + 2)
    frames = passed * clock.lasts(1)
    if step.beats_s:  # the dance starts at the section's mean tempo, and its counts are the music's
        in_section = np.interp(start + passed, np.arange(len(step.beats_s)), step.beats_s)
        beyond = np.maximum(start + passed - (len(step.beats_s) - 1), 0) * clock.lasts(1)
        frames = in_section / clock.frame_time + beyond - clock.lasts(start)
    return tuple((frames - pause).round(3).tolist())


def would_arrive(clip: Motion, cues: DancerCues, index: int) -> bool:
    """Whether a step's strides can cover its route in its counts. It makes no motion."""
    step, asked = cues.steps[index], asked_of(clip, cues, index)
    return _arrives(unmirrored(clip, asked_shape(clip, step)), asked, step.mirror, step.route)


@remembered
def _arrives(motion: Motion, asked: FillRequest, mirror: bool, route: tuple[Mark, ...]) -> bool:
    try:
        found = journey(motion, asked)
    except TooFarError:
        return False
    keys = np.array([(0, found.enter), *found.keys, (found.ticks, found.leave)])
    steps = []
    for side, lift, stop in found.swings:
        start, end = np.interp([lift, stop], keys[:, 1], keys[:, 0])
        steps.append((1 - side if mirror else side, float(end - start) * motion.frame_time))
    return arrives(np.array(route), steps, stride_limits(motion))


def too_far(clip: Motion, cues: DancerCues, index: int) -> ArchiveError:
    """Refuse a journey, with the fewest counts in which this step would arrive."""
    step = cues.steps[index]
    assert step.counts
    if not gait_of(unmirrored(clip, asked_shape(clip, step))):
        return ArchiveError(
            "movement-cannot-travel",
            "This movement does not step with both feet, so it cannot travel. Give it as the "
            "arms of one that does.",
        )

    def arrives_with(more: int) -> bool:
        longer = {"counts": (step.counts or 0) + more, "beats_s": ()}
        longer |= {"dances": step.dances + more} if step.dances else {}
        steps = [*cues.steps[:index], step.model_copy(update=longer), *cues.steps[index + 1 :]]
        return would_arrive(clip, cues.model_copy(update={"steps": tuple(steps)}), index)

    more = next((more for more in MORE_COUNTS if arrives_with(more)), None)
    if more is None:
        return ArchiveError("way-too-far", "The way is too far for this step.")
    fewer = MORE_COUNTS[MORE_COUNTS.index(more) - 1] if more > 1 else 0
    more = next(each for each in range(fewer + 1, more + 1) if arrives_with(each))
    return ArchiveError(
        "way-too-far",
        "The way is too far for this step in {counts:g} counts. It needs {needed:g}.",
        counts=step.counts,
        needed=step.counts + more,
    )
