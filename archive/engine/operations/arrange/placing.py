"""Where each step is danced: on its mark, or going on from the last, perhaps along a path."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from archive.engine.edits import path
from archive.engine.edits.seams.choice import UNHURRIED_S, best_seam, blend_time
from archive.engine.edits.seams.search import LONGEST_BLEND_S, Seam
from archive.engine.edits.seams.transition import natural_turn
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import wrapped
from archive.engine.memo import remembered
from archive.engine.operations.arrange.danced_steps import DancedStep
from archive.engine.operations.arrange.records import ArrangeRequest
from archive.engine.operations.placing.path import TIGHTEST_RADIUS_M, curve_through
from archive.engine.staging.formations import turned
from archive.engine.staging.pacing import Pace
from archive.errors import ArchiveError
from archive.messages import Message

STRIDE_CHANGE = 0.2
SWIVEL_RAD_S = 1.2  # an unhurried turn on the spot


def seams_on_marks(danced_steps: Sequence[DancedStep], request: ArrangeRequest) -> list[Seam]:
    """They are fitted around the steps, and move neither their times nor their places."""
    seams = []
    for i, (a, b) in enumerate(pairwise(danced_steps)):
        here, there = (np.array(step.route[0]) for step in request.steps[i : i + 2])
        x, z = (turned(there[:2] - here[:2], -here[2]).round(6) + 0.0).tolist()
        seams.append(_fitted(a, b, round(wrapped(there[2] - here[2]), 6) + 0.0, (x, 0.0, z)))
    return seams


@remembered
def _fitted(a: DancedStep, b: DancedStep, turn: float, shift: tuple[float, float, float]) -> Seam:
    seam = Seam(a.leave, b.enter, 1, turn, shift)
    usual, room = (
        blend_time(a.motion, b.motion, seam),
        min(a.leave - a.enter, b.leave - b.enter) // 2,
    )
    reaches = (min(a.motion.frames_in(s), room) for s in (usual, min(1.6 * usual, UNHURRIED_S)))
    return best_seam(a.motion, b.motion, (replace(seam, reach=max(reach, 1)) for reach in reaches))


def seams_going_on(
    danced_steps: Sequence[DancedStep],
    found: Sequence[Seam],
    timings: Sequence[Pace],
    request: ArrangeRequest,
) -> tuple[list[Seam], float]:
    """The seams that were found, moved to the steps as timed, and the first step's turn."""
    seams = []
    for i, seam in enumerate(found):
        a, b = danced_steps[i : i + 2]
        reach = int(seam.reach / max(1, timings[i].speed, timings[i + 1].speed))
        seams.append(replace(seam, leave=a.leave, enter=b.enter, reach=max(1, reach)))
    motions, turns = (
        [danced.motion for danced in danced_steps],
        _turns(danced_steps, seams, request),
    )
    for i, seam in enumerate(seams):  # one in which the dancer must swivel gets the time for it
        turn = wrapped(turns[i + 1] - turns[i])
        swivel = abs(wrapped(turn - natural_turn(motions[i], motions[i + 1], seam)))
        start = seams[i - 1].enter + seams[i - 1].reach if i else 0
        stop = next((s.leave - s.reach for s in seams[i + 1 : i + 2]), len(motions[i + 1]) - 1)
        wanted = motions[i].frames_in(min(swivel / SWIVEL_RAD_S / 2, LONGEST_BLEND_S))
        room = 0 if request.steps[i + 1].blend else min(seam.leave - start, stop - seam.enter)
        seams[i] = replace(seam, turn=turn, reach=max(seam.reach, min(wanted, room)))
    return seams, turns[0]


def _turns(
    danced_steps: Sequence[DancedStep], seams: Sequence[Seam], request: ArrangeRequest
) -> list[float]:
    """How far each step is turned from the way that it was captured."""
    base, turns = (
        math.radians(request.facing) - float(danced_steps[0].motion.facing[0]),
        list[float](),
    )
    for i, danced in enumerate(danced_steps):
        facing = request.steps[i].facing
        if isinstance(facing, int | float):
            turns.append(math.radians(facing) - float(danced.motion.facing[danced.enter]))
        elif facing or not i:
            # Mirroring keeps the start's facing, so this holds for a mirrored step too.
            turns.append(base)
        else:
            turns.append(
                turns[-1] + natural_turn(danced_steps[i - 1].motion, danced.motion, seams[i - 1])
            )
    return turns


def on_path(motion: Motion, asked: ArrangeRequest, warnings: list[Message]) -> Motion:
    """The path keeps its drawn size. The dancer gets as far along it as the steps go."""
    curve = curve_through([asked.position, *asked.path])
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
                "The steps travel {length:.1f} m, and the path is {curve_length:.1f} m long.",
                length=route.curve.length,
                curve_length=curve.length,
            )
        )
        curve = curve.up_to(route.curve.length)
    return path.lay_on(motion, route, curve).motion
