"""Each dancer's time in episodes, each of which has a route simple enough for one small plan."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import Array, wrapped
from archive.engine.staging.formations import bearing, turned
from archive.engine.staging.routes import ON_THE_SPOT_M
from archive.exports.bundle import Bundle, Performance
from archive.exports.counts import EARLY_S
from archive.exports.directions import Direction
from archive.exports.figure import palette_for
from archive.messages.language import _

SWAY_M, SWAY_S = 0.5, 0.25  # a pelvis moves this far, and this briefly, with no travel meant
MOST_METRES, MOST_BENDING = 15.0, math.radians(420)  # of a route in one plan
MOST_SAMPLES = 200


class DanceCall(NamedTuple):
    seconds: float
    text: str


@dataclass(frozen=True, eq=False)
class Episode:
    number: int
    title: str
    direction: Direction
    route: Array
    """(samples, 3): x, z and facing, which is NaN for what is no body."""
    from_s: float
    to_s: float
    """The direction's span, with any wait before it, or one stretch of a long route."""

    @property
    def metres(self) -> float:
        return metres_of(self.route)


def metres_of(route: Array) -> float:
    """Return the length of a route in metres, or 0 if it is danced on the spot."""
    metres = float(np.linalg.norm(np.diff(route[:, :2], axis=0), axis=1).sum())
    return metres if metres > ON_THE_SPOT_M else 0


@dataclass(frozen=True, eq=False)
class CuedDancer:
    performance: Performance
    bundle: Bundle
    tag: str
    """Short enough to stand inside a mark."""
    index: int
    """The place in the cast."""

    @property
    def colour(self) -> str:
        return palette_for(self.index)[0]

    @cached_property
    def _track(self) -> Array:
        """The smoothed x, z and facing, (frames, 3).

        With no stage, it starts at the origin and faces the front.
        """
        motion = self.performance.motion
        pelvis = motion.world.positions[:, motion.skeleton.roles.get("pelvis", 0), ::2]
        facing = motion.facing if motion.skeleton.is_body else np.full(len(motion), np.nan)
        if not self.bundle.stage:
            pelvis = turned(pelvis - pelvis[0], -np.nan_to_num(facing[0]))
            facing = facing - facing[0]
        # Blurring draws the ends inwards, so they are put back.
        smooth = blur(pelvis, motion.frame_time, SWAY_S)
        seconds = np.arange(len(motion))[:, None] * motion.frame_time
        for end in (0, -1):
            smooth = smooth + (pelvis[end] - smooth[end]) * np.exp(
                -abs(seconds - seconds[end]) / SWAY_S
            )
        return np.column_stack([smooth, facing])

    def _danced(self, from_s: float, to_s: float) -> Array:
        motion = self.performance.motion
        first, last = (min(motion.frames_in(s), len(motion) - 1) for s in (from_s, to_s))
        return self._track[first : last + 1]

    def route(self, from_s: float, to_s: float) -> Array:
        """Return the route between two times, as rows of x, z and facing.

        It goes from mark to mark if the span is a section of the plan, and else as it is danced.
        """
        for each in self.performance.directions:
            if each.route is not None and (each.from_s, each.to_s) == (from_s, to_s):
                return each.route
        track = self._danced(from_s, to_s)
        route = track[np.linspace(0, len(track) - 1, min(len(track), MOST_SAMPLES)).astype(int)]
        if np.linalg.norm(route[:, :2] - route[0, :2], axis=1).max() < SWAY_M:
            route[:, :2] = route[-1, :2]
        return np.asarray(route)

    @cached_property
    def episodes(self) -> tuple[Episode, ...]:
        own = self.performance
        found = []
        now = 0.0
        directions = own.directions or [Direction(*cue) for cue in own.cues]
        for number, each in enumerate(directions, 1):
            if self.bundle.sections and own.directions:
                number = each.section + 1
            planned = each.route is not None
            is_section = planned or bool(each.partners)
            title = self.bundle.sections[each.section].name if is_section else each.movement
            times = [now, *(() if planned else self._breaks(now, each.to_s)), each.to_s]
            for span in itertools.pairwise(times):
                name = title if span[0] == now else _("{title} (continued)", title=title)
                found.append(Episode(number, name, each, self.route(*span), *span))
            now = each.to_s
        return tuple(found)

    def _breaks(self, from_s: float, to_s: float) -> Iterator[float]:
        """Yield the times at which a route has grown too long or too bent for one drawing."""
        points = self._danced(from_s, to_s)[:, :2]
        pulse = self.bundle.pulse
        last = points[0]
        heading = None
        metres = 0.0
        bending = 0.0
        for frame, point in enumerate(points):
            if (stride := math.dist(point, last)) < SWAY_M:
                continue
            way = float(bearing(point - last))
            bending += 0 if heading is None else abs(wrapped(way - heading))
            last = point
            heading = way
            metres = metres + stride
            if metres > MOST_METRES or bending > MOST_BENDING:
                at = from_s + frame * self.performance.motion.frame_time
                at = pulse.seconds_at(round(pulse.counts_at(at))) if pulse else at
                if from_s + 1 < at < to_s - 1:
                    yield at
                    metres = 0
                    bending = 0

    def place_at(self, seconds: float) -> Array:
        """Return the dancer's x, z and facing at a time.

        That is the mark if a section starts or ends then, and else the place as it is danced.
        """
        for each in self.performance.directions:
            for end, at in ((0, each.from_s), (-1, each.to_s)):
                if each.route is not None and abs(at - seconds) < EARLY_S:
                    return np.asarray(each.route[end])
        return np.asarray(self._danced(seconds, seconds)[0])


def cast_of(bundle: Bundle) -> tuple[CuedDancer, ...]:
    """Return the bundle's dancers, each with a tag that is short enough to stand in a mark.

    A long name's tag is the dancer's place in the cast, or the next number that is free.
    """
    taken = {each.name for each in bundle.performances}
    cast = []
    for index, each in enumerate(bundle.performances):
        free = (str(n) for n in itertools.count(index + 1) if str(n) not in taken)
        short = cell_len(each.name) <= (3 if each.name.isdigit() else 2)
        tag = each.name if short else next(free)
        taken.add(tag)
        cast.append(CuedDancer(each, bundle, tag if bundle.stage else "", index))
    return tuple(cast)
