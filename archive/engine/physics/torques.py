"""Inverse dynamics: the torque at each joint, with the floor's load shared between the contacts."""

from dataclasses import dataclass, fields, replace

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, lowpass
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Skeleton
from archive.engine.kinematics.vectors import (
    FLAT,
    TINY,
    UP,
    Array,
    Indices,
    cross,
    dot,
    length,
    unit,
)
from archive.engine.physics.check import MARGIN_S, PART_S, Check
from archive.engine.physics.dynamics import CUTOFF_HZ, OuterForces, Wrench, smoothed, wrench
from archive.engine.physics.mass import SEGMENTS, Links
from archive.engine.physics.props.loads import loads_on
from archive.engine.physics.support import SOLE_RADIUS_M

JOINTS = ("spine", "chest", "neck", "head", *(f"{s}-{part}" for s in SIDES for part in ARM + LEG))
TOUCH_S = 0.02  # a contact takes up its load over about this long
SOLE_M = 0.03  # shares may miss the zero moment point by about this, which a sole's moment makes up


def load_shares(check: Check) -> Array:
    """Return each contact's share of the ground force, (frames, points). All are 0 in flight.

    Motion cannot tell how two feet share a load. These are the most even shares (those of greatest
    entropy) whose centre of pressure is at the zero moment point, or as near as they allow.
    """
    touching = blur(check.contacts.in_contact, check.motion.frame_time, TOUCH_S)
    touching *= check.contacts.in_contact.any(1, keepdims=True)
    arms = ((check.contacts.points - check.zmp[:, None]) * FLAT)[..., ::2]
    pull = np.zeros((len(arms), 2))
    for _ in range(16):  # Newton's method, with steps short enough not to overshoot
        logits = np.where(touching > 0, dot(arms, pull[:, None]), -1e9)
        shares = touching * np.exp(logits - logits.max(1, keepdims=True))
        shares /= np.maximum(shares.sum(1, keepdims=True), TINY)
        miss = (shares[:, None] @ arms)[:, 0]
        spread = arms - miss[:, None]
        hessian = spread.swapaxes(1, 2) * shares[:, None] @ spread + SOLE_M**2 * np.eye(2)
        step = np.linalg.solve(hessian, (miss + SOLE_M**2 * pull)[..., None])[..., 0]
        pull -= step / np.sqrt(1 + dot(step, step) / 100)[:, None]
    return np.asarray(shares)


@dataclass(frozen=True)
class Loads:
    """The load that each joint bears, over some frames.

    A joint moves the links beyond it, less what the floor does for them. The floor's force and
    moment are those that all links need, and each contact takes its share of both.
    """

    roles: tuple[str, ...]
    joints: Indices
    weights: Array
    """(frames, joints, links): 1 for a link beyond the joint, less the floor's share beyond it."""
    levers: Array
    """(frames, joints, 3): that share, times where it acts from the centre of pressure."""
    borne: Array
    """(frames, joints): that share."""
    pressure: Array
    """(frames, 3): the centre of pressure."""

    def __getitem__(self, frames: slice) -> "Loads":
        return replace(self, **{f.name: getattr(self, f.name)[frames] for f in fields(self)[2:]})

    def torques(self, links: Links, felt: Array, turning: Array, places: Array) -> Array:
        """Return the torques (frames, joints, 3) per kilogram of dancer, about `places`.

        `felt` is each centre's acceleration with gravity, and `turning` that of its spokes.
        """
        forces = links.shares[..., None] * felt
        spin = links.shares[..., None] * cross(links.spokes, turning).sum(2)
        origin = places[:, :1]  # near the body, which keeps the sums small
        moments = self.weights @ (cross(links.centres - origin, forces) + spin)
        moments -= cross(places - origin, self.weights @ forces)
        return np.asarray(moments - cross(self.levers, forces.sum(1)[:, None]))


def _roles(skeleton: Skeleton) -> tuple[str, ...]:
    """Return a role for each joint between two segments. A neck stands for the head's joint."""
    roles = [role for role in JOINTS if role in skeleton.roles]
    return tuple(role for role in roles if not (role == "head" and "neck" in roles))


def loads_of(check: Check) -> Loads:
    skeleton = check.motion.skeleton
    contacts = check.contacts
    shares = load_shares(check)
    joints = np.array([skeleton[role] for role in _roles(skeleton)])
    beyond = shares[:, None] * skeleton.carries[np.ix_(joints, contacts.surface.joints)]
    borne = beyond.sum(2)
    pressure = shares[:, None] @ contacts.points
    carriers = check.body.joints(loads_on(check.motion))
    weights = skeleton.carries[np.ix_(joints, carriers)] - borne[..., None]
    levers = beyond @ (contacts.points - pressure)
    return Loads(
        _roles(skeleton),
        joints,
        weights,
        levers,
        borne,
        pressure[:, 0] * FLAT + np.outer(check.floor_height, UP),
    )


def _residual(ground: Wrench) -> Array:
    """Return the part of a moment about the centre of pressure that no sole could give.

    It is the capture's error, or a fault of balance, and no ankle or wrist is charged with it.
    """
    most = SOLE_RADIUS_M * np.maximum(ground.force[:, 1], 0)
    return unit(ground.moment) * np.maximum(length(ground.moment) - most, 0)[:, None]


def _through_the_holders(links: Links, motion: Motion) -> Links:
    """Move a held prop's mass to its holders, once its acceleration is known.

    Two hands press a prop between them, so each feels its weight where the hand is.
    """
    loads = loads_on(motion)
    centres = np.array(links.centres)
    for prop in motion.props:
        own = np.flatnonzero([load.prop == prop for load in loads])
        at = motion.world.positions[:, [loads[place].joint for place in own]]
        shares = links.shares[:, None, len(SEGMENTS) + own]
        middle = shares @ at / np.maximum(shares.sum(2, keepdims=True), TINY)
        centres[:, len(SEGMENTS) + own] += at - middle
    return replace(links, centres=centres)


def _borne_from_outside(check: Check, outer: OuterForces, loads: Loads, places: Array) -> Array:
    """Return the part of the torques (frames, joints, 3) that outer forces supply, per kilogram."""
    beyond = check.motion.skeleton.carries[np.ix_(loads.joints, outer.joints)]
    weights = beyond - loads.borne[..., None]
    given = check.from_outside
    moments = weights @ outer.moments
    moments -= cross(places - given.origin[:, None], weights @ outer.forces)
    return np.asarray(moments - cross(loads.levers, given.force[:, None]))


def joint_torques(check: Check) -> dict[str, Array]:
    """Return the torque (frames, 3) in N·m that each role's joint exerts on the part beyond it."""
    motion = check.motion
    parts = []
    size, margin = (max(motion.frames_in(s), 3) for s in (PART_S, MARGIN_S))
    for first in range(0, len(motion), size):
        start = max(first - margin, 0)
        part = check[start : first + size + margin]
        links, accelerations, turning = smoothed(part.links, motion.frame_time)
        links = _through_the_holders(links, part.motion)
        loads = loads_of(part)
        felt = accelerations + check.gravity * UP
        places = lowpass(part.motion.world.positions[:, loads.joints], motion.frame_time, CUTOFF_HZ)
        own = loads.torques(links, felt, turning, places)
        ground = wrench(links, accelerations, turning, loads.pressure, check.gravity)
        if part.outer_forces:
            own = own - _borne_from_outside(part, part.outer_forces, loads, places)
            given = part.from_outside
            moment = given.moment + cross(given.origin - ground.origin, given.force)
            ground = Wrench(ground.origin, ground.force - given.force, ground.moment - moment)
        own = own + loads.borne[..., None] * _residual(ground)[:, None]
        parts.append(own[first - start :][:size])
    torques = np.concatenate(parts).swapaxes(0, 1) * check.body.mass_kg
    return dict(zip(_roles(motion.skeleton), torques, strict=True))
