"""Simulates how a catcher gives way to a ball's momentum, beyond the stroke that was planned."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.technique.flight import Flight
from archive.engine.edits.technique.palms import chest_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop
from archive.engine.kinematics.props import ON_STAGE
from archive.engine.kinematics.signals import rate
from archive.engine.kinematics.vectors import FLAT, Array, length
from archive.engine.physics.simulation.forces import Force, pulse
from archive.engine.physics.simulation.response import respond
from archive.engine.physics.typical import typical_body

BEFORE_S = 0.5  # of the motion, for the simulation's filters
MOST_M, MOST_LEAN = 0.22, 0.35  # a catcher braces, and gives no further than this


@dataclass(frozen=True)
class Give:
    """How far each is moved from the plan, (frames, 3) on the stage."""

    ball: Array
    hips: Array
    lean: Array
    """The chest's turn, as a rotation vector."""


def give_of(
    planned: Motion, ball: PropTrack, flight: Flight, stop_s: float, share: Array, body_kg: float
) -> Give:
    """Simulate the ball's momentum on the hands, over the `stop_s` in which they stop it.

    `share` (frames,) fades the result out.
    """
    dt, arrival = planned.frame_time, flight.arrival
    part = slice(max(arrival - planned.frames_in(BEFORE_S), 0), int(np.flatnonzero(share)[-1]) + 1)
    hands = {role: own[arrival] for role, own in ball.holders.items() if role != ON_STAGE}
    hands = {role: own for role, own in hands.items() if own > 0}
    # The simulation keeps hands in the dance while a prop comes to them, so it is held throughout.
    before = planned[part]
    holders = {role: np.full(len(before), own) for role, own in hands.items()}
    before = with_prop(
        before, PropTrack(ball.prop, ball.centres[part], ball.rotations[part], holders)
    )
    travel = rate(planned.position("pelvis"), dt)[arrival] * FLAT
    momentum = ball.prop.mass_kg * (flight.velocity_at(arrival) - travel)
    newtons = pulse(momentum, max(planned.frames_in(stop_s), 1), dt)
    forces = [
        Force(planned.skeleton[role], arrival - part.start, newtons * own)
        for role, own in hands.items()
    ]
    body = replace(typical_body(planned.skeleton), mass_kg=body_kg)
    after = respond(before, body, forces).motion

    def faded(change: Array, most: float) -> Array:
        whole = np.zeros((len(planned), 3))
        whole[part] = change / np.hypot(1, length(change).max() / most)
        return whole * share[:, None]

    turn = quat.multiply(chest_of(after), quat.inverse(chest_of(before)))
    return Give(
        faded(track_of(after, ball.prop).centres - ball.centres[part], MOST_M),
        faded(after.position("pelvis") - before.position("pelvis"), MOST_M),
        faded(quat.to_vector(turn), MOST_LEAN),
    )
