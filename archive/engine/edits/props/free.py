"""A ball that nothing holds: how it flies and rolls, and how its held path joins on to that."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from archive.engine.kinematics.prop_tracks import PropTrack
from archive.engine.kinematics.prop_turns import rolling_turns, turned_afresh, turns_between
from archive.engine.kinematics.signals import blur, envelope, fading
from archive.engine.kinematics.vectors import FLAT, TINY, UP, Array, Indices, Mask, length, lerp

THROW_S, STOOP_S = 0.3, 0.7  # a held path bends over this time, to meet a flight or the floor
SLOWING_S = 0.15


def slowing(steps: Array, frame_time: float) -> Array:
    """Return steps (frames, 3) along the same way to the same end, at a speed that never rises."""
    way = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
    gone = np.append(0, np.cumsum(length(steps)))
    speeds = scipy.optimize.isotonic_regression(length(steps), increasing=False).x
    now = np.append(0, np.cumsum(blur(speeds, frame_time, SLOWING_S)))
    now *= gone[-1] / max(now[-1], TINY)
    return np.diff(np.stack([np.interp(now, gone, column) for column in way.T], 1), axis=0)


@dataclass
class Path:
    """A ball's centres and turns, while they are being worked on."""

    track: PropTrack
    frame_time: float
    centres: Array
    turns: Array
    """(frames - 1, 3)."""
    is_held: Mask
    """Where the path may bend to meet a flight or the floor, as hands will follow it."""

    @classmethod
    def of(cls, track: PropTrack, frame_time: float, is_held: Mask) -> "Path":
        return cls(track, frame_time, track.centres.copy(), turns_between(track.rotations), is_held)

    def finished(self) -> PropTrack:
        return replace(turned_afresh(self.track, self.turns), centres=self.centres)

    def with_ends(self, span: slice) -> slice:
        """Return a span with the frame on each side of it, where the ball is there."""
        present = np.append(self.track.is_present, False)
        return slice(span.start - int(present[span.start - 1]), span.stop + int(present[span.stop]))

    def fly(self, air: slice, gravity: float) -> None:
        """Make a span a parabola with a steady spin, which the hands throw and catch."""
        whole = self.with_ends(air)
        first, last = whole.start, whole.stop - 1
        if last - first < 2:
            return
        times = np.arange(last - first + 1) * self.frame_time
        line = lerp(self.centres[first], self.centres[last], times / times[-1])
        self.centres[whole] = line + np.outer(gravity / 2 * times * (times[-1] - times), UP)
        self.turns[first:last] = np.median(self.turns[first:last], axis=0)
        fall = gravity * self.frame_time**2 * UP
        for edge, way in ((first, -1), (last, 1)):
            if len(held := self._held_from(edge, way, THROW_S)):
                wanted = self.centres[edge] - self.centres[edge - way] - fall
                step = self.centres[held[0]] - self.centres[edge]
                self.centres[held] += fading(np.zeros(3), wanted - step, len(held))

    def move_held(self, edge: int, way: int, place: Array) -> None:
        """Put the ball at a place in one frame, and bend its held path to that from one side."""
        held = self._held_from(edge, way, STOOP_S)
        self.centres[held] += fading(place - self.centres[edge], np.zeros(3), len(held))
        self.centres[edge] = place

    def lift(self, heights: Array) -> None:
        """Raise the ball by these heights (frames,). Where it is held, it starts to rise early."""
        held = envelope(heights * self.is_held, self.frame_time, THROW_S) * self.is_held
        self.centres += np.outer(np.maximum(heights, held), UP)

    def roll(self, floor: slice) -> None:
        """Let the ball turn as rolling has it. Any spin about the vertical stays."""
        steps = slice(floor.start, floor.stop - 1)
        rolled = rolling_turns(self.centres[floor], self.track.prop.radius_m)
        self.turns[steps] = rolled + self.turns[steps] * (1 - FLAT)

    def _held_from(self, edge: int, way: int, seconds: float) -> Indices:
        """Return the held frames that follow one, forwards or backwards, for up to this long."""
        frames = edge + way * np.arange(1, round(seconds / self.frame_time) + 1)
        frames = frames[(frames >= 0) & (frames < len(self.centres))]
        return np.asarray(frames[np.logical_and.accumulate(self.is_held[frames])])
