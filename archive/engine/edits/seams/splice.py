"""Joins motions end to end. Outside each seam they are untouched, or only moved rigidly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.seams.grade import Flaw
from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.transition import Transition, natural_turn, transition
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.floor import ON_FLOOR_M
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_turns import oriented_props, weighted_turns, with_turns
from archive.engine.kinematics.props import turned_track
from archive.engine.kinematics.signals import interpolate
from archive.engine.kinematics.timeline import Stretch, join_moved, stretches
from archive.engine.kinematics.vectors import FLAT, UP, Array, lerp, wrapped


@dataclass(frozen=True)
class SeamResult:
    """How one seam came out."""

    frames: slice
    pose_distance: float
    steps: int
    turn: float
    swivel: float
    """How far the dancer must turn within the seam."""
    flaw: Flaw


@dataclass(frozen=True)
class Spliced:
    motion: Motion
    time_map: list[Stretch]
    seams_made: list[SeamResult]


def splice(motions: Sequence[Motion], seams: Sequence[Seam], rough: bool = False) -> Spliced:
    """Join motions at these seams.

    `rough` leaves out the easing to least torque, which takes longest and adds no flaw.
    """
    parts: list[Motion] = []
    moves: list[tuple[Array, Array] | None] = []
    time_map: list[Stretch] = []
    seams_made: list[SeamResult] = []
    size = 0
    resume = 0
    turn = quat.IDENTITY
    shift = np.zeros(3)
    transitions = _transitions(motions, seams)
    for index, each in enumerate(transitions):
        seam = each.seam
        made = each.stepped if rough else each.made
        start = seam.leave - seam.reach
        parts += [each.a[resume:start], made.motion]
        moves += [(turn, shift) if index else None] * 2
        if start > resume:
            time_map += stretches(index, size, np.arange(float(resume), start), changed=False)
        size += start - resume
        time_map += stretches(index, size, each.frames[0])
        time_map += stretches(index + 1, size, each.frames[1])
        turned = float(quat.yaw_of(each.turn))
        swivel = wrapped(turned - natural_turn(each.a, each.b, seam))
        frames = slice(size, size + len(made.motion))
        size = frames.stop
        seams_made.append(
            SeamResult(frames, each.pose_distance, made.steps, turned, swivel, made.flaw)
        )
        turn, shift = quat.multiply(turn, each.turn), quat.rotate(turn, each.shift) + shift
        resume = seam.enter + seam.reach
    time_map += stretches(
        len(seams), size, np.arange(float(resume), len(motions[-1])), changed=False
    )
    if not seams:
        return Spliced(replace(motions[0]), time_map, seams_made)
    joined = join_moved([*parts, motions[-1][resume:]], [*moves, (turn, shift)])
    for prop in oriented_props(motions):
        first = next(motion for motion in motions if prop.name in {p.name for p in motion.props})
        joined = with_turns(joined, prop, first, _turns_through(transitions, prop))
    return Spliced(joined, time_map, seams_made)


def _turns_through(transitions: Sequence[Transition], prop: Prop) -> Array:
    """Join a prop's `weighted_turns`, so that each clip takes it over as the last one leaves it."""
    clips = {motion for each in transitions for motion in (each.a, each.b)}
    own = {motion: weighted_turns(motion, prop) for motion in clips}
    parts, resume, turn = [], 0, quat.IDENTITY
    for each in transitions:
        before = turned_track(own[each.a], turn)
        turn = quat.multiply(turn, each.turn)
        after = turned_track(own[each.b], turn)
        in_a, in_b = map(interpolate, (before, after), each.frames)
        parts += [before[resume : each.seam.leave - each.seam.reach], lerp(in_a, in_b, each.share)]
        resume = each.seam.enter + each.seam.reach
    return np.concatenate([*parts, after[resume:]])


def _transitions(motions: Sequence[Motion], seams: Sequence[Seam]) -> list[Transition]:
    """Return each seam's transition. A seam that comes again, as in a loop, is made only once."""
    joins = [*zip(motions, motions[1:], seams, strict=False)]
    made = {each: transition(*each) for each in dict.fromkeys(joins)}
    if len(seams) > 1 and not any(seam.shift for seam in seams):
        # Captured floors tilt a little. Set end to end they would make a ramp, so where they add
        # up, each clip keeps the first one's mean floor height, and the seams take the difference.
        floor = {m: find_contacts(m).floor.under(m.position("pelvis")).mean() for m in set(motions)}
        ramp = np.cumsum([made[a, b, seam].shift[1] + floor[b] - floor[a] for a, b, seam in joins])
        if np.abs(ramp).max() > ON_FLOOR_M:
            for (a, b, seam), each in made.items():
                shift = each.shift * FLAT + (floor[a] - floor[b]) * UP
                made[a, b, seam] = replace(each, shift=shift)
    return [made[each] for each in joins]
