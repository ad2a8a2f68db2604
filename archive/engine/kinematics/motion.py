"""A motion, complete in itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from archive.engine import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.facing import facing_of
from archive.engine.kinematics.skeleton import Pose, Skeleton
from archive.engine.kinematics.vectors import Array, frozen

STAGE = "/stage"
"""The ending of a track that is fixed to the stage: rows of a weight and weight times a point."""


@dataclass(frozen=True)
class Prop:
    """A hollow ball, such as a lantern. Tracks say what holds it."""

    name: str
    mass_kg: float
    radius_m: float


@dataclass(frozen=True, eq=False)
class Motion:
    """Frames of one skeleton at a steady rate. N frames span N - 1 intervals."""

    skeleton: Skeleton
    frame_time: float
    rotations: Array
    """(frames, joints, 4): each joint's rotation in its parent's frame."""
    translations: Mapping[int, Array]
    """(frames, 3) for each joint that moves in its parent's frame. They replace its offset."""
    tracks: Mapping[str, Array] = field(default_factory=dict)
    """(frames, columns) by name. Tracks mix linearly, and one that is missing counts as zero."""
    props: tuple[Prop, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rotations", frozen(self.rotations))
        for name in ("translations", "tracks"):
            arrays = getattr(self, name)
            object.__setattr__(self, name, {key: frozen(arrays[key]) for key in sorted(arrays)})

    def __len__(self) -> int:
        return len(self.rotations)

    def __getitem__(self, frames: slice) -> "Motion":
        part = replace(
            self,
            frame_time=self.frame_time * abs(frames.step or 1),
            rotations=self.rotations[frames],
            translations={joint: rows[frames] for joint, rows in self.translations.items()},
            tracks={name: rows[frames] for name, rows in self.tracks.items()},
        )
        if "world" in vars(self):  # what is known already need not be worked out again
            vars(part)["world"] = Pose(*(array[frames] for array in self.world))
        return part

    @property
    def duration(self) -> float:
        return (len(self) - 1) * self.frame_time

    @property
    def size(self) -> float:
        """Frames times joints, as the limits of memory count them."""
        return limits.size_of(len(self), self.skeleton.joint_count)

    @property
    def times(self) -> Array:
        return np.arange(len(self), dtype=float) * self.frame_time

    def frames_in(self, seconds: float) -> int:
        """Return how many intervals between frames last this long."""
        return round(seconds / self.frame_time)

    @cached_property
    def world(self) -> Pose:
        return self.skeleton.pose(self.rotations, self.translations)

    def per_frame(self, measure: Callable[["Motion"], Array], margin: int = 0) -> Array:
        """Return `measure(self)`, worked out block by block.

        So a long take's `world` is never whole in memory.
        """

        def of(frames: slice) -> Array:
            return measure(self if frames == slice(0, len(self)) else self[frames])

        return in_blocks(len(self), of, margin)

    @property
    def is_finite(self) -> bool:
        arrays = [self.rotations, *self.translations.values(), *self.tracks.values()]
        return all(np.isfinite(array).all() for array in [*arrays, self.skeleton.offsets])

    def translation(self, joint: int) -> Array:
        """Return where a joint is in its parent's frame, (frames, 3), even if it stays put."""
        resting = np.broadcast_to(self.skeleton.offsets[joint], (len(self), 3))
        return self.translations.get(joint, resting)

    def _pose_of(self, joint: int) -> Pose:
        """Return one joint's pose in the world.

        The pelvis, and what carries it, need no pass over the whole skeleton.
        """
        if joint > self.skeleton.roles.get("pelvis", 0) or "world" in vars(self):
            return Pose(self.world.positions[:, joint], self.world.rotations[:, joint])
        return self.along_chain(joint)

    def along_chain(self, joint: int) -> Pose:
        """Return one joint's pose in the world, from the joints that carry it and no others."""
        place = self.translation(joint)
        turn = self.rotations[:, joint]
        if (parent := self.skeleton.parents[joint]) < 0:
            return Pose(place, turn)
        at, above = self.along_chain(parent)
        return Pose(at + quat.rotate(above, place), quat.multiply(above, turn))

    def position(self, role: str) -> Array:
        """Return where a body part is in the world, (frames, 3)."""
        return self._pose_of(self.skeleton[role]).positions

    def attitude(self, role: str) -> Array:
        """Return a body part's turn from the T-pose, (frames, 4), alike on every skeleton."""
        joint = self.skeleton[role]
        return quat.multiply(
            self._pose_of(joint).rotations, quat.inverse(self.skeleton.t_pose[joint])
        )

    @cached_property
    def facing(self) -> Array:
        """The pelvis's heading (frames,), without jumps. Zero faces +Z, and left is positive."""
        return frozen(facing_of(self.attitude("pelvis"), self.frame_time))

    def with_pelvis(self, position: Array, rotation: Array | None = None) -> "Motion":
        """Move the whole body so that its pelvis has this world position, and rotation."""
        pelvis = self.skeleton["pelvis"]
        if rotation is None:
            rotation = self._pose_of(pelvis).rotations
        if (parent := self.skeleton.parents[pelvis]) >= 0:
            undo = quat.inverse(self._pose_of(parent).rotations)
            position = quat.rotate(undo, position - self._pose_of(parent).positions)
            rotation = quat.multiply(undo, rotation)
        rotations = self.rotations.copy()
        rotations[:, pelvis] = rotation
        return replace(
            self, rotations=rotations, translations={**self.translations, pelvis: position}
        )

    def moved(self, turn: Array, shift: Array) -> "Motion":
        """Turn the motion about the origin and then shift it, with all that is fixed to the stage.

        `turn` is (4,) or (frames, 4), and `shift` is (3,) or (frames, 3).
        """
        rotation = self._pose_of(self.skeleton["pelvis"]).rotations
        body = self.with_pelvis(
            quat.rotate(turn, self.position("pelvis")) + shift, quat.multiply(turn, rotation)
        )
        staged = {
            name: np.hstack([rows[:, :1], quat.rotate(turn, rows[:, 1:]) + rows[:, :1] * shift])
            for name, rows in self.tracks.items()
            if name.endswith(STAGE)
        }
        return replace(body, tracks={**self.tracks, **staged})
