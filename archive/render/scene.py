"""One description of what there is to see, for every way of drawing it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import prop_positions
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.surface import head_centre
from archive.engine.kinematics.vectors import Array

COLOURS = {
    "floor": "#4a5261",
    "ghost": "#7d8696",
    "prop": "#f2c94c",
    "trunk": "#e8e4da",
    "left": "#4fb3ff",
    "right": "#ff8a5c",
}
"""By style, in drawing order: later ones cover earlier ones."""

GRID_M = 1.0
MOST_GRID_LINES = 80
HEAD_RADIUS = 0.055  # of the body's height


@dataclass(frozen=True)
class Lines:
    style: str
    ends: Array
    """(frames, lines, 2, 3). The last frame stays; NaN hides a line."""


@dataclass(frozen=True)
class Ball:
    style: str
    centre: Array
    """(frames, 3). NaN hides it."""
    radius: float


@dataclass(frozen=True)
class Scene:
    frames: int
    frame_time: float
    shapes: tuple[Lines | Ball, ...]
    focus: Array
    """(frames, 3): the point that a following camera looks at."""
    size: float
    """How many metres a view must be high to hold the figures."""
    facing: float
    """The heading of the first figure at its start."""


def figure_shapes(motion: Motion, style: str | None = None) -> list[Lines | Ball]:
    """A stick figure, its left and right in different styles unless one is given."""
    skeleton, at = motion.skeleton, motion.world.positions
    parents = np.array(skeleton.parents)
    pelvis = skeleton.roles.get("pelvis", 0)
    drawn = skeleton.carries[pelvis] & (np.arange(len(skeleton)) > pelvis)
    styles = np.full(len(skeleton), "trunk")
    shapes: list[Lines | Ball] = []
    if skeleton.is_body:
        for side in SIDES:
            styles[
                skeleton.carries[[skeleton[f"{side}-hip"], skeleton[f"{side}-shoulder"]]].any(0)
            ] = side
        # Beyond the head and the hands, files hold eyes, fingers and helpers of any size.
        for end, tip in [("head", ""), *((f"{s}-hand", f"{s}-fingertip") for s in SIDES)]:
            if end in skeleton.roles:
                kept = skeleton.carries[:, skeleton.roles.get(tip, skeleton[end])]
                drawn &= kept | ~skeleton.carries[skeleton[end]]
        drawn &= skeleton.carries[:, list(skeleton.roles.values())].any(1)
        joint, centre = head_centre(skeleton)
        offset = quat.rotate(
            quat.inverse(skeleton.t_pose[joint]), centre - skeleton.standing[joint]
        )
        head = at[:, joint] + quat.rotate(motion.world.rotations[:, joint], offset)
        shapes.append(Ball(style or "trunk", head, HEAD_RADIUS * skeleton.height))
    shapes += [Ball(style or "prop", prop_positions(motion, p), p.radius_m) for p in motion.props]
    for own in np.unique(styles[drawn]):
        joints = np.flatnonzero(drawn & (styles == own))
        shapes.append(
            Lines(style or str(own), np.stack([at[:, parents[joints]], at[:, joints]], 2))
        )
    return shapes


def floor_grid(points: Array, height: float) -> Lines:
    """A grid that reaches a metre beyond the points (..., 3)."""
    flat = points.reshape(-1, 3)[:, ::2]
    step = GRID_M * np.ceil((np.ptp(flat, axis=0).max() + 2) / GRID_M / MOST_GRID_LINES)
    (x0, z0), (x1, z1) = np.floor((flat.min(0) - 1) / step), np.ceil((flat.max(0) + 1) / step)
    lines = [((x, z0), (x, z1)) for x in np.arange(x0, x1 + 1)]
    lines += [((x0, z), (x1, z)) for z in np.arange(z0, z1 + 1)]
    return Lines("floor", np.insert(np.array(lines) * step, 1, height, axis=2)[None])


def scene_of(motions: Sequence[Motion]) -> Scene:
    first = motions[0]
    everything = np.concatenate([motion.world.positions.reshape(-1, 3) for motion in motions])
    root = first.world.positions[:, first.skeleton.roles.get("pelvis", 0)]
    floor, facing = float(everything[:, 1].min()), 0.0
    if first.skeleton.is_body:
        floor, facing = float(find_contacts(first).floor.under(root).mean()), float(first.facing[0])
    size = max(float(everything[:, 1].max()) - floor, 0.5) + 0.35
    focus = root.copy()
    focus[:, 1] = floor + size / 2 - 0.22
    shapes = [floor_grid(everything, floor), *(s for m in motions for s in figure_shapes(m))]
    return Scene(max(map(len, motions)), first.frame_time, tuple(shapes), focus, size, facing)
