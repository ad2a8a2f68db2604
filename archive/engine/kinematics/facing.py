"""Which way a body faces, through cartwheels and somersaults too."""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.signals import blur, ease
from archive.engine.kinematics.vectors import Array

TIPPED = np.radians(110)  # up to this tilt, the shortest swing is the one
# Three things vote on the axis, each with about one vote at these values: the spin, the way that
# the body is tilted, and the belly's own axis, which is all there is in a still handstand.
FLIPPING_RAD_S, OFF_VERTICAL, BELLY_VOTES = 4.5, np.sin(np.radians(40)), 0.8
AXIS_SIGMA_S = 0.12


def facing_of(attitudes: Array, frame_time: float) -> Array:
    """Return the facing (frames,), without jumps, from the pelvis's attitudes (frames, 4).

    It is the heading that the body would have if it were swung upright. Upside down, that depends
    on the axis of the swing: a cartwheel faces where the belly points, and a somersault away from
    it. There the axis is the one that the body is flipping about, which a cut does not change.
    """
    x, y, z, w = attitudes.T
    # For a heading h, and a tilt t about the body's own level axis at the angle a from its left,
    # these are cos²(t / 2) exp(ih) and sin²(t / 2) exp(ih + 2ia).
    upright, inverted = (w + 1j * y) ** 2, (x - 1j * z) ** 2
    tilt = 2 * np.arctan2(np.hypot(x, z), np.hypot(y, w))
    share = ease((tilt - TIPPED) / (np.pi - TIPPED))
    if not share.any():
        return np.asarray(np.unwrap(np.angle(upright)))
    steps = quat.to_vector(quat.multiply(quat.inverse(attitudes[:-1]), attitudes[1:])) / frame_time
    spin = np.append(steps[:, 0] - 1j * steps[:, 2], 0) / FLIPPING_RAD_S
    votes = spin**2 + 4 * inverted * upright.conj() / OFF_VERTICAL**2 - BELLY_VOTES
    real, imaginary = (blur(part, frame_time, AXIS_SIGMA_S) for part in (votes.real, votes.imag))
    undo = np.exp(-1j * np.arctan2(imaginary, real))
    return np.asarray(np.unwrap(np.angle(upright + share * inverted * undo)))
