"""Fits a step to the clock: a wait, the dance, and a hold."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease
from archive.engine.kinematics.vectors import Array, lerp, unit

CATCH_UP_S = 0.6  # from a standstill, a dancer is back on the even timing after this long
SPEED_CHANGE_S = 0.12  # the speed changes over about this long
ROUNDS = 12
HURRIED, JITTER_S = 1.3, 0.03  # beyond so many times its speed, it is smoothed over this long


@dataclass(frozen=True)
class Pace:
    """In frames of the result, apart from `enter` and `leave`, which are the step's own."""

    enter: int
    leave: int
    speed: float
    wait: int
    dance: int
    hold: int
    before: int | None = None
    """If it starts from a standstill: how long that lasts before the wait, for a seam's use."""
    after: int | None = None
    """Likewise, if it ends in one."""
    keys: tuple[tuple[float, float], ...] = ()
    """Frames of the dance, with the step's own that fall on them. With none, it goes evenly."""
    swings: tuple[tuple[int, int, int], ...] = ()
    """For a journey: each step's foot, and its own frames from and up to which it is in the air."""

    @property
    def stepping_speed(self) -> float:
        """Its speed from the first key to the last, which leaves out setting off and stopping."""
        if len(self.keys) < 2:
            return self.speed
        (start, first), (stop, last) = self.keys[0], self.keys[-1]
        return (last - first) / (stop - start)


def paced(length: int, pace: Pace, frame_time: float) -> tuple[Array, int]:
    """Return the frames at which to sample a step of this length, and how many precede its time.

    Starting and stopping move nothing between them, so dancers on one count are in unison.
    """
    ticks = np.arange(pace.dance + 1.0)
    ramp = max(min(CATCH_UP_S / frame_time, pace.dance / 2), 1)
    to_first, from_last = (
        (pace.keys[0][0], pace.dance - pace.keys[-1][0]) if pace.keys else (ramp, ramp)
    )
    if pace.after is not None:
        ticks = ticks + _lag(np.arange(pace.dance, -1.0, -1), max(min(ramp, from_last), 1))
    if pace.before is not None:
        ticks = ticks - _lag(np.arange(pace.dance + 1.0), max(min(ramp, to_first), 1))
    middle = pace.enter + pace.speed * ticks
    if pace.keys:
        keys = np.array([(0, pace.enter), *pace.keys, (pace.dance, pace.leave)])
        middle = np.interp(ticks, np.arange(pace.dance + 1), _through(keys, frame_time))
    middle = np.minimum(middle, length - 1)
    if pace.before is None:
        before = pace.enter - pace.speed * np.arange(int(pace.enter / pace.speed), 0, -1)
        before = np.append(before, np.full(pace.wait, middle[0]))
    else:
        before = np.full(pace.before + pace.wait, middle[0])
    if pace.after is None:
        count = max(int((length - 1 - middle[-1]) / pace.speed), pace.hold)
        after = np.minimum(middle[-1] + pace.speed * np.arange(1, count + 1), length - 1)
    else:
        after = np.full(pace.hold + pace.after, middle[-1])
    return np.concatenate([before, middle, after]), len(before) - pace.wait


def _lag(ticks: Array, ramp: float) -> Array:
    """Return how far a dancer who starts from a standstill is behind, until they have caught up."""
    share = np.minimum(ticks / ramp, 1)
    return np.asarray(ramp * share * (1 - share) ** 2)


def _through(keys: Array, frame_time: float) -> Array:
    """Return a frame for each tick that passes through the keys, at a speed that never jumps.

    `keys` is (count, 2): ticks with their frames, from tick 0 to the last.
    """
    ticks, wanted = keys[:, 0], np.diff(keys[:, 1])
    every = np.arange(round(ticks[-1]) + 1)
    stretch = np.clip(np.searchsorted(ticks, every[:-1] + 0.5) - 1, 0, len(wanted) - 1)
    log_speed = np.zeros(len(every) - 1)
    for _ in range(ROUNDS):
        frames = np.append(0, np.cumsum(np.exp(log_speed)))
        lacking = np.log(wanted / np.diff(np.interp(ticks, every, frames)))
        log_speed += blur(lacking[stretch], frame_time, SPEED_CHANGE_S)
    frames = np.append(0, np.cumsum(np.exp(log_speed)))
    # What is left after those rounds is small, and is taken out evenly between the keys.
    return np.asarray(np.interp(frames, np.interp(ticks, every, frames), keys[:, 1]))


def without_hurried_jitter(motion: Motion, frames: Array) -> Motion:
    """Smooth a motion that was sampled at these frames, where it is much faster than it was.

    Twice the speed makes a capture's jitter four times as sharp.
    """
    dt = motion.frame_time
    share = ease((blur(np.gradient(frames), dt, SPEED_CHANGE_S) - HURRIED) / 0.4)
    if not share.any():
        return motion
    turns = quat.continuous(motion.rotations)
    rotations = unit(lerp(turns, blur(turns, dt, JITTER_S), share[:, None]))
    moves = {
        joint: lerp(at, blur(at, dt, JITTER_S), share) for joint, at in motion.translations.items()
    }
    return replace(motion, rotations=rotations, translations=moves)
