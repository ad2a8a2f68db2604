"""Makes a body serve a ball that rolls on it.

Such a ball goes where the body goes, so it is planned anew on the body that has taken its load.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.technique.elbows import with_clear_arm
from archive.engine.edits.technique.holding import heaviness
from archive.engine.edits.technique.knees import with_knees
from archive.engine.edits.technique.palms import Palm, chest_of, with_palm
from archive.engine.edits.technique.roll_timing import Timing
from archive.engine.edits.technique.rolling import turned
from archive.engine.edits.technique.serving import served
from archive.engine.edits.technique.stance import Demands, in_stance, stance_for
from archive.engine.edits.technique.touching import Capsule, borne_by, touch_of, turns_on
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import turn_joint
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import PropTrack, with_prop
from archive.engine.kinematics.props import ON_STAGE
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FORWARD, LEFT, Array, lerp

SIGNS = {"left": 1.0, "right": -1.0}
HEAVY_CROUCH = 0.03  # of the leg's length: a heavy ball is worked from bent knees
HOLDERS_S = 0.06  # its weight goes from one part of the body to the next over about this time


@dataclass(frozen=True)
class Plan:
    """A ball on one pose of the body, with the hands that go with it."""

    centres: Array
    capsules: list[Capsule]
    """What it rolls on."""
    palms: Mapping[str, Palm]
    """Each with its `centres`."""
    needs: Mapping[str, Palm]
    """The least that will do for the hands, for which the trunk must lean."""
    in_hand: Mapping[str, Array]
    """(frames,) by side: the share of its weight. The capsules bear the rest."""


def leaning(motion: Motion, bow: Array, aside: Array, crouch: Array, within: Array) -> Motion:
    """Bow forwards, lean to the left and sink, with the hips where they keep the balance."""
    preferred = np.zeros((len(motion), 6))
    preferred[:, 1] = -crouch
    turn = np.outer(bow, LEFT) - np.outer(aside, FORWARD)
    preferred[:, 3:] = quat.rotate(quat.yaw(motion.facing), turn)
    nothing = np.zeros((len(motion), 3))
    stance = stance_for(motion, Demands(nothing, 0, nothing[:, 0], {}, nothing, preferred, within))
    stance[:, 3:] = preferred[:, 3:]
    return in_stance(motion, stance)


def head_turned(motion: Motion, bow: Array, aside: Array) -> Motion:
    """Bow the head forwards, and tilt it to the left."""
    roles = motion.skeleton.roles
    joint = roles.get("neck", roles.get("head"))
    if joint is None or joint in motion.skeleton.end_sites:
        return motion
    turn = quat.rotate(chest_of(motion), np.outer(bow, LEFT) - np.outer(aside, FORWARD))
    return turn_joint(motion, joint, quat.from_vector(turn))


def carried(before: Motion, after: Motion, points: Array) -> Array:
    """Return where points (frames, 3) are once they have moved with the chest."""
    old, new = (
        np.mean([body.position(f"{side}-shoulder") for side in SIDES], axis=0)
        for body in (before, after)
    )
    turn = quat.multiply(chest_of(after), quat.inverse(chest_of(before)))
    return np.asarray(new + quat.rotate(turn, points - old))


def with_palms(body: Motion, palms: Mapping[str, Palm], radius: float) -> Motion:
    for side, palm in palms.items():
        assert palm.centres is not None
        body = with_palm(body, side, palm, palm.centres, radius)
    return body


def served_on_body(
    posed: Motion,
    held: PropTrack,
    timing: Timing,
    plan_on: Callable[[Motion], Plan],
    watch: Array,
    body_kg: float,
    knees_together: bool = False,
) -> Motion:
    """Roll a ball on a body that is `posed` for it but for the arms, which still hold it."""
    radius, away = held.prop.radius_m, timing.away(posed)
    shoulders = [posed.skeleton[f"{side}-shoulder"] for side in SIDES]
    arms = np.asarray(posed.skeleton.carries[shoulders].any(0))

    crouch = HEAVY_CROUCH * heaviness(held.prop, body_kg) * posed.skeleton.leg_length * away

    def laden(plan: Plan, centres: Array) -> Motion:
        ball = replace(held, centres=centres, holders={"pelvis": np.ones(len(posed))})
        needs = {side: replace(palm, centres=centres) for side, palm in plan.needs.items()}
        body = served(posed, ball, needs, away, body_kg, watch, crouch)
        body = replace(body, rotations=np.where(arms[:, None], posed.rotations, body.rotations))
        return gathered(body)

    def gathered(body: Motion) -> Motion:
        return with_knees(body, away, together=True) if knees_together else body

    first = plan_on(gathered(posed))
    second = plan_on(laden(first, first.centres))
    # Hips that go back to offset the ball take it with them, so they need go only this share.
    share = body_kg / (body_kg + held.prop.mass_kg)
    body = laden(second, lerp(first.centres, second.centres, share))
    plan = plan_on(body)
    for side, palm in plan.palms.items():
        body = with_clear_arm(body, side, palm, plan.centres, radius)

    rolling = timing.rolling(posed)
    turns = turns_on(body, plan.capsules, plan.centres, radius)
    rotations = turned(held.rotations, turns, rolling)
    holders = _holders(held, plan, away, rolling, posed.frame_time)
    return with_prop(body, PropTrack(held.prop, plan.centres, rotations, holders))


def _holders(
    held: PropTrack, plan: Plan, away: Array, rolling: Array, frame_time: float
) -> dict[str, Array]:
    shares = {role: own * (1 - away) for role, own in held.holders.items() if role != ON_STAGE}
    in_hands = np.maximum(sum(plan.in_hand.values()), 1e-9)
    on_body = (1 - in_hands) * rolling
    for side, own in plan.in_hand.items():
        hand = f"{side}-hand"
        shares[hand] = shares.get(hand, 0) + away * (1 - on_body) * own / in_hands
    touch = touch_of(plan.capsules, plan.centres, held.prop.radius_m)
    for role, own in borne_by(plan.capsules, touch).items():
        if own.max() > 0.01:
            part = away * on_body * blur(own, frame_time, HOLDERS_S)
            shares[role] = shares.get(role, 0) + part
    total = np.maximum(sum(shares.values()), 1e-9)
    return {role: np.where(away > 0, own / total, own) for role, own in shares.items()}
