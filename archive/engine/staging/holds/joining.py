"""Joins dancers who have each been danced alone: by their marks, their trunks and their arms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import FLAT, Array, length
from archive.engine.staging.holds import arms, marks, trunks
from archive.engine.staging.holds.body import ArmPose, Body
from archive.engine.staging.holds.clearing import cleared
from archive.engine.staging.holds.elbows import arm_in_arm
from archive.engine.staging.holds.hands import hand_in_hand
from archive.engine.staging.holds.links import PALM_TRACK, TRACK, Arm, Link, stance_of
from archive.engine.staging.holds.on_body import hand_on_body
from archive.engine.staging.holds.reach import tethers_of
from archive.engine.staging.holds.spacing import Stance

# Steps that must be moved or turned further than this are no longer the ones that were asked for.
FARTHEST_M, WIDEST_TURN = 0.9, np.radians(60)
UNNOTICED = 0.002  # metres or radians
TORN_M = 0.05  # two arms that fall short by more have no hold
CLOSED = {"hands": 1.0, "elbows": 0.9, "shoulders": 0.35, "waist": 0.25}
"""How far the fingers close."""
# Where a wrist passes on its way into a hold, as out, up and forward in lengths of the arm.
FROM_THE_FRONT, FROM_BEHIND, FROM_BELOW = (0.3, -0.7, 0.35), (0.2, -0.65, -0.6), (0.1, -0.85, 0.1)


class Tear(NamedTuple):
    """The first moment at which a link cannot be kept."""

    link: Link
    cause: Literal["far", "near", "turned"]
    at_s: float


class Joined(NamedTuple):
    motions: Sequence[Motion]
    moved: Sequence[bool]
    """Whether each dancer's footprints were moved."""
    tears: Sequence[Tear]
    """If there are any, the motions are those that were given."""


def joined(motions: Sequence[Motion], links: Sequence[Link]) -> Joined:
    """Join dancers whose motions have the same frames. The links are in order of time."""
    stances = {
        link: stance_of(link, *(motions[a.dancer][link.frames(motions[0])] for a in link.arms))
        for link in links
    }
    times = motions[0].times
    holding: list[dict[str, Array]] = [{} for _ in motions]
    for link in links:
        for dancer, side in link.holding:
            holding[dancer][side] = np.minimum(holding[dancer].get(side, 0) + link.grip(times), 1)
    bodies = [
        Body(trunks.with_shoulders_settled(*own)) for own in zip(motions, holding, strict=True)
    ]
    bodies = trunks.turned_to_each_other(stances, bodies)
    detours = marks.detours(stances, bodies)
    if tears := _beyond_a_detour(stances, bodies, detours):
        return Joined(motions, [False] * len(motions), tears)
    moved = [max(np.abs(each).max() for each in detour) > UNNOTICED for detour in detours]
    for dancer in np.flatnonzero(moved):
        grips = [link.grip(times) for link in links if dancer in link.dancers]
        motion = marks.stepped_aside(bodies[dancer].motion, detours[dancer], np.max(grips, axis=0))
        bodies[dancer] = Body(motion)
    bodies = trunks.leaning(stances, bodies)
    if tears := _out_of_reach(stances, bodies):
        return Joined(motions, [False] * len(motions), tears)
    return Joined(_with_arms_joined(stances, bodies), moved, [])


def _beyond_a_detour(
    links: Mapping[Link, Stance], bodies: Sequence[Body], detours: Sequence[marks.Detour]
) -> list[Tear]:
    """Find the links for which a dancer would have to leave their own steps."""
    shifts, turned, strayed = np.array([detour.shift for detour in detours]), [], []
    for link, stance in links.items():
        frames = link.frames(bodies[0].motion)
        times = bodies[0].motion.times[frames]
        turns = [marks.turn_lacking(link, stance, arm, bodies, shifts) for arm in link.holding]
        if (too_wide := np.abs(turns).max(0) > WIDEST_TURN).any():
            turned.append(Tear(link, "turned", float(times[too_wide.argmax()])))
        first, second = link.dancers
        change = (shifts[second] - shifts[first])[frames]
        if (too_far := (length(change) > FARTHEST_M) & (link.grip(times) > 0.5)).any():
            frame = int(too_far.argmax())
            gap = (bodies[second].middle("hip") - bodies[first].middle("hip"))[frames][frame] * FLAT
            is_far = length(gap) > 1.1 * length(gap + change[frame])
            strayed.append(Tear(link, "far" if is_far else "near", float(times[frame])))
    return strayed or turned


def _out_of_reach(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Tear]:
    tears = []
    for link, stance in links.items():
        tethers = tethers_of(link, stance, bodies, spare_m=-TORN_M)
        torn = np.any([(length(t.gap) > t.most) & (t.grip > 0.99) for t in tethers], axis=0)
        if torn.any():
            frame = tethers[0].frames.start + int(torn.argmax())
            tears.append(Tear(link, "far", frame * bodies[0].motion.frame_time))
    return tears


def _poses(
    link: Link, stance: Stance, own: Mapping[Arm, Body], raised: Array
) -> dict[Arm, ArmPose]:
    if link.by in ("hands", "elbows"):
        pose = hand_in_hand if link.by == "hands" else arm_in_arm
        return pose((own[link.arms[0]], own[link.arms[1]]), link.arms, raised)
    return {
        arm: hand_on_body(link, arm, own[arm], own[link.other(arm)], stance, raised)
        for arm in link.holding
    }


def _way_in(link: Link, stance: Stance) -> tuple[float, float, float]:
    if link.by == "elbows":
        return FROM_BELOW
    is_abreast = stance == "beside" and link.arms[0].side != link.arms[1].side
    return FROM_BEHIND if is_abreast and link.by != "hands" else FROM_THE_FRONT


def _with_arms_joined(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Motion]:
    times = bodies[0].motion.times
    rotations = [np.array(body.motion.rotations) for body in bodies]
    tracks = [dict(body.motion.tracks) for body in bodies]
    for number, (link, stance) in enumerate(links.items()):
        frames = link.frames(bodies[0].motion)
        grip = link.grip(times[frames])
        own = {arm: Body(bodies[arm.dancer].motion[frames]) for arm in link.arms}
        motions = {arm: body.motion for arm, body in own.items()}
        for arm, pose in _poses(link, stance, own, link.raised(times[frames])).items():
            # An arm that goes on into another hold goes straight there, and not back to the dance.
            later = [
                each.grip(times[frames]) for each in [*links][number + 1 :] if arm in each.holding
            ]
            share = np.minimum(grip / np.maximum(1 - sum(later), 1e-6), 1)
            body, joints = own[arm], arms.joints_of(own[arm].motion.skeleton, arm)
            via = arms.posed(body, arm, arms.on_its_way(body, arm, _way_in(link, stance)), 0.1)
            held = arms.posed(body, arm, pose, CLOSED[link.by])
            before = rotations[arm.dancer][frames, joints]
            motions[arm] = arms.with_rotations(
                body.motion, arm, arms.taken(before, via, held, share)
            )
        for arm, motion in cleared(link, motions, grip).items():
            if arm in link.holding:
                joints, name = arms.joints_of(motion.skeleton, arm), TRACK.format(side=arm.side)
                rotations[arm.dancer][frames, joints] = motion.rotations[:, joints]
                tracks[arm.dancer][name] = np.maximum(
                    tracks[arm.dancer].get(name, 0), link.grip(times)[:, None]
                )
                if link.by in ("shoulders", "waist"):
                    own_tracks, palm = tracks[arm.dancer], PALM_TRACK.format(side=arm.side)
                    own_tracks[palm] = np.maximum(
                        own_tracks.get(palm, 0), link.grip(times)[:, None]
                    )
    return [
        replace(body.motion, rotations=turns, tracks=own_tracks)
        for body, turns, own_tracks in zip(bodies, rotations, tracks, strict=True)
    ]
