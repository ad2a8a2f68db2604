"""Measures how far a prop is from what a ball must do. docs/physics.md explains the tolerances."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import scipy

from archive.engine.kinematics.ground.contacts import GRAVITY, gravity_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import PropTrack
from archive.engine.kinematics.prop_turns import rolling_turns, turns_between
from archive.engine.kinematics.signals import blur, spans
from archive.engine.kinematics.vectors import FLAT, UP, Array, Mask, length
from archive.engine.physics.props.touching import ON_FLOOR_M, Bearing, bearing_of

ARC_M, GRAVITY_SHARE = 0.01, 0.15
# An error e in gravity bends an arc of T seconds by e t² / 2. Less its best straight line, that is
# e T² (u² - 1/12) / 2 for u from -1/2 to 1/2, whose mean size is e T² / (18 √3).
ARC_MISS = 1 / (18 * np.sqrt(3))
SLIP_M_S, SLIP_SHARE, SLIP_SIGMA_S = 0.1, 0.15, 0.08
GAIN_M_S, GAIN_SHARE = 0.15, 0.1
SPEED_S, BOUNCE_S = (
    0.05,
    0.2,
)  # speed is measured over the first, and a bounce is lost in the second
JUMP_M, JUMP_M_S2, JUMP_FRAMES = 0.05, 100.0, 9
SUNK_M = 0.05

PropKind = Literal["prop floats", "prop slips", "prop jumps", "prop in the floor"]


class Measure(NamedTuple):
    kind: PropKind
    values: Array
    tolerances: Array
    """Both are (frames,)."""


def measures_of(track: PropTrack, cast: Sequence[Motion]) -> Iterator[Measure]:
    """Measure a prop among all the dancers on its stage, who share its frames."""
    dt, gravity = cast[0].frame_time, gravity_of(cast[0])
    bearing = bearing_of(track, cast)
    yield floating(track, bearing, dt, gravity)
    yield slipping(track, bearing, dt)
    yield speeding_up(track, bearing, dt, gravity)
    yield jumping(track, dt)
    yield Measure("prop in the floor", np.fmax(-bearing.height, 0), _same(track, SUNK_M))


def _same(track: PropTrack, value: float) -> Array:
    return np.full(len(track.centres), value, float)


def off_free_fall(centres: Array, frame_time: float, gravity: float) -> tuple[float, float]:
    """Return the acceleration that would explain an arc's miss of a parabola, and its tolerance."""
    if len(centres) < 4:  # so few frames fit any parabola
        return 0.0, gravity
    times = np.arange(len(centres)) * frame_time
    free = centres + np.outer(times**2, UP * gravity / 2)
    miss = length(free - np.vander(times, 2) @ np.polyfit(times, free, 1)).mean()
    bend = ARC_MISS * times[-1] ** 2
    return float(miss / bend), float(ARC_M / bend + GRAVITY_SHARE * min(gravity, GRAVITY))


def floating(track: PropTrack, bearing: Bearing, frame_time: float, gravity: float) -> Measure:
    values, tolerances = _same(track, 0), _same(track, gravity)
    for air in spans(bearing.in_air):
        values[air], tolerances[air] = off_free_fall(track.centres[air], frame_time, gravity)
    return Measure("prop floats", values, tolerances)


def slipping(track: PropTrack, bearing: Bearing, frame_time: float) -> Measure:
    """Measure the speed over the floor of the point that a ball stands on."""
    radius = track.prop.radius_m
    values, tolerances = _same(track, 0), _same(track, SLIP_M_S)
    for floor in spans(bearing.on_floor & ~bearing.carried):
        if floor.stop - floor.start < max(BOUNCE_S / frame_time, 2):
            continue
        rolled = rolling_turns(track.centres[floor], radius)
        missed = (turns_between(track.rotations[floor]) - rolled) * FLAT
        slip, speed = (length(_averaged(each, frame_time)) for each in (missed, rolled))
        values[floor][1:] = slip * radius / frame_time
        tolerances[floor][1:] += SLIP_SHARE * speed * radius / frame_time
    return Measure("prop slips", values, tolerances)


def _averaged(steps: Array, frame_time: float) -> Array:
    """Average steps over time, with none beyond the ends: `blur` would repeat the last's noise."""
    return blur(np.pad(steps, [(1, 1), (0, 0)]), frame_time, SLIP_SIGMA_S)[1:-1]


def speeding_up(track: PropTrack, bearing: Bearing, frame_time: float, gravity: float) -> Measure:
    """Measure the speed that a ball gains untouched. Height counts as the speed of a fall from it.

    A flight that never meets the floor is judged as one, by `floating`.
    """
    values, tolerances = _same(track, 0), _same(track, GAIN_M_S)
    lag = max(round(SPEED_S / frame_time), 1)
    window = 2 * round(BOUNCE_S / frame_time / 2) + 1
    for alone in spans(track.is_present & ~bearing.touched):
        if alone.stop - alone.start <= lag or not bearing.on_floor[alone].any():
            continue
        centres, heights = track.centres[alone], bearing.height[alone]
        heights = np.where(heights < ON_FLOOR_M, 0, heights)
        speeds = length(centres[lag:] - centres[:-lag]) / (lag * frame_time)
        speeds = np.sqrt(speeds**2 + gravity * (heights[lag:] + heights[:-lag]))
        speeds = scipy.ndimage.median_filter(speeds, window, mode="mirror")
        values[alone][lag:] = speeds - np.minimum.accumulate(speeds)
        tolerances[alone][lag:] += GAIN_SHARE * speeds
    return Measure("prop slips", values, tolerances)


def usual_steps(steps: Array) -> Array:
    """Return the median of the steps (frames, 3) around each, which follows a real accent."""
    return np.asarray(scipy.ndimage.median_filter(steps, (JUMP_FRAMES, 1), mode="mirror"))


def jump_tolerance(frame_time: float) -> float:
    return JUMP_M + JUMP_M_S2 * frame_time**2


def is_jump(steps: Array, frame_time: float) -> Mask:
    return np.asarray(length(steps - usual_steps(steps)) > jump_tolerance(frame_time))


def jumping(track: PropTrack, frame_time: float) -> Measure:
    """Measure the sudden steps of a ball's centre, and of its surface as it turns."""
    values = _same(track, 0)
    for seen in spans(track.is_present):
        if seen.stop - seen.start > 2:
            moves = np.diff(track.centres[seen], axis=0)
            turns = turns_between(track.rotations[seen]) * track.prop.radius_m
            values[seen][1:] = np.maximum(*(length(x - usual_steps(x)) for x in (moves, turns)))
    return Measure("prop jumps", values, _same(track, jump_tolerance(frame_time)))
