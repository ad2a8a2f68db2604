"""Forces from outside, at points of the body."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array


@dataclass(frozen=True)
class Force:
    joint: int
    """The joint that carries the point at which it acts."""
    first: int
    """The frame in which it starts. That frame itself does not move."""
    newtons: Array
    """(frames, 3) in the stage's axes, each for one frame's time."""
    offset: Array | float = 0.0
    """(3,): from the joint to the point, in the joint's own frame."""

    @property
    def stop(self) -> int:
        return self.first + len(self.newtons)


def pulse(impulse: Array, frames: int, frame_time: float) -> Array:
    """Return the newtons (frames, 3) of a force that swells and fades, and sums to the impulse."""
    shape = np.sin(np.pi * (np.arange(frames) + 0.5) / frames)
    return np.outer(shape / (shape.sum() * frame_time), impulse)
