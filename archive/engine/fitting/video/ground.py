"""What one camera cannot see, settled by physics: where the floor is, and how far away the dancer.

A foot that is still in the picture is planted. Planted feet lie in one plane, over time the weight
is above them, and in flight the body falls freely.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy

from archive.engine.fitting.body import BodySite
from archive.engine.fitting.video.rays import HEELS, TOES, Rays
from archive.engine.kinematics.ground.contacts import GRAVITY
from archive.engine.kinematics.signals import blur, debounce, rate, spans
from archive.engine.kinematics.vectors import UP, Array, Mask, dot, length, unit

_SOLE = (
    BodySite("LeftFoot", (0, -0.07, -0.04)),
    BodySite("LeftToeBase", (0, -0.02, 0.02), on_parent=True),
)
SOLES = tuple(site for left in _SOLE for site in (left, left.mirrored()))
"""The two heels, and then the two balls of the feet."""
STILL_M_S, STILL_SHARE, FLICKER_S = 0.3, 0.25, 0.08
RAISED_M = 0.07  # a still point that is this far above another is held in the air
ROLL, PITCH = np.radians(3), np.radians(15)  # how far from level a camera usually is
TRIPOD_M = 1.4, 0.35  # how high a near camera is, give or take
LEAN, PLANE_M, MEMORY_S = np.radians(5), 0.04, 0.5
SIZE_SHARE, SLIP_M_S, LEVEL_M, ACCELERATION = 0.05, 0.3, 0.04, 4.0
FALLING, LONGEST_FLIGHT_S = (0.5, 1.6), 1.0


class SeenFloor(NamedTuple):
    """The plane `up` · p = `level`, in the camera's axes."""

    up: Array
    level: float

    def heights(self, points: Array) -> Array:
        return np.asarray(points @ self.up - self.level)


def still_soles(rays: Rays, distance: Array) -> Mask:
    """Mark the soles that are still, (frames, soles).

    The threshold grows with the feet's own speed, as a tracker's noise does.
    """
    dt = rays.frame_time
    own = HEELS + TOES
    speeds = length(rate(blur(rays.directions[:, own], dt, 0.04), dt)) * distance[:, None]
    still = speeds < STILL_M_S + STILL_SHARE * blur(speeds.mean(1, keepdims=True), dt, 0.3)
    flicker = round(FLICKER_S / dt)
    still &= rays.weights[:, own] > 0
    return np.stack([debounce(each, flicker, flicker) for each in still.T], 1)


def planted_soles(still: Mask, soles: Array, up: Array, frame_time: float) -> Mask:
    heights = blur(soles @ up, frame_time, 0.05)
    planted = still & (heights < heights.min(1, keepdims=True) + RAISED_M)
    flicker = round(FLICKER_S / frame_time)
    return np.stack([debounce(each, flicker, flicker) for each in planted.T], 1)


def floor_under(soles: Array, planted: Mask, centre: Array, frame_time: float) -> SeenFloor:
    """Fit the floor by least squares in the slopes a and b, where `up` is along (a, 1, b)."""
    if not planted.any():  # the feet never rest, so the lowest stands in
        planted = soles[..., 1] == soles[..., 1].min(1, keepdims=True)
    down = planted.any(1)
    points = soles[planted]
    support = (soles * planted[..., None]).sum(1)[down] / planted.sum(1)[down, None]
    above = (centre[down] - support).mean(0)
    spread = points - points.mean(0)
    # Errors last a while, so a take is worth only so many sightings, and never very many.
    worth = np.sqrt(min(down.sum() * frame_time / MEMORY_S, 10) / len(points)) / PLANE_M
    lean = LEAN + 0.1 * frame_time**-1 / down.sum()  # in a brief take the weight may be anywhere
    sure = min(1.0, float(length(above))) / lean  # a dancer who lies down says little
    rows = np.vstack([spread[:, [0, 2]] * worth, np.eye(2) * sure, np.diag([1 / ROLL, 1 / PITCH])])
    wanted = np.r_[-spread[:, 1] * worth, sure * above[[0, 2]] / max(above[1], 0.3), 0, 0]
    x, y, z = points.mean(0)
    give = TRIPOD_M[1] + 0.05 * abs(z)  # a far camera may be on a balcony
    rows = np.vstack([rows, [x / give, z / give]])
    wanted = np.r_[wanted, -(TRIPOD_M[0] + y) / give]
    a, b = np.linalg.lstsq(rows, wanted)[0]
    up = unit(UP + np.array([a, 0, b]))
    return SeenFloor(up, float(np.median(points @ up)))


def flights(planted: Mask, centre: Array, floor: SeenFloor, frame_time: float) -> Mask:
    """Mark the frames in which no foot is planted, and the body falls about as gravity has it."""
    flying = np.zeros(len(planted), bool)
    for span in spans(np.asarray(~planted.any(1))):
        heights = floor.heights(centre[span])
        if 4 <= len(heights) <= LONGEST_FLIGHT_S / frame_time:
            middle = np.arange(len(heights))[len(heights) // 6 : len(heights) - len(heights) // 6]
            fall = -2 * np.polyfit(middle * frame_time, heights[middle], 2)[0] / GRAVITY
            flying[span] = FALLING[0] < fall < FALLING[1]
    return flying


def further_by(
    by_size: Array,
    hips: Array,
    soles: Array,
    centre: Array,
    planted: Mask,
    floor: SeenFloor,
    frame_time: float,
) -> Array:
    """Return how far to move the body along the ray to its hips, (frames,), by least squares."""
    count = len(hips)
    dt = frame_time
    ray = unit(hips)
    now = length(hips)
    same: Any = scipy.sparse.eye_array(count, format="csr")
    first = (same[1:] - same[:-1]) / dt
    second = (first[1:] - first[:-1]) / dt
    terms: list[tuple[Any, Any, Any]] = [(same, by_size - now, 1 / (SIZE_SHARE * by_size))]
    for points, down in zip(soles.transpose(1, 0, 2), planted.T, strict=True):
        slip = dot(np.diff(points, axis=0), ray[1:]) / dt
        terms.append((first, -slip, (down[1:] & down[:-1]) / SLIP_M_S))
        rise = scipy.sparse.diags_array(ray @ floor.up, format="csr")
        terms.append((rise, -floor.heights(points), down / LEVEL_M))
    flying = flights(planted, centre, floor, dt)[1:-1]
    pushed = np.diff(centre, 2, axis=0) / dt**2 + GRAVITY * flying[:, None] * floor.up
    terms.append((second, -dot(pushed, ray[1:-1]), np.where(flying, 10, 1) / ACCELERATION))
    rows = scipy.sparse.vstack([scipy.sparse.diags_array(w) @ a for a, _, w in terms])
    wanted = np.concatenate([b * w for _, b, w in terms])
    return np.asarray(scipy.sparse.linalg.spsolve((rows.T @ rows).tocsc(), rows.T @ wanted))
