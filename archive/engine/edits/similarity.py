"""The self-similar trajectory edit of Guo, Zhao, Li and Zhao, with its Gaussian falloff."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.signals import ease, ease_softly
from archive.engine.kinematics.vectors import TINY, Array, cross, dot, length, lerp

# The rule multiplies the drag by |AB| / |AC|, which has no bound when C is near A. Between these
# gains it gives way to a plain shift, and so it does when the drag dwarfs AC itself.
SOUND_GAIN, WILD_GAIN = 2.0, 4.0
STILL_M = 0.01


@dataclass(frozen=True)
class Drag:
    """Frames of the first anchor, the dragged point and the second anchor, and the drag (3,)."""

    first: int
    key: int
    last: int
    by: Array
    sigma: float | None = None
    """The Gaussian's width in frames. None is pure similarity."""
    normal: Array | None = None
    """The axis that a view looks along, to work in its plane alone."""


def displacement(curve: Array, drag: Drag) -> Array:
    """Return how far a drag moves each point of a curve, (frames, 3)."""
    if drag.normal is not None:
        curve = curve - np.outer(curve @ drag.normal, drag.normal)
    frames = np.arange(float(len(curve)))
    # 1 at the key and 0 at the anchors. A key on its anchor has no frames on that side.
    inside = np.minimum(
        1 - (drag.key - frames) / max(drag.key - drag.first, TINY),
        1 - (frames - drag.key) / max(drag.last - drag.key, TINY),
    )
    plain = ease(inside) if drag.sigma is None else np.ones(len(curve))
    before, after = (_towards(curve, anchor, drag, plain) for anchor in (drag.first, drag.last))
    if drag.sigma is None:
        return np.where((frames < drag.key)[:, None], before, after) * (inside >= 0)[:, None]
    # Both sides agree at the key, so crossing over gently keeps it exact and leaves no corner.
    moves = lerp(before, after, ease(0.5 + (frames - drag.key) / drag.sigma))
    weight = np.exp(-(((frames - drag.key) / drag.sigma) ** 2) / 2) * ease_softly(2 * inside)
    return np.asarray(moves * weight[:, None])


def _towards(curve: Array, anchor: int, drag: Drag, plain: Array) -> Array:
    """Return each point's move if its triangle with this anchor and the key is to stay similar."""
    arms, old = curve - curve[anchor], curve[drag.key] - curve[anchor]
    new = old + drag.by
    reach = max(float(length(old)), TINY)
    turn = quat.between(old, new)
    if drag.normal is not None:  # so that a half turn, too, stays in the plane
        turn = quat.about(drag.normal, np.arctan2(dot(cross(old, new), drag.normal), dot(old, new)))
    similar = quat.rotate(turn, arms) * length(new) / reach - arms
    between = arms[min(anchor, drag.key) : max(anchor, drag.key) + 1]
    gain = max(float(length(between).max()), float(length(drag.by)), SOUND_GAIN * STILL_M) / reach
    wild = ease((gain - SOUND_GAIN) / (WILD_GAIN - SOUND_GAIN))
    return lerp(similar, np.outer(plain, drag.by), wild)
