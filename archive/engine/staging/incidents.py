"""Finds dancers who collide, or who stray off the stage."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import prop_positions
from archive.engine.kinematics.signals import debounce, spans
from archive.engine.kinematics.skeleton import REQUIRED_ROLES
from archive.engine.kinematics.vectors import FLAT, Array, Mask, length

TICK_S = 0.05
WINGS_M = 0.4
BODIES_APART_M, JOINTS_APART_M = 0.45, 0.1


class Incident(NamedTuple):
    dancers: tuple[int, ...]
    """Two who collide, or one who is off the stage."""
    from_s: float
    to_s: float


def incidents(motions: Sequence[Motion], width: float, depth: float) -> list[Incident]:
    """In order of time. A dancer who has finished stays where they are."""
    times = np.arange(0, max(motion.duration for motion in motions) + TICK_S, TICK_S)

    def joints(motion: Motion) -> Array:
        frames = np.minimum((times / motion.frame_time).round().astype(int), len(motion) - 1)
        moving = {joint: rows[frames] for joint, rows in motion.translations.items()}
        at = motion.skeleton.pose(motion.rotations[frames], moving).positions
        return np.asarray(at[:, [motion.skeleton[role] for role in REQUIRED_ROLES]])

    def when(dancers: tuple[int, ...], mask: Mask) -> Iterator[Incident]:
        for span in spans(debounce(mask, round(0.5 / TICK_S), 0)):
            yield Incident(
                dancers, *(round(float(times[t]), 2) for t in (span.start, span.stop - 1))
            )

    bodies, found = [joints(motion) for motion in motions], list[Incident]()
    feet = [REQUIRED_ROLES.index(role) for role in ("left-foot", "right-foot")]
    for index, body in enumerate(bodies):
        beyond = np.abs(body[:, feet][..., ::2]) > [width / 2, depth / 2]
        off = np.asarray(beyond.any((1, 2)))
        # Who starts or ends in the wings, or goes right into them, makes an entrance or an exit.
        wings = (np.abs(body[:, 0, ::2]) > np.array([width, depth]) / 2 + WINGS_M).any(1)
        for span in spans(debounce(off, round(1 / TICK_S), 0)):
            crosses = span.start == 0 or span.stop == len(off) or wings[span].any()
            off[span] &= not crosses or span.stop - span.start == len(off)
        found += when((index,), off)
    for (i, a), (j, b) in combinations(enumerate(bodies), 2):
        apart = length((a[:, 0] - b[:, 0]) * FLAT)
        touching, near = apart < BODIES_APART_M, apart < 2.5
        touching[near] |= (length(a[near, :, None] - b[near, None]) < JOINTS_APART_M).any((1, 2))
        found += when((i, j), touching)
    return sorted(found, key=lambda incident: incident.from_s)


def trodden_props(motions: Sequence[Motion]) -> list[Incident]:
    """Each time that a dancer's foot is inside a prop that lies on the floor."""
    found, stride = [], max(motions[0].frames_in(TICK_S), 1)
    lying = [(prop, prop_positions(m[::stride], prop)) for m in motions for prop in m.props]
    for index, motion in enumerate(motions if lying else ()):
        seen = motion[::stride]
        feet, inside = np.stack([seen.position(foot) for foot in FEET]), np.zeros(len(seen), bool)
        for prop, at in lying:
            at = at[np.minimum(np.arange(len(seen)), len(at) - 1)]
            inside |= (length(feet - at) < prop.radius_m).any(0)
        for span in spans(debounce(inside, round(1 / TICK_S), 0)):
            times = (round(frame * seen.frame_time, 2) for frame in (span.start, span.stop - 1))
            found.append(Incident((index,), *times))
    return found
