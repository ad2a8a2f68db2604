"""One description of what there is to see, for every way of drawing it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array, Indices, unit
from archive.exports.drawing.mannequin import mannequin_of
from archive.exports.drawing.stage_props import ShownProp, shown_props

COLOURS = {
    "floor": "#4a5261",
    "stage": "#8792a6",
    "path": "#a08cf0",
    "ghost": "#6fdc8c",
    "partner": "#8792a6",
    "support": "#3ec9b8",
    "trail": "#f48fd8",
    "prop": "#f2c94c",
    "trunk": "#e8e4da",
    "left": "#4fb3ff",
    "right": "#ff8a5c",
    "centre": "#ffe14d",
    "zmp": "#ff4d6a",
}
"""By style, in drawing order: later ones cover earlier ones."""

GRID_M = 1.0
LINED_UP = 1.5  # dancers whose spread is less uneven than this look alike from all sides
MOST_GRID_LINES = 80
HOOP_LINES = 12
# The plane of the hoop that shows how a prop is turned. It is askew, so that any usual spin shows.
HOOP_PLANE = unit(np.array([[1.0, -1, 0], [1, 1, -2]]))
Stage = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    style: str
    points: Array
    """(frames, ..., 3). The last frame stays, and NaN hides."""
    frame_time: float = 1.0
    layer: str = ""
    """The overlay that it belongs to. With none, it is always shown."""

    def at(self, seconds: float) -> Array:
        return np.asarray(self.points[min(round(seconds / self.frame_time), len(self.points) - 1)])

    def every(self, stride: int) -> Array:
        return self.points[::stride]


@dataclass(frozen=True)
class Lines(Shape):
    """Line segments, whose points are (frames, lines, 2, 3)."""


@dataclass(frozen=True)
class Bones(Lines):
    """Lines between joints. Its points are the joints' own (frames, joints, 3), and no copy."""

    ends: Indices = field(kw_only=True)
    """(lines, 2)."""

    def at(self, seconds: float) -> Array:
        return super().at(seconds)[self.ends]

    def every(self, stride: int) -> Array:
        return super().every(stride)[:, np.unique(self.ends)]


@dataclass(frozen=True)
class Ball(Shape):
    """A sphere, whose centres are the points (frames, 3)."""

    radius: float = 0.03


@dataclass(frozen=True)
class Scene:
    frames: int
    frame_time: float
    shapes: tuple[Shape, ...]
    focus: Array
    """(frames, 3): the point that a following camera looks at."""
    size: float
    """How many metres a following view must be high."""
    facing: float
    """The heading that is the front."""
    box: Array
    """(2, 3): two corners of all that there is. The lower one is on the floor."""
    follows: bool
    """Whether the camera should stay with one figure, and not take in the whole box."""
    width: float = 0
    """How many metres a following view must be wide, where it follows several figures."""

    @property
    def duration(self) -> float:
        return (self.frames - 1) * self.frame_time

    def plus(self, shapes: Iterable[Shape]) -> Self:
        shapes = tuple(shapes)
        longest = max(
            (round((len(s.points) - 1) * s.frame_time / self.frame_time) for s in shapes), default=0
        )
        return replace(self, shapes=self.shapes + shapes, frames=max(self.frames, longest + 1))

    def showing(self, layers: Collection[str]) -> list[Shape]:
        return [shape for shape in self.shapes if not shape.layer or shape.layer in layers]


def prop_shapes(shown: ShownProp, style: str = "prop") -> list[Shape]:
    """Return the outline of a prop, and a hoop that turns with it."""
    radius, dt = shown.prop.radius_m, shown.frame_time
    angles = np.linspace(0, 2 * np.pi, HOOP_LINES, endpoint=False)
    hoop = radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ HOOP_PLANE
    points = shown.centres[:, None] + quat.rotate(shown.rotations[:, None], hoop)
    ends = np.column_stack([np.arange(HOOP_LINES), np.roll(np.arange(HOOP_LINES), -1)])
    return [Ball(style, shown.centres, dt, radius=radius), Bones(style, points, dt, ends=ends)]


def figure_shapes(motion: Motion, style: str | None = None) -> list[Shape]:
    """Return the shapes of a stick figure and its props.

    Left and right have different styles, unless `style` is given.
    """
    props = (prop_shapes(each, style or "prop") for each in shown_props([motion]))
    return [shape for own in props for shape in own] + _body_shapes(motion, style)


def _body_shapes(motion: Motion, style: str | None) -> list[Shape]:
    body = mannequin_of(motion.skeleton)
    at = motion.world.positions
    dt = motion.frame_time
    shapes: list[Shape] = []
    for joint, offset, radius in body.balls:
        centre = at[:, joint] + quat.rotate(motion.world.rotations[:, joint], offset)
        shapes.append(Ball(style or "trunk", centre, dt, radius=radius))
    for own in np.unique(body.styles):
        shapes.append(Bones(style or str(own), at, dt, ends=body.bones[body.styles == own]))
    return shapes


def polyline(style: str, points: Array, layer: str = "") -> Lines:
    """Return a motionless line through points (count, 3)."""
    return Lines(style, np.stack([points[:-1], points[1:]], 1)[None], layer=layer)


def floor_shapes(box: Array, stage: Stage | None = None) -> list[Shape]:
    """Return a grid over the stage with its outline, or else one a metre wider than the box."""
    low, high = box[0, ::2] - 1, box[1, ::2] + 1
    step = GRID_M * np.ceil(max(stage or high - low) / GRID_M / MOST_GRID_LINES)
    low, high = np.floor(low / step) * step, np.ceil(high / step) * step
    if stage:
        low, high = -np.array(stage) / 2, np.array(stage) / 2
    (x0, z0), (x1, z1) = low, high
    xs, zs = (
        np.arange(np.ceil(a / step), b // step + 1) * step for a, b in zip(low, high, strict=True)
    )
    lines = [((x, z0), (x, z1)) for x in xs] + [((x0, z), (x1, z)) for z in zs]
    shapes: list[Shape] = [Lines("floor", np.insert(np.array(lines), 1, box[0, 1], axis=2)[None])]
    if stage:
        outline = np.array([(x0, z1), (x0, z0), (x1, z0), (x1, z1), (x0, z1)])
        shapes.append(polyline("stage", np.insert(outline, 1, box[0, 1], axis=1)))
    return shapes


def scene_of(
    motions: Sequence[Motion],
    stage: Stage | None = None,
    floor: float | None = None,
    dimmed: Collection[int] = (),
) -> Scene:
    """Build the scene that shows these motions on one floor.

    On a stage, the floor is at zero and the front is +Z. The `dimmed` figures are grey.
    """
    first = motions[0]
    root = first.world.positions[:, first.skeleton.roles.get("pelvis", 0)]
    figures = [
        shape
        for place, motion in enumerate(motions)
        for shape in _body_shapes(motion, "partner" if place in dimmed else None)
    ]
    for each in shown_props(motions):
        figures += prop_shapes(each, "partner" if set(each.dancers) <= set(dimmed) else "prop")
    stride = max(1, first.frames_in(0.1))
    seen = [
        s.every(stride).reshape(-1, 3) + np.array([0, getattr(s, "radius", 0), 0]) for s in figures
    ]
    points = np.concatenate([root, *seen])
    box = np.array(
        [np.nanmin(points, 0) - [0.2, 0, 0.2], np.nanmax(points, 0) + np.array([0.2, 0.05, 0.2])]
    )
    facing = float(first.facing[0]) if first.skeleton.is_body and not stage else 0.0
    if stage:
        box[0, 1] = 0
    elif floor is not None or first.skeleton.is_body:
        box[0, 1] = find_contacts(first).floor.under(root).mean() if floor is None else floor
    size = max(float(box[1, 1] - box[0, 1]), 0.5) + 0.3
    focus = root.copy()
    focus[:, 1] = box[0, 1] + size / 2 - 0.22
    ground = tuple(floor_shapes(box, stage))
    follows = len(motions) == 1
    return Scene(len(first), first.frame_time, ground, focus, size, facing, box, follows).plus(
        figures
    )


def scene_together(motions: Sequence[Motion], stage: Stage | None = None) -> Scene:
    """Build the scene of dancers who dance together.

    With no stage, the front is the side from which they hide each other least.
    """
    scene = scene_of(motions, stage)
    if stage or len(motions) == 1:
        return scene
    frames = min(map(len, motions))
    places = np.array(
        [m.world.positions[:frames, m.skeleton.roles.get("pelvis", 0), ::2] for m in motions]
    )
    apart = (places - places.mean(0)).reshape(-1, 2)
    spreads, axes = np.linalg.eigh(apart.T @ apart)
    if spreads[1] <= LINED_UP * spreads[0]:
        return scene
    across = float(np.arctan2(*axes[:, 0]))
    is_behind = np.cos(across - scene.facing) < 0
    return replace(scene, facing=across + np.pi if is_behind else across)
