"""Takes a ball from the grip into one hand and back, while the other arm opens to the side."""

import numpy as np

from archive.engine.edits.technique.holding import Grip, shoulder_place
from archive.engine.edits.technique.palms import OUTWARDS, WRIST_M, Palm, arm_length
from archive.engine.edits.technique.serving import eased_span
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import other_side
from archive.engine.kinematics.vectors import FORWARD, UP, Array, lerp, unit

ROUND_M = 0.08  # a hand that opens goes round the chest by this much
OPEN = np.array([0.82, -0.25, 0.22])  # a free left wrist from its shoulder, in arm's lengths


def handed_over(
    motion: Motion,
    grip: Grip,
    side: str,
    centres: Array,
    way: Array,
    first: int,
    last: int,
    into_s: float,
) -> tuple[dict[str, Palm], dict[str, Array]]:
    """Return the palms, and each hand's share of the weight, for a ball that one hand takes.

    `way` is from its centre to that palm, in the chest's axes.
    """
    other, always = other_side(side), np.ones(len(motion))
    taken = eased_span(motion, first, last, 0.8 * into_s, 0.8 * into_s)
    if side in grip.ways:
        palms = {side: Palm(always, grip.axes.turned(unit(lerp(grip.ways[side], way, taken))))}
    else:
        reached = eased_span(motion, first, last, 0.6 * into_s, 0.6 * into_s)
        palms = {side: Palm(reached, grip.axes.turned(way))}
    if other not in grip.ways:
        return palms, {side: always}

    late = motion.frames_in(into_s * (0.25 if side in grip.ways else 0.45))
    opened = eased_span(motion, first + late, last - late, into_s, into_s)
    hold = grip.ball.prop.radius_m + WRIST_M
    wrist = OPEN * [OUTWARDS[other][0], 1, 1] * arm_length(motion, other)
    wrist += shoulder_place(motion, other)
    on_ball = grip.axes.to_stage(grip.places) + hold * grip.axes.turned(grip.ways[other])
    on_ball = lerp(centres + hold * grip.axes.turned(grip.ways[other]), on_ball, opened)
    hand = lerp(on_ball, grip.axes.to_stage(wrist), opened)
    hand += grip.axes.turned(FORWARD) * (4 * ROUND_M * opened * (1 - opened))[:, None]
    back_of_hand = grip.axes.turned(unit(lerp(grip.ways[other], unit(UP - FORWARD), opened)))
    palms[other] = Palm(always, back_of_hand, hand - hold * back_of_hand, slip=np.pi / 2)
    borne = grip.ball.holders[f"{other}-hand"] * (1 - np.minimum(10 * opened, 1))
    return palms, {side: 1 - borne, other: borne}
