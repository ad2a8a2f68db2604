"""Where one dancer's steps are danced.

Steps that go on from each other are joined into a run, which starts where the dancer is and may
follow a path. A step with a route is a run by itself. So every run has its place on the stage, and
the seams between runs are fitted around those places.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from archive.engine.edits import path
from archive.engine.edits.seams.choice import UNHURRIED_S, best_seam, blend_time
from archive.engine.edits.seams.search import LONGEST_BLEND_S, Seam
from archive.engine.edits.seams.splice import SeamResult, splice
from archive.engine.edits.seams.transition import natural_turn
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import composed
from archive.engine.kinematics.vectors import FLAT, UP, wrapped
from archive.engine.memo import remembered
from archive.engine.operations.arrange.danced_steps import DancedStep
from archive.engine.operations.arrange.records import DancerCues, Mark, Placement
from archive.engine.operations.placing.path import TIGHTEST_RADIUS_M, curve_through
from archive.engine.staging.formations import turned
from archive.engine.staging.lifting import left_lying
from archive.engine.staging.pacing import Pace
from archive.errors import ArchiveError
from archive.messages import Message

STRIDE_CHANGE = 0.2
SWIVEL_RAD_S = 1.2  # an unhurried turn on the spot
STAGE: Mark = (0, 0, 0)
Points = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Run:
    danced: DancedStep
    """Its time map has two inputs for each of its steps: the step's clip, and that of its arms."""
    origin: Mark
    """Where the origin of its motion is on the stage."""
    seams_made: Sequence[SeamResult] = ()
    warnings: Sequence[Message] = ()


@remembered
def joined_run(
    steps: tuple[DancedStep, ...],
    first_clip: Motion,
    seams: tuple[Seam, ...],
    placement: Placement,
    points: Points,
    rough: bool,
) -> Run:
    """Join the steps of a run, and put them on the stage and on any path."""
    spliced = splice([step.motion for step in steps], seams, rough)
    maps = [
        [replace(stretch, input=2 * index + stretch.input) for stretch in step.time_map]
        for index, step in enumerate(steps)
    ]
    enter, turn = steps[0].enter, quat.yaw(placement.turn)
    leave = len(spliced.motion) - len(steps[-1].motion) + steps[-1].leave
    start = steps[0].motion.position("pelvis")[enter]
    floor = UP * find_contacts(first_clip).floor.under(start)
    shift = np.insert(placement.position, 1, 0) - quat.rotate(turn, start) * FLAT - floor
    motion = spliced.motion.moved(turn, shift)
    danced = DancedStep(motion, composed(spliced.time_map, maps), enter, leave)
    warnings: list[Message] = []
    if points:
        try:
            on_path = _on_path(left_lying(motion), [placement.position, *points], warnings)
            danced = danced.changed_to(on_path)
        except ArchiveError as error:
            unfollowed = Message("path-not-followed", "The path is not followed.")
            warnings.append(unfollowed.followed_by(error))
    return Run(danced, STAGE, spliced.seams_made, warnings)


def end_of(run: Run) -> Mark:
    """Return where a run of steps leaves the dancer."""
    motion, frame = run.danced.motion, run.danced.leave
    x, z = (motion.position("pelvis")[frame, ::2].round(4) + 0.0).tolist()
    return x, z, round(float(wrapped(motion.facing[frame])), 4) + 0.0


def seam_between(a: Run, b: Run) -> Seam:
    """Fit a seam around two runs. It moves neither their times nor their places."""
    here, there = np.array(a.origin), np.array(b.origin)
    x, z = (turned(there[:2] - here[:2], -here[2]).round(6) + 0.0).tolist()
    return _fitted(a.danced, b.danced, round(wrapped(there[2] - here[2]), 6) + 0.0, (x, 0.0, z))


@remembered
def _fitted(a: DancedStep, b: DancedStep, turn: float, shift: tuple[float, float, float]) -> Seam:
    seam = Seam(a.leave, b.enter, 1, turn, shift)
    usual_s = blend_time(a.motion, b.motion, seam)
    room = min(a.leave - a.enter, b.leave - b.enter) // 2
    lengths_s = usual_s, min(1.6 * usual_s, UNHURRIED_S)
    reaches = (max(min(a.motion.frames_in(each), room), 1) for each in lengths_s)
    return best_seam(a.motion, b.motion, (replace(seam, reach=reach) for reach in reaches))


def seams_within(
    run: range,
    danced_steps: Sequence[DancedStep],
    found: dict[int, Seam],
    timings: Sequence[Pace],
    cues: DancerCues,
    facing: float,
) -> tuple[list[Seam], float]:
    """Move a run's seams to its steps as they are timed. Also return its first step's turn.

    The dancer starts with this `facing`, in radians.
    """
    seams = []
    for index, later in pairwise(run):
        reach = int(found[index].reach / max(1, timings[index].speed, timings[later].speed))
        leave, enter = danced_steps[index].leave, danced_steps[later].enter
        seams.append(replace(found[index], leave=leave, enter=enter, reach=max(1, reach)))
    own, asked = danced_steps[run.start : run.stop], cues.steps[run.start : run.stop]
    turns = _turns(own, seams, [step.facing for step in asked], facing)
    for i, seam in enumerate(seams):  # one in which the dancer must swivel gets the time for it
        a, b = own[i].motion, own[i + 1].motion
        turn = wrapped(turns[i + 1] - turns[i])
        swivel = abs(wrapped(turn - natural_turn(a, b, seam)))
        start = seams[i - 1].enter + seams[i - 1].reach if i else 0
        stop = next((later.leave - later.reach for later in seams[i + 1 : i + 2]), len(b) - 1)
        wanted = a.frames_in(min(swivel / SWIVEL_RAD_S / 2, LONGEST_BLEND_S))
        room = 0 if asked[i + 1].blend else min(seam.leave - start, stop - seam.enter)
        seams[i] = replace(seam, turn=turn, reach=max(seam.reach, min(wanted, room)))
    return seams, turns[0]


def _turns(
    steps: Sequence[DancedStep],
    seams: Sequence[Seam],
    facings: Sequence[str | float | None],
    at_the_start: float,
) -> list[float]:
    """Return how far each step is turned from the way that it was captured."""
    first = at_the_start - float(steps[0].motion.facing[steps[0].enter])
    turns: list[float] = []
    for i, (step, facing) in enumerate(zip(steps, facings, strict=True)):
        if isinstance(facing, int | float):
            turns.append(math.radians(facing) - float(step.motion.facing[step.enter]))
        elif facing == "captured" or i == 0:
            # Mirroring keeps the start's facing, so this holds for a mirrored step too.
            turns.append(first)
        else:
            turns.append(turns[-1] + natural_turn(steps[i - 1].motion, step.motion, seams[i - 1]))
    return turns


def _on_path(
    motion: Motion, points: Sequence[tuple[float, float]], warnings: list[Message]
) -> Motion:
    """Lay a motion on a path at its drawn size. The dancer gets as far along it as the steps go."""
    curve = curve_through(points)
    route = path.find_route(motion, path.usual_level(motion))
    if curve.tightest_radius() < TIGHTEST_RADIUS_M / 3:
        raise ArchiveError(
            "path-too-tight",
            "It turns so tightly that the dancer would whirl round. Draw it rounder.",
        )
    if abs(curve.length / route.curve.length - 1) > STRIDE_CHANGE:
        warnings.append(
            Message(
                "path-length-differs",
                "The steps travel {travel_m:.1f} m, and the path is {path_m:.1f} m long.",
                travel_m=route.curve.length,
                path_m=curve.length,
            )
        )
        curve = curve.up_to(route.curve.length)
    return path.lay_on(motion, route, curve).motion
