"""Landmarks as a tracker might give them of a synthetic dancer, with its kinds of error."""

from dataclasses import replace

import numpy as np

from archive.engine.fitting.body import TEMPLATE, Physique
from archive.engine.fitting.video.landmarks import Landmarks
from archive.engine.fitting.video.rays import HIPS, NUMBERS, SITES
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import FORWARD, LEFT
from tests.motions import edit

SIZE, FOCAL = (1280, 720), 1000


def on_template(motion):
    resting = Motion(
        TEMPLATE, 1 / 30, quat.identity(1, len(TEMPLATE)), {0: np.array([[0, 0.96, 0]])}
    )
    motion = edit("retarget", motion, resting)
    return motion[:: round(1 / 30 / motion.frame_time)]


def filmed(motion, camera=(0, 1.6, 5), pitch=-8):
    """`motion` is on the template. Depths are flattened, and wander by 6 cm."""
    chance, dt = np.random.default_rng(1), motion.frame_time
    undo = quat.about(LEFT, np.radians(-pitch))
    points = quat.rotate(undo, Physique.usual(SITES).site_positions(motion.world) - camera)
    hips = points[:, HIPS].mean(1, keepdims=True)
    own = quat.rotate(quat.between(hips, -FORWARD), points - hips) * [1, -1, -0.9]
    wander = blur(chance.normal(size=own.shape), dt, 0.15)
    image, relative = np.zeros((len(motion), 33, 2)), np.zeros((len(motion), 33, 3))
    image[:, NUMBERS] = points[..., :2] / -points[..., 2:] * [FOCAL, -FOCAL] + np.divide(SIZE, 2)
    relative[:, NUMBERS] = own + wander / wander.std() * [0.015, 0.015, 0.06]
    image += chance.normal(0, 1, image.shape)
    frames, seen = np.arange(len(motion)), np.ones(image.shape[:2])
    return Landmarks(
        image, relative, seen, dt, SIZE, frames, frames * dt, np.zeros((len(frames), 2))
    )


def with_frames(landmarks, frames, change):
    """With the image and the relative points of some frames changed alike."""
    arrays = {name: getattr(landmarks, name).copy() for name in ("image", "relative")}
    for array in arrays.values():
        array[frames] = change(array[frames])
    return replace(landmarks, **arrays)
