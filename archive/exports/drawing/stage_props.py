"""The props of dancers on one floor, each once, whoever has it at the moment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import props_and_owners
from archive.engine.kinematics.vectors import Array, Indices

HELD_M = 1.5  # a camera that follows a dancer leaves behind a prop that is further from them


class ShownProp(NamedTuple):
    prop: Prop
    centres: Array
    """(frames, 3), with NaN where it is absent."""
    rotations: Array
    frame_time: float
    dancers: tuple[int, ...]
    """The places in the cast of all who ever have it."""

    def frames_at(self, seconds: Array | float) -> Indices:
        frames = np.round(np.asarray(seconds) / self.frame_time)
        return np.asarray(np.minimum(frames, len(self.centres) - 1), int)

    def at(self, seconds: float) -> Array:
        return np.asarray(self.centres[self.frames_at(seconds)])


def shown_props(cast: Sequence[Motion]) -> list[ShownProp]:
    """Return the props of a cast, on the frames of its longest motion."""
    if not any(motion.props for motion in cast):
        return []
    dt = max(cast, key=lambda motion: motion.duration).frame_time
    return [
        ShownProp(track.prop, track.centres, track.rotations, dt, owners)
        for track, owners in props_and_owners(cast)
    ]
