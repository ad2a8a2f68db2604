"""Whether a version came out the same when it was made again. Rounding differs between machines."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import is_prop_track
from archive.engine.kinematics.timeline import Stretch
from archive.engine.kinematics.vectors import Array
from archive.messages import Phrase, Term

TOLERANCE_M = 1e-4
TOLERANCE_RAD = 1e-3  # the same 0.1 mm, at 10 cm from a joint
TRACK_TOLERANCE = 1e-4  # tracks hold metres, directions, weights from 0 to 1, and m/s²
# A time map is straight lines within a quarter of a frame of the true curve, with three decimals.
SAME_LINES_FRAMES, OTHER_LINES_FRAMES = 0.002, 0.502

TimeMap = Sequence[Mapping[str, Any]]


def motion_difference(stored: Motion, again: Motion) -> Phrase | None:
    def layout(motion: Motion) -> tuple[object, ...]:
        s = motion.skeleton
        return (
            len(motion),
            motion.frame_time,
            s.names,
            s.parents,
            s.end_sites,
            s.roles,
            motion.props,
        )

    if layout(stored) != layout(again):
        return Phrase("with other frames, joints or props")

    def gaps(frames: slice) -> Array:
        a, b = stored[frames], again[frames]
        moved = np.abs(b.world.positions - a.world.positions).max((1, 2))
        return np.stack([moved, _angles(a.rotations, b.rotations).max(1)], 1)

    apart, turned = in_blocks(len(stored), gaps).max(0)
    if not apart <= TOLERANCE_M:
        return Phrase("up to {apart:.2f} mm off", apart=apart * 1000)
    at_rest = _angles(stored.skeleton.t_pose, again.skeleton.t_pose).max()
    if not (turned <= TOLERANCE_RAD and at_rest <= TOLERANCE_RAD):
        return Phrase("with a joint turned another way")
    for name in sorted(stored.tracks.keys() | again.tracks.keys()):
        a, b = (motion.tracks.get(name, np.zeros(1)) for motion in (stored, again))
        if not np.abs(a - b).max() <= TRACK_TOLERANCE:
            kind = "prop" if is_prop_track(name) else name.partition("/")[0]
            return Phrase("with another {kind} track", kind=Term(kind))
    return None


def _angles(a: Array, b: Array) -> Array:
    return quat.angle(quat.multiply(quat.inverse(a), b))


def same_time_map(stored: TimeMap, again: TimeMap) -> bool:
    """Compare two time maps frame by frame.

    Their lines may differ, since rounding chooses where a curve is cut into lines.
    """
    try:
        maps = TypeAdapter(list[list[Stretch]]).validate_python([stored, again])
    except ValidationError:
        return False
    cuts = [[(s.first, s.last) for s in lines] for lines in maps]
    sizes = [sum(last - first + 1 for first, last in own) for own in cuts]
    if sizes[0] != sizes[1] or any(last < first for first, last in cuts[0]):
        return False
    if maps[0] == maps[1]:
        return True
    tolerance = SAME_LINES_FRAMES if cuts[0] == cuts[1] else OTHER_LINES_FRAMES
    return bool((np.abs(_by_frame(maps[0]) - _by_frame(maps[1])) <= tolerance).all())


def _by_frame(lines: list[Stretch]) -> Array:
    """Return sorted rows of an input, a frame, whether it changed, and its frame in that input."""
    rows = [
        (s.input, f, s.changed, s.source_of(f)) for s in lines for f in range(s.first, s.last + 1)
    ]
    return np.array(sorted(rows), float)
