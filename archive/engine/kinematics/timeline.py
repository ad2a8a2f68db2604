"""Sampling, mixing and joining motions in time, tracks included."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import interpolate, spans
from archive.engine.kinematics.vectors import Array, Mask, lerp, unit


@dataclass(frozen=True)
class Stretch:
    """One line of a time map: frames `first` to `last` of a result come from one input.

    They run evenly from `source_first` to `source_last` there. Stretches overlap where inputs
    are mixed. `changed` is false where the poses are the input's, at most moved as a whole.
    """

    input: int
    first: int
    last: int
    source_first: float
    source_last: float
    changed: bool

    def source_of(self, frame: float) -> float:
        share = (frame - self.first) / max(self.last - self.first, 1)
        return self.source_first + share * (self.source_last - self.source_first)


def stretches(input: int, first: int, frames: Array, changed: bool = True) -> list[Stretch]:
    """Return the time map of a result's frames from `first` on, taken at `frames` of an input."""
    found, pending = [], [(0, len(frames) - 1)]
    while pending:
        a, b = pending.pop()
        miss = np.abs(frames[a : b + 1] - np.linspace(frames[a], frames[b], b - a + 1))
        if miss.max() > 0.25:
            middle = a + int(miss.argmax())
            pending += [(middle + 1, b), (a, middle)]
        else:
            ends = round(float(frames[a]), 3), round(float(frames[b]), 3)
            found.append(Stretch(input, first + a, first + b, *ends, changed))
    return found


def up_to(time_map: Sequence[Stretch], last: int) -> list[Stretch]:
    """Cut a time map off after this frame of the result."""
    return [
        replace(s, last=last, source_last=s.source_of(last)) if s.last > last else s
        for s in time_map
        if s.first <= last
    ]


def marked(time_map: Sequence[Stretch], changed: Mask) -> list[Stretch]:
    """Return a time map in which these frames count as changed too."""
    found = []
    for stretch in time_map:
        own = changed[stretch.first : stretch.last + 1] | stretch.changed
        for run in sorted([*spans(own), *spans(~own)], key=lambda run: run.start):
            first, last = stretch.first + run.start, stretch.first + run.stop - 1
            a, b = (round(stretch.source_of(frame), 3) for frame in (first, last))
            found.append(Stretch(stretch.input, first, last, a, b, bool(own[run.start])))
    return found


def sample(motion: Motion, frames: Array) -> Motion:
    """Sample a motion at fractional frames, along cubic curves so that speed does not jump."""
    frames = np.clip(frames, 0, len(motion) - 1)
    turns = _padded(quat.continuous(motion.rotations))
    moves = motion.translations
    return replace(
        motion,
        rotations=in_blocks(len(frames), lambda some: unit(_cubic(turns, frames[some]))),
        translations={joint: _cubic(_padded(rows), frames) for joint, rows in moves.items()},
        tracks={name: interpolate(rows, frames) for name, rows in motion.tracks.items()},
    )


def _padded(values: Array) -> Array:
    return np.pad(values, [(1, 2)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")


def _cubic(padded: Array, frames: Array) -> Array:
    """Interpolate padded values at fractional frames, by Catmull-Rom splines."""
    below = frames.astype(int)
    t = (frames - below).reshape((-1,) + (1,) * (padded.ndim - 1))
    a, b, c, d = (padded[below + step] for step in range(4))
    return np.asarray(
        b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    )


def mix(a: Motion, b: Motion, share: Array) -> Motion:
    """Mix two motions frame by frame, from `a` at share 0 to `b` at 1. `share` is (frames,)."""
    # Keep one way round for each joint throughout, or a half turn apart would flip sides.
    change = quat.continuous(quat.multiply(quat.inverse(a.rotations), b.rotations))
    weight = share * (1 - share) + 1e-9
    change = change * np.where(weight @ change[..., 3] < 0, -1.0, 1.0)[:, None]
    whole = 2 * np.arccos(np.clip(change[..., 3], -1, 1))
    turn = quat.about(unit(change[..., :3]), whole * share[:, None])
    rotations = unit(quat.multiply(a.rotations, turn))
    return _combined([a, b], rotations, lambda parts: lerp(parts[0], parts[1], share))


def join(parts: Sequence[Motion]) -> Motion:
    """Join motions one after another, on the first one's skeleton."""
    return _combined(parts, np.concatenate([part.rotations for part in parts]), np.concatenate)


def join_moved(parts: Sequence[Motion], moves: Sequence[tuple[Array, Array] | None]) -> Motion:
    """Join motions, each first moved by any turn and shift. Only one is copied at a time."""
    rotations = np.concatenate([part.rotations for part in parts])
    placed = []
    done = 0
    for part, move in zip(parts, moves, strict=True):
        own = rotations[done : done + len(part)]
        done += len(part)
        if move:
            part = part.moved(*move)
            own[:] = part.rotations
        placed.append(replace(part, rotations=own))
    return _combined(placed, rotations, np.concatenate)


def _combined(
    parts: Sequence[Motion], rotations: Array, combine: Callable[[list[Array]], Array]
) -> Motion:
    joints = {joint for part in parts for joint in part.translations}
    widths = {name: rows.shape[1] for part in parts for name, rows in part.tracks.items()}
    return replace(
        parts[0],
        props=tuple({prop.name: prop for part in parts[::-1] for prop in part.props}.values()),
        rotations=rotations,
        translations={j: combine([part.translation(j) for part in parts]) for j in joints},
        tracks={
            name: combine([part.tracks.get(name, np.zeros((len(part), width))) for part in parts])
            for name, width in widths.items()
        },
    )


def composed(outer: Sequence[Stretch], inner: Sequence[Sequence[Stretch]]) -> list[Stretch]:
    """Return the time map of two edits in a row. `inner` has one for each input of `outer`."""
    found = []
    for later in outer:
        at = np.linspace(later.source_first, later.source_last, later.last - later.first + 1)
        for earlier in inner[later.input]:
            inside = np.flatnonzero((at.round() >= earlier.first) & (at.round() <= earlier.last))
            if len(inside):
                first, last = int(inside[0]), int(inside[-1])
                a, b = (round(earlier.source_of(float(at[i])), 3) for i in (first, last))
                frames = (later.first + first, later.first + last)
                changed = later.changed
                found.append(Stretch(earlier.input, *frames, a, b, changed or earlier.changed))
    return found
