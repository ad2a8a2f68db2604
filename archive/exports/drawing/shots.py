"""Where the camera stands, so that the dancers fill a picture and never leave it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import FLAT, Array
from archive.exports.drawing.actor import Actor
from archive.exports.drawing.camera import Camera

STEADY_S = 0.35  # a following camera rides out the sway of a step
LEAST_M = 0.5
MARGIN = 1.04


def track_of(actor: Actor, times: Array, steady_s: float = STEADY_S) -> Array:
    """Return the path (times, 3) over the floor that a camera takes to stay with a dancer."""
    motion = actor.motion
    pelvis = motion.world.positions[:, motion.skeleton.roles.get("pelvis", 0)] * FLAT
    return (blur(pelvis, motion.frame_time, steady_s) if steady_s else pelvis)[
        actor.frames_at(times)
    ]


def shot_of(
    actors: Sequence[Actor],
    times: Array,
    angles: tuple[float, float],
    aspect: float,
    track: Array | None = None,
    headroom: float = 0,
) -> list[Camera]:
    """Return a camera for each time, which stands still or moves along `track`.

    `angles` are the azimuth and elevation. `headroom` is the share of the height kept for names.
    """
    camera = Camera(*angles, np.zeros(3), 1)
    is_following = track is not None and len(actors) == 1
    track = np.zeros((len(times), 3)) if track is None else track
    across = camera.axes[:2]
    edges = []
    for actor in actors:
        centres, radii = actor.bounds(times, is_following)
        flat = (centres - track[:, None]) @ across.T
        edges += [
            np.nanmin(flat - radii[:, None], (0, 1)),
            np.nanmax(flat + radii[:, None], (0, 1)),
        ]
    low, high = np.min(edges, 0), np.max(edges, 0)
    size = MARGIN * max((high - low)[0] / aspect, (high - low)[1] / (1 - headroom), LEAST_M)
    middle = ((low + high) / 2 + [0, size * headroom / 2]) @ across
    return [replace(camera, target=middle + place, metres_high=size) for place in track]
