"""Seams for an ensemble: the same frames for all its dancers, and one move of the floor."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from archive.engine.edits.seams.choice import (
    MOST_PAIRS,
    UNHURRIED_S,
    SeamOptions,
    Search,
    blend_time,
    least_flawed,
    next_search,
    severity_of,
)
from archive.engine.edits.seams.repeat import DRIFT, loop_search
from archive.engine.edits.seams.search import Seam, cheapest_pairs, seam_costs
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FLAT, UP, Array
from archive.engine.memo import remembered

Cast = Sequence[Motion]
OUTLINE = [f"{side}-{part}" for side in SIDES for part in ("foot", "hip", "shoulder", "hand")]
"""The joints by which two groups of dancers are laid on each other."""
OUT_OF_PLACE = 1.0  # radians of pose for each metre that those joints are apart, as a mean
NEW_FORMATION_M = 0.3  # a seam that must move them this far is as flawed as one that just shows


def find_shared_seams(casts: Sequence[Cast], options: Sequence[SeamOptions]) -> list[Seam]:
    """Choose the seam between each ensemble and the next."""
    clocks = [cast[0] for cast in casts]
    seams: list[Seam] = []
    for (a, b), asked in zip(pairwise(casts), options, strict=True):
        tried = _candidates(a, b, next_search(clocks, seams, asked), asked.blend_s)
        seams.append(least_flawed(tried, partial(_severity, a, b)))
    return seams


@remembered
def find_shared_loop(cast: tuple[Motion, ...]) -> Seam:
    tried = _candidates(cast, cast, loop_search(cast[0]), None)
    return least_flawed(tried, partial(_severity, cast, cast))


def out_of_place(a: Cast, b: Cast, leaves: range, enters: range) -> Array:
    """Return how far the dancers are from their places, (leaves, enters), as a root mean square.

    That is with `b` turned and shifted as a whole to fit `a` best.
    """
    first, second = _centred(_outline(a, leaves)), _centred(_outline(b, enters))
    sizes = np.square(np.abs(first)).sum(1)[:, None] + np.square(np.abs(second)).sum(1)
    squares = sizes - 2 * np.abs(first @ second.conj().T)
    return np.asarray(np.sqrt(np.maximum(squares, 0) / first.shape[1] + 1e-8))


def _outline(cast: Cast, frames: range) -> NDArray[np.complex128]:
    """Return the dancers' joints from above, (frames, joints), as z + ix so that angles are yaw."""
    parts = [motion[frames.start : frames.stop] for motion in cast]
    points = np.stack([part.position(role) for part in parts for role in OUTLINE], 1)
    return np.asarray(points[..., 2] + 1j * points[..., 0])


def _centred(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
    return np.asarray(points - points.mean(1, keepdims=True))


def _aligned(a: Cast, b: Cast, leave: int, enter: int) -> Seam:
    """Return a seam with the turn and the shift that lay one ensemble on the other."""
    here, there = _outline(a, range(leave, leave + 1)), _outline(b, range(enter, enter + 1))
    turn = float(np.angle(np.vdot(_centred(there), _centred(here))))
    if a is b and abs(turn) < DRIFT:
        turn = 0.0
    to, start = (np.array([z.mean().imag, 0, z.mean().real]) for z in (here, there))
    rise = _floor_height(a) - _floor_height(b)
    x, y, z = ((to - quat.rotate(quat.yaw(turn), start)) * FLAT + rise * UP).tolist()
    return Seam(leave, enter, 0, turn, (x, y, z))


def _floor_height(cast: Cast) -> float:
    heights = [find_contacts(m).floor.under(m.position("pelvis")).mean() for m in cast]
    return float(np.mean(heights))


def _candidates(a: Cast, b: Cast, search: Search, seconds: float | None) -> Iterator[Seam]:
    """Yield the seams to try, in order of preference."""
    dancers, frames, dt = [*zip(a, b, strict=True)], (search.leaves, search.enters), a[0].frame_time
    cost = np.mean([seam_costs(*dancer, *frames) for dancer in dancers], 0)
    cost += OUT_OF_PLACE * out_of_place(a, b, *frames)
    for leave, enter in islice(cheapest_pairs(cost, *frames, dt), MOST_PAIRS):
        seam = _aligned(a, b, leave, enter)
        usual = seconds or max(blend_time(*dancer, seam) for dancer in dancers)
        for each_side in [usual] if seconds else [usual, min(1.5 * usual, UNHURRIED_S)]:
            reach = min(round(each_side / dt), search.room(leave, enter))
            yield replace(seam, reach=max(reach, 1))


def seam_apart_m(a: Cast, b: Cast, seam: Seam) -> float:
    """Return how far the dancers must change their places among each other within a seam."""
    frames = range(seam.leave, seam.leave + 1), range(seam.enter, seam.enter + 1)
    return float(out_of_place(a, b, *frames)[0, 0])


def _severity(a: Cast, b: Cast, seam: Seam) -> float:
    own = max(severity_of(*dancer, seam) for dancer in zip(a, b, strict=True))
    return max(own, seam_apart_m(a, b, seam) / NEW_FORMATION_M)
