"""Levels a capture's floor, and takes out foot skate and sinking."""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.contacts import FOOT_BAND_M, find_contacts
from archive.engine.kinematics.floor import Floor
from archive.engine.kinematics.footing import Footing, gripping, stand
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, envelope
from archive.engine.kinematics.skeleton import SIDES, Pose
from archive.engine.kinematics.vectors import FLAT, UP, length

SETTLE_S = 0.05
ROUNDS = 3  # the fit leans towards a level floor, so each round finds most of what is left


def level(motion: Motion) -> tuple[Motion, Floor]:
    """Turned about its own middle so that its floor is level, at height zero."""
    first = floor = find_contacts(motion).floor
    for _ in range(ROUNDS):
        middle = motion.position("pelvis").mean(0) * FLAT
        turn = quat.between(UP - floor.slope, UP)
        motion = motion.moved(turn, middle - quat.rotate(turn, middle + floor.under(middle) * UP))
        floor = find_contacts(motion).floor
    return motion, first


def plant(motion: Motion) -> Footing:
    """The stillest point of a planted foot stops moving, and its lowest is on the floor."""
    contacts, dt, feet = find_contacts(motion), motion.frame_time, {}
    for side in SIDES:
        foot = f"{side}-foot"
        own, clearance = contacts.surface.of(foot), contacts.clearance(foot)
        points, planted = contacts.points[:, own], contacts.planted[:, own]
        speeds = length(np.diff(points, axis=0) * FLAT) / dt
        weights = (planted[1:] & planted[:-1]) / (speeds + 0.02) ** 3
        down = contacts.standing_on(foot)
        positions, rotations = gripping(
            motion, side, points, down, weights, np.zeros((*speeds.shape, 3))
        )
        lift = blur(-clearance * (down & (clearance < FOOT_BAND_M)), dt, SETTLE_S / 2)
        lift += envelope(np.maximum(-clearance - lift, 0), dt, SETTLE_S)
        feet[side] = Pose(positions + np.outer(lift, UP), rotations)
    return stand(motion, feet)
