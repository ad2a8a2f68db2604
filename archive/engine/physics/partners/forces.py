"""Finds the forces that joined dancers must exert on each other.

They are the least, within what each touch can pass on, that leave each dancer with a load that the
floor can bear. They are equal and opposite, so they cancel in the balance of the whole group.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from archive.engine.kinematics.ground.contacts import GRAVITY
from archive.engine.kinematics.signals import interpolate, widen
from archive.engine.kinematics.vectors import (
    TINY,
    UP,
    Array,
    Indices,
    Mask,
    cross,
    dot,
    length,
    skew,
)
from archive.engine.physics.check import Check
from archive.engine.physics.dynamics import FRICTION
from archive.engine.physics.partners.limits import capacity, only_pushes
from archive.engine.physics.partners.touches import Touch, groups_of, stride_of

SIDES, CONE_SIDES = 24, 8  # of the polygons that stand for the support and the friction cone
INSIDE_M = 0.025  # half the sole's radius, as that polygon reaches a little beyond the true one
SLIP_M = 0.5  # the lever at which a force outside the cone counts like a moment
IN_THE_AIR = 4.0  # what nothing else can bear comes before a partner's balance
SMEAR_S = 0.08  # the filter spreads a take-off or a landing this far into the air
BLOCK = 150  # samples that are solved at a time
# ADMM with a fixed number of steps, whose result changes smoothly with its input. All three weights
# are in proportion to its penalty on the rows.
STEPS, OVERSHOOT = 150, 1.6
MISS, EFFORT, LIMIT = 50.0, 0.04, 0.03


def find_forces(
    checks: Sequence[Check], touches: Sequence[Touch], propped: Sequence[Mask]
) -> dict[Touch, Array]:
    """Return each touch's force in N and couple in N·m on its first dancer, (its frames, 6).

    `checks` are of each dancer alone. Where one is `propped`, something unknown bears them.
    """
    stride = stride_of(checks[0].motion)
    samples = np.arange(0, len(checks[0].motion), stride)
    known = [_known(check) & ~own for check, own in zip(checks, propped, strict=True)]
    sampled = {touch: np.zeros((len(samples[_within(touch, samples)]), 6)) for touch in touches}
    for start in range(0, len(samples), BLOCK):
        block = samples[start : start + BLOCK]
        active = [touch for touch in touches if _within(touch, block).any()]
        for group in groups_of(touch.dancers for touch in active):
            own = [touch for touch in active if touch.dancers[0] in group]
            for touch, found in _solved(checks, group, own, block, known).items():
                inside = _within(touch, block)
                sampled[touch][(block[inside] - touch.frames.start) // stride] = found[inside]
    return {
        touch: interpolate(found, np.arange(len(touch.points)) / stride)
        for touch, found in sampled.items()
    }


def _known(check: Check) -> Mask:
    """Mark the frames in which the force that a dancer needs can be told from the motion."""
    standing = np.asarray(check.contacts.in_contact.any(1))
    return check.judged & (standing | ~widen(standing, check.motion.frames_in(SMEAR_S)))


def _within(touch: Touch, frames: Indices) -> Mask:
    return np.asarray((frames >= touch.frames.start) & (frames < touch.frames.stop))


def _solved(
    checks: Sequence[Check],
    group: Sequence[int],
    touches: Sequence[Touch],
    frames: Indices,
    known: Sequence[Mask],
) -> Mapping[Touch, Array]:
    """Solve some frames of one group. Wrenches are in units of a mean dancer's weight here."""
    weight = GRAVITY * np.mean([checks[dancer].body.mass_kg for dancer in group])
    counts = {d: known[d][frames] for d in group}
    in_the_air = {d: counts[d] & ~checks[d].contacts.in_contact[frames].any(1) for d in group}
    rows = np.stack([_rows(checks[d], frames) * counts[d][:, None, None] for d in group], 1)
    needs = np.stack([_need(checks[dancer], frames) for dancer in group], 1) / weight
    misses = _times(rows, needs)
    # No one loses their own balance to save another's, unless they bear someone who is in the air.
    most = np.maximum(misses, 0)
    capacities = np.zeros((len(frames), len(touches), 6, 6))
    effects = np.zeros((len(frames), len(group), 6, len(touches), 6))
    for index, touch in enumerate(touches):
        inside = _within(touch, frames)
        capacities[inside, index] = capacity(touch, frames[inside], checks, touches)
        points = touch.points[frames[inside] - touch.frames.start]
        bears = inside & np.logical_or(*(in_the_air[dancer] for dancer in touch.dancers))
        for dancer, sign in zip(touch.dancers, (1, -1), strict=True):
            effect = sign * capacities[inside, index] / weight
            levers = points - checks[dancer].ground.origin[frames[inside]]
            effect[:, 3:] += skew(levers) @ effect[:, :3]
            effects[inside, group.index(dancer), :, index] = effect
            most[bears, group.index(dancer)] = np.inf
    shares = np.zeros((len(frames), len(touches), 6))
    needy = (misses > 0).any((1, 2)) & effects.any((1, 2, 3, 4))
    if needy.any():
        pushes = np.array([only_pushes(touch) for touch in touches])
        shares[needy] = _least_shares(
            effects[needy], rows[needy], misses[needy], most[needy], pushes
        )
    return dict(zip(touches, _times(capacities, shares).swapaxes(0, 1), strict=True))


def _need(check: Check, frames: Indices) -> Array:
    """Return the force in N, and its moment about the centre of mass, that a motion needs."""
    return np.hstack([check.ground.force[frames], check.ground.moment[frames]]) * check.body.mass_kg


def _rows(check: Check, frames: Indices) -> Array:
    """Return R (frames, rows, 6), for which Rw ≤ 0 if the floor can supply the wrench w."""
    contacts, origin = check.contacts, check.ground.origin[frames]
    down = contacts.in_contact[frames]
    standing = np.asarray(down.any(1))
    # The sides turn with the dancer, so the result is the same wherever they face.
    angles = check.motion.facing[frames, None] + np.arange(SIDES) * 2 * np.pi / SIDES
    outwards = np.stack([np.sin(angles), np.zeros_like(angles), np.cos(angles)], -1)
    reaches = dot(outwards[:, :, None], (contacts.points[frames] - origin[:, None])[:, None])
    edges = np.where((down | ~standing[:, None])[:, None], reaches, -np.inf).max(2) + INSIDE_M
    above = origin[:, 1] - check.floor_height[frames]
    # Each row is the load times how far the zero moment point is beyond one side.
    by_force = -above[:, None, None] * outwards - edges[..., None] * UP
    balance = np.concatenate([by_force, cross(outwards, UP)], -1)
    slips = SLIP_M * (outwards[:, :: SIDES // CONE_SIDES] - FRICTION * UP)
    rows = np.concatenate([balance, np.concatenate([slips, np.zeros_like(slips)], -1)], 1)
    rows[~standing] = 0
    rows[~standing, :12] = IN_THE_AIR * np.vstack([np.eye(6), -np.eye(6)])
    return rows


def _times(matrices: Array, vectors: Array) -> Array:
    return np.asarray((matrices @ vectors[..., None])[..., 0])


def _least_shares(effects: Array, rows: Array, misses: Array, most: Array, pushes: Mask) -> Array:
    """Return the points of the touches' unit balls (samples, touches, 6) with the least misses.

    `effects` (samples, dancers, 6, touches, 6) takes those points to a wrench on each dancer.
    `misses` (samples, dancers, rows) are with no help, and none may grow beyond `most`.
    """
    samples, dancers, _, touches, _ = effects.shape
    by_dancer = effects.reshape(samples, dancers, 6, -1)
    effects = by_dancer.reshape(samples, 6 * dancers, -1)
    weighted = (rows.swapaxes(2, 3) @ rows @ by_dancer).reshape(effects.shape)
    inverse = np.linalg.inv(
        effects.swapaxes(1, 2) @ weighted + (EFFORT + LIMIT) * np.eye(6 * touches)
    )
    left, left_dual = misses, np.zeros_like(misses)
    shares: Array = np.zeros((samples, touches, 6))
    shares_dual = np.zeros_like(shares)
    for _ in range(STEPS):
        wanted = _times(rows.swapaxes(2, 3), misses - left + left_dual).reshape(samples, -1)
        pull = _times(effects.swapaxes(1, 2), wanted)
        free = _times(inverse, pull + LIMIT * (shares - shares_dual).reshape(samples, -1))
        helped = misses - _times(rows, _times(effects, free).reshape(samples, dancers, 6))
        aim = left + OVERSHOOT * (helped - left) + left_dual
        left = np.minimum(np.minimum(aim, aim / (1 + MISS)), most)
        left_dual = aim - left
        aim = shares + OVERSHOOT * (free.reshape(shares.shape) - shares) + shares_dual
        shares = _within_limits(aim, pushes)
        shares_dual = aim - shares
    return np.asarray(shares)


def _within_limits(shares: Array, pushes: Mask) -> Array:
    """Return the nearest points of the unit balls, and of the friction cones of mere pushes."""
    if pushes.any():
        shares = shares.copy()
        normal, across = shares[:, pushes, 1], shares[:, pushes, 0:3:2]
        sideways = length(across)
        on_cone = (normal + FRICTION * sideways) / (1 + FRICTION**2)
        pressed = np.maximum(np.maximum(normal, on_cone), 0)
        kept = np.minimum(FRICTION * pressed / np.maximum(sideways, TINY), 1)
        shares[:, pushes, 1] = pressed
        shares[:, pushes, 0:3:2] = across * kept[..., None]
    return shares / np.maximum(length(shares), 1)[..., None]
