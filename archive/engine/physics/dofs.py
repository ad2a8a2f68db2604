"""The degrees of freedom (DOFs) that the solver may use, and how each moves the body."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Skeleton
from archive.engine.kinematics.vectors import Array, Indices, cross, length, unit
from archive.engine.physics.ranges import hinge_of

SHIFT = slice(0, 3)
"""The pelvis's DOFs come first: along, and then about, the world's axes."""


@dataclass(frozen=True)
class Dofs:
    skeleton: Skeleton
    parts: tuple[str, ...]
    """For each DOF, what it moves: `shift`, `pelvis`, `spine`, `knee`..."""
    joints: Indices
    """For each DOF, the joint that it moves."""
    axes: Array
    """(dofs, 3): in the parent's frame, or the world's for the pelvis. Zero if it is locked.

    So a foot that stays flat under a leaning leg keeps every detail of its own movement.
    """

    def __len__(self) -> int:
        return len(self.joints)

    def moves(self, joints: Indices) -> Array:
        """Return a table (joints, dofs) that is 1 where the DOF moves the joint, and else 0."""
        return np.asarray(self.skeleton.carries[np.ix_(self.joints, joints)].T, float)

    @cached_property
    def _turning(self) -> tuple[Indices, Indices, Array]:
        """The joints that turn, the pelvis first; each DOF's place among them; and the matrix that
        takes a displacement to their rotation vectors."""
        joints, places = np.unique(self.joints, return_inverse=True)
        matrix = np.zeros((len(self), len(joints), 3))
        matrix[np.arange(3, len(self)), places[3:]] = self.axes[3:]
        return joints, places, matrix.reshape(len(self), -1)

    def _vectors(self, change: Array) -> Array:
        return (change @ self._turning[2]).reshape(len(change), -1, 3)

    def displaced(self, motion: Motion, change: Array) -> Motion:
        """Lay a displacement (frames, dofs) over a motion."""
        joints = self._turning[0]
        turns = quat.from_vector(self._vectors(change))
        tilted = quat.multiply(turns[:, 0], motion.world.rotations[:, joints[0]])
        motion = motion.with_pelvis(
            motion.position("pelvis") + change[:, SHIFT] @ self.axes[SHIFT], tilted
        )
        rotations = motion.rotations.copy()
        rotations[:, joints[1:]] = quat.multiply(turns[:, 1:], rotations[:, joints[1:]])
        return replace(motion, rotations=rotations)

    def twists(self, displaced: Motion, change: Array) -> tuple[Array, Array]:
        """Return `spin` and `drift` (frames, 3, dofs).

        A DOF moves a point p by `spin × p + drift`.
        """
        at, turns = displaced.world
        vectors = self._vectors(change)[:, self._turning[1]]
        # The left Jacobian of each rotation vector, applied to the DOF's axis.
        angle = np.maximum(length(vectors), 1e-4)[..., None]
        once = cross(vectors, self.axes)
        spin = self.axes + (1 - np.cos(angle)) / angle**2 * once
        spin += (angle - np.sin(angle)) / angle**3 * cross(vectors, once)
        parents = np.take(self.skeleton.parents, self.joints[6:])
        spin[:, SHIFT] = 0
        spin[:, 6:] = quat.rotate(turns[:, parents], spin[:, 6:])
        drift = cross(at[:, self.joints], spin)
        drift[:, SHIFT] = self.axes[SHIFT]
        return np.ascontiguousarray(spin.swapaxes(1, 2)), np.ascontiguousarray(drift.swapaxes(1, 2))


def choose_dofs(
    motion: Motion, keep: Collection[int] = (), limited: Iterable[int] = (), may_shift: bool = True
) -> Dofs:
    """Choose the DOFs of the pelvis, back, legs, shoulders, elbows and any limited joint.

    Knees and elbows only bend, and the joints in `keep` have none.
    """
    skeleton = motion.skeleton
    ball = np.eye(3)
    free: list[tuple[str, int | None, Array]] = [
        (role, skeleton.roles.get(role), ball) for role in ("spine", "chest")
    ]
    for side in SIDES:
        for parts in (LEG, ARM):
            upper, middle, end = skeleton.limb(side, parts)
            above = motion.world.rotations[:, skeleton.parents[middle]]
            own = quat.rotate(quat.inverse(above), hinge_of(motion, side, parts))
            free += [(parts[0], upper, ball), (parts[1], middle, unit(own.mean(0))[None])]
            if parts == LEG:
                free.append(("foot", end, ball))
    free += [("other", joint, ball) for joint in limited]
    names, joints = ["shift"] * 3 + ["pelvis"] * 3, [skeleton["pelvis"]] * 6
    locked = np.zeros((3, 3))
    may_turn = skeleton["pelvis"] not in keep
    axes: list[Array] = [ball if may_shift else locked, ball if may_turn else locked]
    for part, joint, own in free:
        if joint is not None and joint not in (*joints, *keep, *skeleton.end_sites):
            names += [part] * len(own)
            joints += [joint] * len(own)
            axes.append(own)
    return Dofs(skeleton, tuple(names), np.array(joints), np.vstack(axes))
