"""Chooses the side on which a limb goes round, where it would pass right through another part.

Pushed out the nearest way, such a limb would stay on one side, and then snap to the other.
"""

from itertools import product

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import debounce, ease, spans
from archive.engine.kinematics.vectors import Array, Indices, dot, least, lerp, unit

THROUGH = 0.7  # of the two radii: the axes then all but meet
DEEPER_M = 0.012
TURN_S = 0.25  # the time taken to get round to the side, and back
SIDES = unit(np.array([way for way in product(range(-2, 3), repeat=3) if 2 in np.abs(way)], float))


def detours(motion: Motion, pairs: Indices, allowed: Array) -> Array:
    """Return the direction in which each pair of capsules is to part, (frames, pairs, 3).

    It is zero where the nearest way out will do.
    """
    capsules = capsules_of(motion.skeleton)
    turn = max(motion.frames_in(TURN_S), 1)
    depth, normal, _ = capsules.overlaps(motion.world, pairs)
    radii = capsules.radii[capsules.pairs[pairs]].sum(1)
    ways = np.zeros_like(normal)
    through = (depth > THROUGH * radii) & (depth > allowed + DEEPER_M)
    for pair in np.flatnonzero(through.any(0)):
        for deep in spans(debounce(depth[:, pair] > allowed[:, pair], 2 * turn, 0)):
            if not through[deep, pair].any():
                continue
            first = max(deep.start - turn // 2, 0)
            stop = min(deep.stop + turn // 2, len(motion))
            part = motion[first:stop]
            at = np.arange(stop - first, dtype=float)
            # Sides and ends are fixed to the pelvis, so that they turn with the dancer.
            pelvis = part.attitude("pelvis")
            ramp = min(turn, len(at) / 2)
            ends = quat.rotate(quat.inverse(pelvis[[0, -1]]), normal[[first, stop - 1], pair])
            aside: Array = np.ones(len(at))
            if first > 0:
                aside = np.minimum(aside, ease(at / ramp))
            if stop < len(motion):
                aside = np.minimum(aside, ease(at[::-1] / ramp))
            nearer_end = np.where(at > len(at) / 2, 1, 0)
            own = lerp(ends[nearer_end], SIDES[:, None], aside)
            tried = quat.rotate(pelvis, unit(own))
            a, b = (capsules.axes(part.world)[:, each] for each in capsules.pairs[pairs[pair]])
            gap = dot(a, tried[:, :, None]).min(-1) - dot(b, tried[:, :, None]).max(-1)
            push = np.maximum(radii[pair] - gap - allowed[first:stop, pair], 0)
            swerve = np.diff(tried, axis=1) * radii[pair] / (motion.frame_time / TURN_S)
            ways[first:stop, pair] = tried[least((push**2).sum(1) + dot(swerve, swerve).sum(1) / 4)]
    return ways
