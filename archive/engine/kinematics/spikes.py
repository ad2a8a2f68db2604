"""Finds and repairs glitches: leaps of a joint that no limb could make."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import debounce, ease, spans
from archive.engine.kinematics.vectors import Array, Indices, length, lerp

# A leap is a step between two frames that is this far from the median of the steps around it. The
# median follows a real accent, in which speed builds up and then stops.
LEAP_M, LEAP_M_S2 = 0.1, 300.0
SCATTER = 3.0  # it must also be this many times what the steps around it differ by
AROUND = 4  # steps on each side
RETURNS_S = 0.05  # a joint that leaps back within this time was only lost for those frames
EASED_S = 0.1  # a leap with no way back is spread over this time on each side
TURNED_RAD, SHIFTED_M = np.radians(2), 0.01  # a joint that leaps by less is left as it is


@dataclass(frozen=True)
class Spike:
    frames: slice
    """Those that a repair replaces."""
    joint: int
    size_m: float
    tolerance_m: float
    lands: int | None = None
    """The first frame after a leap that has no way back."""


def _neighbours(steps: Indices, count: int) -> Indices:
    """Return the steps around each step, shifted inwards at a clip's ends.

    The shape is (steps, 2 * AROUND + 1).
    """
    width = min(2 * AROUND + 1, count)
    return np.clip(steps - AROUND, 0, count - width)[:, None] + np.arange(width)


def find_spikes(motion: Motion) -> list[Spike]:
    if len(motion) < AROUND + 2:
        return []
    limit = max(LEAP_M, LEAP_M_S2 * motion.frame_time**2)
    count = len(motion)
    before, after = motion.world.positions[:-1], motion.world.positions[1:]
    sizes = in_blocks(count - 1, lambda frames: length(after[frames] - before[frames]))
    at, joints = np.nonzero(sizes > limit / 2)
    near = _neighbours(at, count - 1), joints[:, None]
    around = after[near] - before[near]
    usual = np.median(around, axis=1)
    off = length(after[at, joints] - before[at, joints] - usual)
    leaps = (off > limit) & (off > SCATTER * np.median(length(around - usual[:, None]), axis=1))
    at, joints, off = at[leaps], joints[leaps], off[leaps]
    found = []
    returns = max(motion.frames_in(RETURNS_S), 1)
    for run in spans(debounce(np.isin(np.arange(count - 1), at), returns, 0)):
        first = run.start + 1
        stop = run.stop
        lands = None
        if first <= returns:  # the frames before it are the odd ones
            first = 0
        elif stop >= count - returns:
            stop = count
        elif first == stop:
            reach = max(motion.frames_in(EASED_S), 1)
            lands = first
            first = max(first - reach, 1)
            stop = min(stop + reach, count - 1)
        worst = np.where((at >= run.start) & (at < run.stop), off, 0).argmax()
        found.append(Spike(slice(first, stop), int(joints[worst]), float(off[worst]), limit, lands))
    return [spike for spike in found if spike.frames.stop - spike.frames.start < count - 1]


def repaired(motion: Motion, spikes: list[Spike], keep: frozenset[int] = frozenset()) -> Motion:
    """Repair the spikes. Only the joints that leapt are changed, and none of those in `keep`."""
    if not spikes:
        return motion
    rotations = np.array(motion.rotations)
    translations = {joint: np.array(rows) for joint, rows in motion.translations.items()}
    for spike in spikes:
        frames = spike.frames
        repair = _bridged if spike.lands is None else _eased
        turned, shifted = repair(motion, spike)
        leapt = (
            quat.angle(quat.multiply(quat.inverse(turned), rotations[frames])).max(0) > TURNED_RAD
        )
        leapt[[*keep]] = False
        rotations[frames, leapt] = turned[:, leapt]
        for joint, rows in shifted.items():
            if length(rows - translations[joint][frames]).max() > SHIFTED_M:
                translations[joint][frames] = rows
    return replace(motion, rotations=rotations, translations=translations)


def _bridged(motion: Motion, spike: Spike) -> tuple[Array, dict[int, Array]]:
    """Return rotations and translations for the lost frames, from the sound ones beside them."""
    a = spike.frames.start - 1
    b = spike.frames.stop
    if a < 0:  # at a clip's end, both sound frames are on one side
        a = b
        b = b + 1
    elif b == len(motion):
        a, b = a - 1, a
    share = (np.arange(spike.frames.start, spike.frames.stop) - a) / (b - a)
    lines = {joint: lerp(rows[a], rows[b], share) for joint, rows in motion.translations.items()}
    return quat.slerp(motion.rotations[a], motion.rotations[b], share[:, None]), lines


def _eased(motion: Motion, spike: Spike) -> tuple[Array, dict[int, Array]]:
    """Return rotations and translations that spread a leap over the frames around it.

    Those frames keep their own movement.
    """
    assert spike.lands is not None
    frames = np.arange(spike.frames.start, spike.frames.stop)
    last = spike.lands - 1
    share = ease((frames - frames[0] + 1) / (len(frames) + 1)) - (frames > last)
    around = _neighbours(np.array([last]), len(motion) - 1)[0]
    turns = motion.rotations
    usual = np.median(
        quat.to_vector(quat.multiply(turns[around + 1], quat.inverse(turns[around]))), 0
    )
    due = quat.multiply(quat.from_vector(usual), turns[last])
    leap = quat.to_vector(quat.multiply(turns[last + 1], quat.inverse(due)))
    shifted = {}
    for joint, rows in motion.translations.items():
        step = rows[last + 1] - rows[last] - np.median(rows[around + 1] - rows[around], 0)
        shifted[joint] = rows[frames] + np.outer(share, step)
    return quat.multiply(quat.from_vector(share[:, None, None] * leap), turns[frames]), shifted
