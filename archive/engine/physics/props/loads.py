"""A prop as a load on the joints that hold it."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import track_of
from archive.engine.kinematics.props import ON_STAGE
from archive.engine.kinematics.signals import ease, spans
from archive.engine.kinematics.vectors import Array, lerp

COAST_S = 0.5  # an absent prop is taken to go on for about this long, which outlasts the filter


@dataclass(frozen=True)
class Load:
    """A share of a prop, as a link that is fixed to one joint in each frame.

    It has the prop's own path, also while the joint bears none of it. Or else the hand's stop after
    a throw would be filtered into the ball's acceleration.
    """

    prop: Prop
    joint: int
    shares: Array
    """(frames,): of the prop's mass."""
    offsets: Array
    """(frames, 3), in the joint's frame."""
    rotations: Array
    """(frames, 4), in the joint's frame."""

    def centres(self, motion: Motion) -> Array:
        at, turns = motion.world
        return at[:, self.joint] + quat.rotate(turns[:, self.joint], self.offsets)

    def spokes(self, motion: Motion) -> Array:
        """Return a hollow ball's spokes (frames, 3, 3), as `Links` has them."""
        turned = quat.multiply(motion.world.rotations[:, self.joint], self.rotations)
        return np.asarray(quat.to_matrix(turned).swapaxes(-1, -2) * self.prop.radius_m / 3**0.5)


def loads_on(motion: Motion) -> list[Load]:
    """List each prop once for each part of the body that ever bears it."""
    found = []
    for prop in motion.props:
        track = track_of(motion, prop)
        centres = continued(track.centres, motion.frame_time)
        # An absent prop keeps the orientation that it had last, or has first.
        frames = np.where(track.is_present, np.arange(len(motion)), track.is_present.argmax())
        rotations = track.rotations[np.maximum.accumulate(frames)]
        for role, shares in track.holders.items():
            if role != ON_STAGE:
                joint = motion.skeleton[role]
                undo = quat.inverse(motion.world.rotations[:, joint])
                offsets = quat.rotate(undo, centres - motion.world.positions[:, joint])
                seen = quat.multiply(undo, rotations)
                found.append(Load(prop, joint, shares * track.is_present, offsets, seen))
    return found


def continued(centres: Array, frame_time: float) -> Array:
    """Fill the frames in which a prop is absent, so that it comes and goes at a steady speed."""
    is_absent = np.isnan(centres[:, 0])
    filled = np.nan_to_num(centres)
    for gap in spans(is_absent) if not is_absent.all() else ():
        frames = np.arange(gap.start, gap.stop)
        sides = []
        for edge, inwards in ((gap.start - 1, -1), (gap.stop, 1)):
            if 0 <= edge < len(centres):
                inner = np.clip(edge + inwards, 0, len(centres) - 1)
                speed = np.nan_to_num(centres[edge] - centres[inner]) / frame_time
                coasted = COAST_S * np.tanh(np.abs(frames - edge) * frame_time / COAST_S)
                sides.append(centres[edge] + np.outer(coasted, speed))
        filled[gap] = lerp(sides[0], sides[-1], ease(np.linspace(0, 1, len(frames))))
    return filled
