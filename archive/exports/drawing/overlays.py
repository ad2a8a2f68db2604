"""What can be laid over a figure. A layer that is made here shows in every way of drawing."""

import numpy as np

from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import FLAT, UP, Array, Mask, length
from archive.engine.physics.check import Check
from archive.exports.drawing.scene import Ball, Lines, Shape, polyline

LAYERS = {
    "centre": "Centre of mass",
    "balance": "ZMP and support",
    "trail": "Trail",
    "path": "Floor path",
}
TRAIL_S, TRAIL_LINES = 1.5, 36
MOST_PATH_LINES = 1500
BLOCK = 256


def centre_of_mass(check: Check) -> list[Shape]:
    centre = check.centre
    dt = check.motion.frame_time
    plumb = np.stack([centre, centre * FLAT + np.outer(check.floor_height, UP)], 1)[:, None]
    return [Ball("centre", centre, dt, "centre", 0.04), Lines("centre", plumb, dt, "centre")]


def balance(check: Check) -> list[Shape]:
    floor = np.outer(check.floor_height, UP)
    dt = check.motion.frame_time
    zmp = np.where(check.loaded[:, None], check.zmp * FLAT + floor, np.nan)
    most = max(2, int(check.contacts.in_contact.sum(1).max()))

    def of(frames: slice) -> Array:
        points = check.contacts.points[frames] * FLAT + floor[frames, None]
        down = check.contacts.in_contact[frames]
        edges = hull_edges(points, down, most)
        alone = down.sum(1) == 1  # one point has no edges, but still bears
        edges[alone, 0] = points[down & alone[:, None]][:, None]
        return edges

    outline = in_blocks(len(floor), of)
    return [Lines("support", outline, dt, "balance"), Ball("zmp", zmp, dt, "balance", 0.025)]


def hull_edges(points: Array, chosen: Mask, most: int = 2) -> Array:
    """Return the edges of the chosen points' convex hull, as seen from above.

    The shape is (frames, edges, 2, 3), padded with NaN.
    """
    most = max(most, int(chosen.sum(1).max()))
    order = np.argsort(~chosen, axis=1, kind="stable")[:, :most]
    points = np.take_along_axis(np.where(chosen[..., None], points, np.nan), order[..., None], 1)
    pairs = np.argwhere(~np.eye(most, dtype=bool))
    edges = np.full((len(points), most, 2, 3), np.nan)
    for start in range(0, len(points), BLOCK):
        some = points[start : start + BLOCK]
        ends = some[:, pairs]
        along = ends[:, :, 1] - ends[:, :, 0]
        others = some[:, None] - ends[:, :, :1]
        side = along[..., None, 0] * others[..., 2] - along[..., None, 2] * others[..., 0]
        outer = ~(side < -1e-9).any(2) & (length(along) > 0)
        best = np.argsort(np.where(outer, -length(along), 0), axis=1)[:, :most]
        kept = np.where(outer[..., None, None], ends, np.nan)
        edges[start : start + BLOCK] = np.take_along_axis(kept, best[..., None, None], 1)
    return edges


def trail(motion: Motion, joint: int, ahead: bool = False) -> list[Shape]:
    """Return lines that show where a joint has just been, and with `ahead` where it goes next."""
    steps = np.linspace(-TRAIL_S, TRAIL_S * ahead, TRAIL_LINES + 1) / motion.frame_time
    frames = np.clip(
        np.arange(len(motion))[:, None] + steps.round().astype(int), 0, len(motion) - 1
    )
    pairs = np.stack([frames[:, :-1], frames[:, 1:]], 2)
    return [Lines("trail", motion.world.positions[:, joint][pairs], motion.frame_time, "trail")]


def floor_path(motion: Motion, floor: float, style: str = "path") -> list[Shape]:
    stride = max(1, motion.frames_in(0.1), len(motion) // MOST_PATH_LINES)
    pelvis = motion.world.positions[:, motion.skeleton.roles.get("pelvis", 0)]
    return [polyline(style, np.vstack([pelvis[::stride], pelvis[-1:]]) * FLAT + floor * UP, "path")]


def overlays_of(motion: Motion, check: Check | None, floor: float) -> list[Shape]:
    """Return every overlay of a motion but the trail, whose joint the viewer picks."""
    return floor_path(motion, floor) + (centre_of_mass(check) + balance(check) if check else [])
