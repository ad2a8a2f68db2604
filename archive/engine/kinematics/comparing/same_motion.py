"""Tells whether one motion is a copy of another, or of a run of its frames.

It compares the distances between joints, in units of the body's size. Those outlast all that a
program changes in saving a file: names, End Sites, axes, the unit and the order of angles.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.body.conventions import AXES, converted, up_axis
from archive.engine.kinematics.comparing.likeness import SCALE, SIGMA_S, STEP_S, WIDTH, feature_rows
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur_reach, interpolate
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Skeleton
from archive.engine.kinematics.vectors import Array, Indices, length

Joints = tuple[int, ...]

TOLERANCE = 0.01  # of the body's size, or about 4 mm: what rounding to whole degrees leaves
AGREEING_SHARE = 0.95  # of the frames: a new frame rate blunts the sharpest moments
LEAST_MOVEMENT = 0.001  # of the body's size. Two takes may well share a pose that is held.
MOVEMENT_OVER_ERROR = 5  # two takes that hardly move differ by as much as they move
FEWEST_FRAMES = 8
MOST_POINTS = 12  # of a skeleton that is no body
PROBES = 12  # frames by which a copy is placed in its source
SAME_RATE = 0.001  # nearer than this, two frame times differ by rounding
BONE_COLUMNS = 27  # of the features: directions, which need no true frame rate
FEATURE_SLACK = 4  # hundredths in a direction, for rounding on both sides
SEARCHED_S = 3.0  # of each part of a copy


@dataclass(frozen=True)
class Copied:
    """Where a copy's first and last frame are in its source."""

    first: float
    last: float
    is_whole: bool
    is_in_place: bool
    """Whether it also stands and travels as its source does."""
    error: float
    """The RMS difference in the distances between joints, in units of the body's size."""


def copied_from(copy: Motion, source: Motion) -> Copied | None:
    """Find the frames of `source` that `copy` repeats, if it does."""
    if len(copy) < FEWEST_FRAMES:
        return None
    found = [
        copied
        for ours, theirs in _counterparts(copy.skeleton, source.skeleton)
        for copied in _fits(_points(copy, ours), _points(source, theirs), copy, source)
    ]
    return min(found, key=lambda each: each.error, default=None)


def _counterparts(copy: Skeleton, source: Skeleton) -> set[tuple[Joints, Joints]]:
    """Pair some joints of two skeletons by role, and by place, as new names can shift a role."""
    pairings = set()
    if copy.is_body and source.is_body:
        pairings.add((_limbs(copy), _limbs(source)))
    if copy.joint_count == source.joint_count >= 3:
        same = dict(zip(_joints(source), _joints(copy), strict=True))
        spread = _joints(source)[:: -math.ceil(source.joint_count / MOST_POINTS)]
        chosen = tuple(j for j in _limbs(source) if j in same) if source.is_body else spread
        pairings.add((tuple(same[joint] for joint in chosen), chosen))
    return pairings


def _limbs(skeleton: Skeleton) -> Joints:
    return tuple(skeleton[f"{side}-{part}"] for side in SIDES for part in LEG + ARM)


def _joints(skeleton: Skeleton) -> Joints:
    return tuple(joint for joint in range(len(skeleton)) if joint not in skeleton.end_sites)


def _fits(ours: Array, theirs: Array, copy: Motion, source: Motion) -> Iterator[Copied]:
    """Yield each way in which the copy's points repeat the source's."""
    own_shapes, shapes = _shapes(ours), _shapes(theirs)
    for step, skipped in _spacings(copy.frame_time, source.frame_time):
        inner = slice(skipped, -1)
        if (frames := _aligned(own_shapes[inner], shapes, step)) is None:
            continue
        if (error := _error(own_shapes[inner], interpolate(shapes, frames))) is None:
            continue
        first = max(frames[0] - skipped * step, 0)
        last = min(frames[-1] + step, len(source) - 1)
        is_whole = last - first >= len(source) - 2 - max(step, 1)
        in_place = _is_in_place(ours[inner], interpolate(theirs, frames))
        yield Copied(float(first), float(last), bool(is_whole), in_place, error)


def _points(motion: Motion, joints: Joints) -> Array:
    """Return (frames, points, 3), from a slice so that the motion keeps no `world`."""
    return motion[:].per_frame(lambda part: part.world.positions[:, joints])


def _shapes(points: Array) -> Array:
    """Return (frames, pairs): the distances between the points, over their mean in that frame."""
    pairs = zip(*np.triu_indices(points.shape[1], 1), strict=True)
    distances = np.stack([length(points[:, a] - points[:, b]) for a, b in pairs], 1)
    return np.asarray(distances / np.maximum(distances.mean(1, keepdims=True), 1e-12))


def _spacings(copy_s: float, source_s: float) -> Iterator[tuple[float, int]]:
    """Yield the source's frames for each of the copy's, and how many to skip as a rest pose."""
    yield 1.0, 1  # frame for frame, whatever rate the file claims
    # A frame time is often written with few digits.
    whole_rates = max(round(1 / source_s), 1) / max(round(1 / copy_s), 1)
    for step in {copy_s / source_s, whole_rates}:
        if abs(step - 1) > SAME_RATE:
            yield from ((step, 0), (step, 1))


def _aligned(copy: Array, source: Array, step: float) -> Array | None:
    """Return the source's frame for each of the copy's, from the start that fits best."""
    offsets = step * np.arange(len(copy))
    starts = np.arange(math.floor(len(source) - offsets[-1]))
    if not len(starts):
        return None
    costs = np.zeros(len(starts))
    for probe in np.linspace(0, len(copy) - 1, PROBES).astype(int):
        costs += length(interpolate(source, starts + offsets[probe]) - copy[probe])
    return np.asarray(starts[costs.argmin()] + offsets)


def _error(copy: Array, source: Array) -> float | None:
    """Return the RMS difference, or None if it is more than saving a file explains."""
    errors = np.sqrt(np.square(copy - source).mean(1))
    agree = errors < TOLERANCE
    if agree.mean() < AGREEING_SHARE:
        return None
    # Rounded bones give a steady difference, so only what changes is set against the movement.
    movement, jitter = (np.sqrt(v[agree].var(0).mean()) for v in (source, copy - source))
    if movement < max(LEAST_MOVEMENT, MOVEMENT_OVER_ERROR * jitter):
        return None
    return float(np.sqrt(np.square(errors).mean()))


def _is_in_place(copy: Array, source: Array) -> bool:
    own_size, size = (length(p - p.mean(1, keepdims=True)).mean() for p in (copy, source))
    return bool(length(copy / own_size - source / size).mean() < 5 * TOLERANCE)


class FeatureSieve:
    """The stored features of many motions, to find the few that a copy can have come from."""

    def __init__(self, features: Sequence[bytes]) -> None:
        self._samples = np.frombuffer(b"".join(features), np.int8).reshape(-1, WIDTH)
        self._ends = np.cumsum([len(each) // WIDTH for each in features])

    def possible_sources(self, copy: Motion) -> Indices:
        """Return the places of those that have most of the copy's start, middle and end.

        Those that have all three come first. One alone says little, as takes start alike.
        """
        if not (copy.skeleton.is_body and len(self._samples)):
            return np.zeros(0, int)
        count = min(copy.frames_in(SEARCHED_S) + 1, len(copy))
        firsts = np.unique(np.linspace(0, len(copy) - count, 3).astype(int))
        # A dancer on the floor may have been turned on import.
        ups = ["y"] if up_axis(copy) == ("y", True) else AXES
        votes = np.zeros(len(self._ends), int)
        for first in firsts:
            part = copy[first : first + count]
            starts = np.concatenate([self._starts(converted(part, 1.0, up)) for up in ups])
            votes[np.unique(np.searchsorted(self._ends, starts, side="right"))] += 1
        places = np.flatnonzero(2 * votes > len(firsts))
        return places[np.argsort(-votes[places], kind="stable")]

    def _starts(self, part: Motion) -> Indices:
        """Find the runs of samples that lie on this part's own curve, wherever they were taken.

        Each span of one step holds one of its source's samples, so that is within the span's range.
        """
        margin = blur_reach(part.frame_time, SIGMA_S) // 2 + 1  # an end is blurred differently
        edges = np.arange(margin, len(part) - 1 - margin, STEP_S / part.frame_time)
        if len(edges) < 2:
            return np.zeros(0, int)
        rows = SCALE * feature_rows(part)[:, :BONE_COLUMNS]
        starts = np.arange(len(self._samples) - len(edges) + 2)
        for place in range(len(edges) - 1):
            span = rows[math.floor(edges[place]) : math.ceil(edges[place + 1]) + 1]
            lows, highs = span.min(0) - FEATURE_SLACK, span.max(0) + FEATURE_SLACK
            for column in range(BONE_COLUMNS):
                values = self._samples[place:, column][starts]
                starts = starts[(values >= int(lows[column])) & (values <= int(highs[column]))]
        return starts
