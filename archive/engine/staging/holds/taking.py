"""Takes the arms into their holds and out of them, once the dancers are within reach."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease_softly
from archive.engine.kinematics.vectors import Array
from archive.engine.staging.holds import arms
from archive.engine.staging.holds.body import ArmPose, Body
from archive.engine.staging.holds.clearing import cleared
from archive.engine.staging.holds.elbows import arm_in_arm
from archive.engine.staging.holds.hands import hand_in_hand
from archive.engine.staging.holds.links import PALM_TRACK, TRACK, Arm, Link
from archive.engine.staging.holds.on_body import hand_on_body
from archive.engine.staging.holds.spacing import Side, Stance

CLOSED = {"hands": 1.0, "elbows": 0.9, "shoulders": 0.35, "waist": 0.25}
"""How far the fingers close."""
# Where a wrist passes on its way into a hold, as out, up and forward in lengths of the arm.
Way = tuple[float, float, float]
FROM_THE_FRONT: Way = (0.3, -0.7, 0.35)
ABREAST: dict[str, tuple[Way, Way]] = {
    "elbows": ((0.15, -0.8, -0.35), (-0.1, -0.5, 0.55)),
    "shoulders": ((0.25, -0.3, -0.8), (0.2, -0.75, -0.5)),
    "waist": ((0.15, -0.5, -0.8), (0.1, -0.85, -0.35)),
}
"""For the arm that lies over the other, and for that one. So each keeps to its own side."""
AT_ONCE, FIRST, SECOND = (0, 1), (0, 0.75), (0.25, 1)  # two arms that cross take turns


def with_arms_joined(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Motion]:
    """Return each dancer's motion with its arms in the links, which are in order of time."""
    times, in_order = bodies[0].motion.times, [*links]
    rotations = [np.array(body.motion.rotations) for body in bodies]
    for number, (link, stance) in enumerate(links.items()):
        frames = link.frames(bodies[0].motion)
        shares = {}
        own = {arm: Body(bodies[arm.dancer].motion[frames]) for arm in link.arms}
        motions = {arm: body.motion for arm, body in own.items()}
        for arm, pose in _poses(link, stance, own, link.raised(times[frames])).items():
            way, part = _way_in(link, stance, arm)
            shares[arm] = _share(link, arm, part, in_order[number + 1 :], times[frames])
            body, joints = own[arm], arms.joints_of(own[arm].motion.skeleton, arm)
            via = arms.posed(body, arm, arms.on_its_way(body, arm, way), 0.1)
            held = arms.posed(body, arm, pose, CLOSED[link.by])
            taken = arms.taken(rotations[arm.dancer][frames, joints], via, held, shares[arm])
            motions[arm] = arms.with_rotations(body.motion, arm, taken)
        others = {
            arm: replace(bodies[arm.dancer].motion[frames], rotations=rotations[arm.dancer][frames])
            for arm in _arms_in_the_way(link, in_order[:number], in_order[number + 1 :])
        }
        for arm, motion in cleared(link, motions, shares, others).items():
            joints = arms.joints_of(motion.skeleton, arm)
            rotations[arm.dancer][frames, joints] = motion.rotations[:, joints]
    return [
        replace(
            body.motion,
            rotations=rotations[dancer],
            tracks={**body.motion.tracks, **_tracks(dancer, in_order, times)},
        )
        for dancer, body in enumerate(bodies)
    ]


def _poses(
    link: Link, stance: Stance, own: Mapping[Arm, Body], raised: Array
) -> dict[Arm, ArmPose]:
    if link.is_on_body:
        return {
            arm: hand_on_body(link, arm, own[arm], own[link.other(arm)], stance, raised)
            for arm in link.holding
        }
    pose = hand_in_hand if link.by == "hands" else arm_in_arm
    return pose((own[link.arms[0]], own[link.arms[1]]), link.arms, raised)


def _way_in(link: Link, stance: Stance, arm: Arm) -> tuple[Way, tuple[float, float]]:
    """Return where an arm passes on its way into a hold, and in which part of the time."""
    is_abreast = stance == "beside" and link.arms[0].side != link.arms[1].side
    if link.by != "elbows" and not (link.is_on_body and is_abreast):
        return FROM_THE_FRONT, AT_ONCE
    is_over = link.is_over(arm)
    way = ABREAST[link.by][0 if is_over else 1]
    if link.by == "waist":  # each of these arms would be in the other's way, if it waited
        return way, AT_ONCE
    return way, FIRST if is_over == (link.by == "shoulders") else SECOND


def _share(
    link: Link, arm: Arm, part: tuple[float, float], later: Sequence[Link], times: Array
) -> Array:
    """Return how far an arm is in a link's pose. One that goes on into another hold keeps this
    pose underneath that, and so does not pass through the dance."""
    start, stop = part
    taking, keeping = (ease_softly((each - start) / (stop - start)) for each in link.phases(times))
    goes_on = any(arm in each.holding and each.closed_s <= link.to_s for each in later)
    return taking if goes_on else taking * keeping


def _arms_in_the_way(link: Link, earlier: Sequence[Link], later: Sequence[Link]) -> list[Arm]:
    """Return the other arms of a close hold's dancers, and any that lie on them.

    An arm that is yet to be put into its own hold is left out, and makes way then.
    """
    if link.by == "hands":
        return []

    def meanwhile(links: Sequence[Link]) -> list[Link]:
        return [
            each for each in links if each.opens_s > link.closed_s and each.closed_s < link.opens_s
        ]

    unposed = {*link.holding, *(arm for each in meanwhile(later) for arm in each.holding)}
    own = [Arm(arm.dancer, side) for arm in link.holding for side in get_args(Side)]
    lying = [
        arm
        for each in meanwhile(earlier)
        for arm in each.holding
        if each.is_on_body and each.other(arm).dancer in link.dancers
    ]
    return [arm for arm in dict.fromkeys([*own, *lying]) if arm not in unposed]


def _tracks(dancer: int, links: Sequence[Link], times: Array) -> dict[str, Array]:
    tracks: dict[str, Array] = {}
    for link in links:
        for side in (arm.side for arm in link.holding if arm.dancer == dancer):
            for track in (TRACK, PALM_TRACK) if link.is_on_body else (TRACK,):
                name = track.format(side=side)
                tracks[name] = np.maximum(tracks.get(name, 0), link.grip(times)[:, None])
    return tracks
