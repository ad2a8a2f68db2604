"""Spins a ball on one raised hand."""

import numpy as np

from archive.engine.edits.technique.entering import entry_for, in_one_hand
from archive.engine.edits.technique.holding import (
    cleared,
    drawn_in,
    heaviness,
    round_the_chest,
)
from archive.engine.edits.technique.palms import OUTWARDS, arm_length
from archive.engine.edits.technique.rolling import turned
from archive.engine.edits.technique.serving import served
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack
from archive.engine.kinematics.vectors import FORWARD, UP
from archive.engine.physics.typical import TYPICAL

FLICK_S = 0.25  # in which the spin is started, and stopped
LEAST_SPIN_S = 0.3


def spinning(
    motion: Motion,
    prop: Prop,
    first: int,
    last: int,
    side: str,
    turns_a_second: float,
    body_kg: float = TYPICAL.mass_kg,
) -> Motion:
    """Raise a gripped ball on one palm, spin it about the vertical, and take it back."""
    entry = entry_for(motion, prop, first, last, (side,), LEAST_SPIN_S, body_kg)
    grip, within, raised = entry.grip, entry.within, entry.eased(0, 1)
    heavy, arm, radius = heaviness(prop, body_kg), arm_length(motion, side), prop.radius_m

    # It is beside the face and not before it. A heavy one is nearer in, over the elbow.
    place = OUTWARDS[side] * (radius + (0.5 - 0.2 * heavy) * arm)
    place += UP * (radius + (0.3 - 0.3 * heavy) * arm) + FORWARD * (0.6 - 0.3 * heavy) * arm
    places = round_the_chest(grip.places, place, raised)
    centres = cleared(motion, grip.axes.to_stage(places), radius, within)
    centres += drawn_in(motion, prop, centres, body_kg) * raised[:, None]

    hands = in_one_hand(entry, side, centres, -UP)
    flicked = entry.eased(0.5, FLICK_S / entry.seconds)
    spin = 2 * np.pi * turns_a_second * UP
    ball = PropTrack(
        prop,
        np.where(within[:, None] > 0, centres, grip.ball.centres),
        turned(grip.ball.rotations, spin * motion.frame_time, flicked),
        hands.holders,
    )
    return served(hands.motion, ball, hands.palms, within, body_kg, watch=0.8 * raised)
