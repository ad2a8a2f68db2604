"""Grades a transition by what the two dancers really did over the same stretch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import Contacts
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, rate
from archive.engine.kinematics.vectors import FLAT, Array, length

SEEN_S = 1 / 30  # a snap is judged as a video would show it
EASY_M_S2 = 20.0  # an acceleration that is no snap, whatever the sources do
TOUCHING_M = 0.02
PACE_SIGMA_S = 0.08
# What a transition may add to the worse of its sources. docs/operations.md has the same table.
SNAP_SHARE, DRAG_M, DEPTH_M, HEIGHT_M = 0.05, 0.04, 0.012, 0.025
SLOWER_SHARE, SLOWER_M_S, SLOWER_RAD_S = 0.25, 0.3, 1.0
GOOD = 0.6  # the share of each allowance that a good seam stays within


class Flaw(NamedTuple):
    kind: str
    frame: int
    size: float
    """In SI units, as is `usual`, which is the sources' figure."""
    usual: float
    severity: float
    """How much of its allowance it takes. Over 1, it shows."""


def rest_of(contacts: Contacts) -> float:
    """Return the height, zero or less, at which the body rests over its floor.

    A capture can rest well under its own floor, as inertial suits do in a kneel.
    """
    return min(float(np.percentile(contacts.heights.min(1), 10)), 0)


@dataclass(frozen=True)
class Excerpt:
    """Some frames of a motion, with their contacts."""

    motion: Motion
    contacts: Contacts
    rest: Array
    """(frames,): the height over the floor at which the body is seen to rest."""

    def __getitem__(self, frames: slice) -> "Excerpt":
        return Excerpt(self.motion[frames], self.contacts[frames], self.rest[frames])

    def measures(self) -> dict[str, Array]:
        """Measure each kind of flaw in every frame. More is worse."""
        motion = self.motion
        contacts = self.contacts
        dt = self.motion.frame_time
        gap = max(1, motion.frames_in(SEEN_S))
        at = motion.world.positions
        snap = np.zeros(len(motion))
        if len(motion) > 2 * gap:
            second = at[2 * gap :] - 2 * at[gap:-gap] + at[: -2 * gap]
            snap[gap:-gap] = length(second).max(1) / (gap * dt) ** 2
        steps = length(rate(contacts.points, 1) * FLAT)
        drags = [
            np.cumsum(
                steps[:, contacts.surface.of(foot)].min(1) * (contacts.clearance(foot) < TOUCHING_M)
            )
            for foot in FEET
        ]
        # Nobody stands on a heel alone, so that counts as floating.
        heels = np.isin(np.arange(steps.shape[1]), [contacts.surface.of(f).argmax() for f in FEET])
        return {
            "snap": snap,
            "drag": np.max(drags, axis=0),
            "collision": depths(motion).max(1),
            "sinking": np.maximum(-contacts.heights.min(1), 0),
            "floating": np.maximum(contacts.heights[:, ~heels].min(1) - self.rest, 0),
            "slowing": -length(blur(rate(motion.position("pelvis"), dt), dt, PACE_SIGMA_S) * FLAT),
            "slower spin": -np.abs(blur(rate(motion.facing, dt), dt, PACE_SIGMA_S)),
        }


def find_flaws(made: Excerpt, sources: Sequence[Excerpt]) -> list[Flaw]:
    """Return the worst flaw of each kind in a transition, however slight it is."""
    real = [source.measures() for source in sources]
    flaws = []
    for kind, values in made.measures().items():
        size = float(values.max())
        usual = max(float(each[kind].max()) for each in real)
        usual = max(usual, EASY_M_S2) if kind == "snap" else usual
        allowances = {
            "snap": SNAP_SHARE * usual,
            "drag": DRAG_M,
            "collision": DEPTH_M,
            "slowing": SLOWER_M_S - SLOWER_SHARE * usual,
            "slower spin": SLOWER_RAD_S - SLOWER_SHARE * usual,
        }
        severity = (size - usual) / allowances.get(kind, HEIGHT_M)
        worst = np.gradient(values) if kind == "drag" else values
        flaws.append(Flaw(kind, int(worst.argmax()), abs(size), abs(usual), severity))
    return flaws
