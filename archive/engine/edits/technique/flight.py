"""A ball in the air: a parabola, with a spin that does not change."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import UP, Array, Indices


@dataclass(frozen=True)
class Flight:
    release: int
    """The last frame in the thrower's hands."""
    arrival: int
    """The first frame in the catcher's."""
    point: Array
    """(3,): the centre at the release, as is `velocity`."""
    velocity: Array
    spin: Array
    """(3,): in radians a second, about the stage's axes."""
    frame_time: float
    gravity: float

    @property
    def duration(self) -> float:
        return (self.arrival - self.release) * self.frame_time

    def centres(self, frames: Array | Indices | int) -> Array:
        """Return the points of the parabola at some frames, which may be outside the flight."""
        since = (np.asarray(frames)[..., None] - self.release) * self.frame_time
        return np.asarray(self.point + self.velocity * since - UP * self.gravity * since**2 / 2)

    def velocity_at(self, frame: int) -> Array:
        return self.velocity - UP * self.gravity * (frame - self.release) * self.frame_time


def flight_between(
    motion: Motion, release: int, point: Array, arrival: int, end: Array, spin: Array
) -> Flight:
    """Return the flight from one frame and point to another, on a motion's clock."""
    seconds, gravity = (arrival - release) * motion.frame_time, gravity_of(motion)
    velocity = (end - point) / seconds + UP * gravity * seconds / 2
    return Flight(release, arrival, point, velocity, spin, motion.frame_time, gravity)
