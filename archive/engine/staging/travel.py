"""Takes a step along a route. Its rhythm and carriage stay, and its footprints are laid anew."""

from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import lowpass
from archive.engine.kinematics.vectors import (
    FLAT,
    LEFT,
    Array,
    dot,
    length,
    unit,
    wrapped,
)
from archive.engine.staging.footprints import CLEAR_M, STEP_M, Footprint, footprints_of
from archive.engine.staging.resting import Stance
from archive.engine.staging.walking import walked_over
from archive.errors import ArchiveError

FULL_STEP_S = 0.3  # a quicker one gains less ground
OWN_PATH_HZ = 0.35  # slower movement of the pelvis is the step's travel, and faster its sway
OWN_PATH_SHARE = 0.33  # of the rate of footfalls; a quick step sways at half that rate
LONGEST_STRIDE, WIDEST_STRIDE = 0.9, 0.7  # of the leg's length
EASY_STRIDE = 0.6  # on average, as a journey starts and ends with short ones
WIDEST_TURN = np.radians(80)  # from one footprint to the next
PASSES_M, PASSES_ASIDE_M = 0.12, 0.03  # how far a foot may cross the other's line
TWIST = np.radians(12)  # feet that are turned further against each other do not cross


class TooFarError(ArchiveError):
    def __init__(self, times: float) -> None:
        super().__init__(
            "mark-too-far",
            "The mark is too far for this step: it needs {times:.2g} times as long.",
            times=times,
        )
        self.times = times


def steps_for(metres: float, motion: Motion) -> float:
    """About how many footfalls a journey needs, if its strides are to be easy ones."""
    return 2 + metres / (EASY_STRIDE * motion.skeleton.leg_length) if metres else 0


def on_the_spot(motion: Motion, enter: int, leave: int) -> Motion:
    """The step comes back to the place and the facing that it starts from."""
    prints, at = footprints_of(motion), motion.position("pelvis") * FLAT
    drift, turn = at[leave] - at[enter], wrapped(motion.facing[leave] - motion.facing[enter])
    for foot in prints:
        for rank, each in enumerate(foot):
            share = np.clip((each.seen - enter) / (leave - enter), 0, 1) if rank else 0
            each.turn = -turn * float(share)
            from_path = each.own - at[enter] - share * drift
            each.at = at[enter] + quat.rotate(quat.yaw(each.turn), from_path)
    return walked_over(motion, prints, None)


def along(motion: Motion, route: Array, opening: Stance, closing: Stance) -> Motion:
    """`route` is (samples, 3): x, z and facing. The step starts and ends on both feet."""
    prints, dt, leg = footprints_of(motion), motion.frame_time, motion.skeleton.leg_length
    way = CubicSpline(np.linspace(0, 1, len(route)), np.insert(route, 1, 0, axis=1))
    step_s = (
        float(np.median(np.diff(np.sort([each.frames.start for f in prints for each in f])))) * dt
    )
    own_path_hz = max(OWN_PATH_HZ, OWN_PATH_SHARE / max(step_s, FULL_STEP_S))
    path = lowpass(motion.position("pelvis") * FLAT, dt, own_path_hz)
    facing = lowpass(motion.facing, dt, own_path_hz)
    # A run's own stride is longer than any that is asked of another step.
    own_stride = max(float(length(np.diff([p.own for p in f], axis=0)).max()) / 2 for f in prints)
    limits = np.array([WIDEST_STRIDE * leg, max(LONGEST_STRIDE * leg, own_stride)])
    falls = _phases(prints, dt)
    for (_, each, _), here in zip(falls, _places(way, falls, limits), strict=True):
        each.turn = float(here[3] - facing[each.seen])
        each.at = here[:3] + quat.rotate(quat.yaw(each.turn), each.own - path[each.seen])
    for end, stance in ((0, opening), (-1, closing)):
        here = way(-end)
        for (x, z, heading), foot, own in zip(stance, FEET, prints, strict=True):
            each = own[end]
            each.at = here[:3] + quat.rotate(quat.yaw(here[3]), np.array([x, 0, z]))
            each.turn = float(here[3] - motion.facing[end])
            each.turn += wrapped(
                here[3] + heading - quat.yaw_of(motion.attitude(foot)[end]) - each.turn
            )
    _uncross(prints, falls, motion.facing)
    return walked_over(motion, prints, way([0, 1]))


def _places(way: CubicSpline, falls: list[tuple[int, Footprint, float]], limits: Array) -> Array:
    """(footfalls, 4) on the route. They keep to its timing as far as the strides allow."""
    fine = np.linspace(0, 1, 101)
    on_route, sides, timely = (
        way(fine),
        [fall[0] for fall in falls],
        np.array([f[2] for f in falls]),
    )

    def strain(behind: Array, ahead: Array, aside: float = 1) -> Array:
        shares = _stride(behind, ahead)[..., ::2] / limits * [aside, 1]
        turn = np.abs(ahead[..., 3] - behind[..., 3]) / WIDEST_TURN
        return np.asarray(np.maximum(np.linalg.norm(shares, axis=-1), turn))

    # Only the leading foot gains ground sideways, so that way costs twice.
    effort = np.append(0, np.cumsum(strain(on_route[:-1], on_route[1:], 2) + 1e-6))
    due, least = np.interp(np.append(0, timely), fine, effort), np.inf
    for most in (np.inf, 0.95, 0.85, 0.7, 0.0):
        phases = np.interp(
            _no_faster(due, max(most, effort[-1] / (len(falls) - 1)))[1:], effort, fine
        )
        last, places, worst = [way(0), way(0)], [], 0.0
        for rank, (side, phase) in enumerate(zip(sides, phases, strict=True)):
            behind, here = last[1 - side], way(phase)
            if side in sides[rank + 1 :]:  # it may not cross the other foot's line by much
                aside, _, ahead = _stride(behind, here)
                over = aside * (2 * side - 1) - (PASSES_M if abs(ahead) > 0.15 else PASSES_ASIDE_M)
                left = quat.rotate(quat.yaw((behind[3] + here[3]) / 2), LEFT)
                here[:3] -= left * (2 * side - 1) * max(over, 0)
            last[side] = here
            places.append(here)
            worst = max(worst, float(strain(behind, here)))
        if worst <= 1:
            return np.array(places)
        least = min(least, worst)
    raise TooFarError(least)


def _no_faster(due: Array, most: float) -> Array:
    """As near to `due` as steps of at most this size come. The last step only closes the feet."""
    if np.diff(due).max() <= most:
        return due
    ramp = most * np.minimum(np.arange(len(due)), len(due) - 2)
    late = np.minimum.accumulate(due - ramp) + ramp
    early = np.maximum.accumulate((due - ramp)[::-1])[::-1] + ramp
    return np.asarray(np.clip((late + early) / 2, due[-1] - ramp[-1] + ramp, ramp))


def _stride(behind: Array, ahead: Array) -> Array:
    """From one place on a route to others, as the dancer between them sees it."""
    return quat.rotate(quat.yaw(-(behind[..., 3] + ahead[..., 3]) / 2), (ahead - behind)[..., :3])


def _uncross(
    prints: list[list[Footprint]], falls: list[tuple[int, Footprint, float]], facing: Array
) -> None:
    """A step that crosses the feet keeps doing so only where they stay one before the other."""
    standing = [foot[0] for foot in prints]
    for rank, (side, each, _) in enumerate(falls):
        other, way, standing[side] = standing[1 - side], 1 - 2 * side, each
        heading = facing[each.frames.start] + (each.turn + other.turn) / 2
        was = quat.rotate(quat.yaw(-facing[each.frames.start]), each.own - other.own)
        now = quat.rotate(quat.yaw(-heading), each.at - other.at)
        room = (
            min(way * was[0], CLEAR_M)
            if now[2] * np.sign(was[2]) > abs(was[2]) - STEP_M
            else CLEAR_M
        )
        room = CLEAR_M if abs(each.turn - other.turn) > TWIST or rank > len(falls) - 5 else room
        if each is not prints[side][-1]:
            each.at = each.at + quat.rotate(quat.yaw(heading), LEFT) * way * max(
                room - way * now[0], 0
            )
    side = falls[-1][0]  # the foot that closes must not stand where the other one ends
    before, end = prints[side][-2], prints[1 - side][-1]
    if before is not prints[side][0]:
        outwards = unit((prints[side][-1].at - end.at) * FLAT)
        before.at = before.at + outwards * max(
            CLEAR_M - float(dot(before.at - end.at, outwards)), 0
        )


def _phases(prints: list[list[Footprint]], dt: float) -> list[tuple[int, Footprint, float]]:
    """Each footfall in turn, with its share of the route: one stride past the other foot."""
    falls = [
        (each.frames.start, side, each, (each.frames.start - before.frames.stop) * dt)
        for side, foot in enumerate(prints)
        for before, each in pairwise(foot)
    ]
    strides, found = [0.0, 0.0], []
    for _, side, each, seconds in sorted(falls, key=lambda fall: fall[:2]):
        strides[side] = max(strides[side], strides[1 - side] + min(seconds / FULL_STEP_S, 1))
        found.append((side, each, strides[side]))
    if not min(strides):
        raise TooFarError(2)
    return [(side, each, min(far / min(strides), 1)) for side, each, far in found]
