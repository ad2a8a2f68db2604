"""A dancer who stands still crouches, to pick a prop up from the floor or to put it down."""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.footing import stand, track
from archive.engine.kinematics.ik import reach, turn_joint
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.props import ON_STAGE, holders, prop_positions, track_name
from archive.engine.kinematics.signals import ease, ease_softly
from archive.engine.kinematics.skeleton import ARM, SIDES
from archive.engine.kinematics.vectors import FLAT, FORWARD, LEFT, UP, lerp

CROUCH_S, TOUCH_S = 2.2, 0.15
HIPS_BACK, LOWEST_HIPS = 0.22, 0.5  # of the leg's length
PITCH = {"pelvis": np.radians(40), "spine": np.radians(22)}
BEFORE_TOES_M = 0.26  # from the pelvis of the standing dancer to the prop's surface


def crouched(motion: Motion, prop: Prop, middle: int, picks_up: bool) -> Motion:
    """The prop, which is gripped throughout, now lies on the floor before or after this frame."""
    since = (np.arange(len(motion)) - middle) * motion.frame_time
    share = ease_softly((CROUCH_S / 2 - np.abs(since)) / (CROUCH_S / 2 - TOUCH_S))
    ahead, left = quat.rotate(quat.yaw(motion.facing[middle]), np.array([FORWARD, LEFT]))
    pelvis, leg = motion.position("pelvis"), motion.skeleton.leg_length
    floor = float(find_contacts(motion).floor.under(pelvis[middle]))
    lying = (
        pelvis[middle] * FLAT
        + ahead * (BEFORE_TOES_M + prop.radius_m)
        + UP * (floor + prop.radius_m)
    )
    # A larger prop is within reach sooner, and a dancer who kneels is low already.
    drop = max(pelvis[middle, 1] - floor - LOWEST_HIPS * leg - max(prop.radius_m - 0.2, 0), 0)
    body = motion.with_pelvis(
        pelvis - np.outer(share, UP * drop + ahead * HIPS_BACK * min(2 * drop, leg))
    )
    for role, angle in PITCH.items():
        if role in motion.skeleton.roles:
            body = turn_joint(body, motion.skeleton[role], quat.about(left, angle * share))
    body = stand(body, {side: track(motion, f"{side}-foot") for side in SIDES}, 0).motion
    held, round_the_knees = prop_positions(motion, prop), np.outer(share * (1 - share), ahead * 0.5)
    for hand in holders(motion, prop).keys() - {ON_STAGE}:
        at, turns = track(motion, hand)
        body = reach(
            body,
            hand.partition("-")[0],
            ARM,
            at + lerp(held, lying, share) - held + round_the_knees,
            turns,
        )
    in_hand = ease(0.5 + since / (2 * TOUCH_S) * (1 if picks_up else -1))[:, None]
    tracks = {
        name: rows * in_hand if name.startswith(track_name(prop, "")) else rows
        for name, rows in motion.tracks.items()
    }
    stage = track_name(prop, ON_STAGE)
    tracks[stage] = tracks.get(stage, 0) + (1 - in_hand) * np.append(1, lying)
    return replace(body, tracks=tracks)


def left_lying(motion: Motion) -> Motion:
    """A prop that is on the floor where its track ends, or starts, is there all the while."""
    tracks = dict(motion.tracks)
    for prop in motion.props:
        own = holders(motion, prop)
        if ON_STAGE in own:
            weights, places = own[ON_STAGE]
            lacking = np.clip(1 - sum(weight for weight, _ in own.values()), 0, 1)
            # It stays where it was put down, until the seam before it is next picked up.
            known = np.flatnonzero(weights > 0.99)
            last = (
                known[np.maximum(np.searchsorted(known, np.arange(len(motion)), "right") - 1, 0)]
                if len(known)
                else 0
            )
            rows = lacking[:, None] * np.insert(
                np.broadcast_to(places[last], places.shape), 0, 1, axis=1
            )
            tracks[track_name(prop, ON_STAGE)] = tracks[track_name(prop, ON_STAGE)] + rows
    return replace(motion, tracks=tracks)
