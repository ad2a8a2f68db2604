"""The ways of dancers who go as a chain: after a leader, or weaving past each other.

Places are (dancers, 2), and ways (dancers, SAMPLES, 2).
"""

import numpy as np
from scipy.interpolate import CubicSpline

from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.vectors import Array, wrapped
from archive.engine.staging import neighbours
from archive.engine.staging.formations import bearing, turned
from archive.engine.staging.routes import APART_M, PHASES, progress

TRACK_SAMPLES = 1000
TURN_IN_FILE = 0.2  # the share of the time that it takes to turn into a file, and out of it


def following(file: Array, via: Array, marks: Array | None, is_joined: bool = False) -> Array:
    """Return the ways of a file, from its leader to its last, along one track through `via`.

    The track goes on through `marks`, which are in the same order. With none, the leader stops on
    the last point, and the others as far behind as they started. A file that `is_joined`
    keeps its distances all along the track, and does not stretch where that runs straight.
    """
    points = np.vstack([file[::-1], via, *([] if marks is None else [marks[::-1]])])
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    is_new = np.append(True, np.diff(along) > 1e-3)
    if is_new.sum() < 2:
        return np.repeat(file[:, None], len(PHASES), 1)
    track = CubicSpline(along[is_new], points[is_new], bc_type="natural")
    fine = np.linspace(0, along[-1], TRACK_SAMPLES)
    metres = np.append(0, np.cumsum(np.linalg.norm(np.diff(track(fine), axis=0), axis=1)))
    if is_joined:
        along = np.interp(along, fine, metres)
    starts = along[: len(file)][::-1]
    stops = starts + along[-1] - starts[0] if marks is None else along[-len(file) :][::-1]
    passed = starts[:, None] + np.outer(stops - starts, progress(PHASES))
    return np.asarray(track(np.interp(passed, metres, fine) if is_joined else passed))


def facing_in_file(
    ahead: Array, behind: Array, first: float, last: float | None, travel: str | None
) -> Array:
    """Return the facings of one who is joined in a file, between the ways of their neighbours.

    They turn as the file does, so each neighbour stays on the same side of them.
    """
    along = np.unwrap(bearing(ahead - behind))
    before = wrapped(first - along[0])
    on_the_way = {"sideways": before, "backwards": np.copysign(np.pi, before)}.get(travel or "", 0)
    after = 0 if last is None else wrapped(last - along[-1] - on_the_way)
    turning_in = (before - on_the_way) * (1 - ease(PHASES / TURN_IN_FILE))
    turning_out = after * (1 - ease((1 - PHASES) / TURN_IN_FILE))
    return np.asarray(along + on_the_way + turning_in + turning_out)


def threaded(marks: Array, before: Array, heading: Array) -> Array:
    """Return a shape's marks for a file that comes from a point, with its leader's first.

    It enters a ring at the nearest mark and goes on round, and any other shape at the nearer end.
    """
    entries = range(len(marks)) if neighbours.is_ring(marks) else neighbours.ends_of(marks)
    entry = min(entries, key=lambda each: round(float(np.hypot(*(marks[each] - before))), 2))
    towards = marks[entry] - before + heading
    return marks[neighbours.chain_from(marks, entry, towards)[::-1]]


def weaving(places: Array, passes: int) -> Array:
    """Return the ways of neighbours who change places so many times, by right and left shoulders.

    In a ring of an even number, every second dancer goes on round the other way. In any other
    chain, one who comes to an end waits for one pass and goes back.
    """
    count, is_ring = len(places), neighbours.is_ring(places)
    if is_ring:
        order = neighbours.round_the_ring(places)
    else:
        order = neighbours.chain_from(places, neighbours.ends_of(places)[0])
    links = count if is_ring and count % 2 == 0 else count - 1
    points = [places]
    for number in range(passes):
        now, then, aside = points[-1], points[-1].copy(), np.zeros_like(places)
        for link in range(number % 2 if count > 2 else 0, links, 2):
            beside = (link + 1) % count
            a, b = order[link], order[beside]
            order[link], order[beside] = b, a
            then[[a, b]] = now[[b, a]]
            ahead = (now[b] - now[a]) / max(np.hypot(*(now[b] - now[a])), 1e-6)
            aside[a] = turned(ahead, (-1) ** number * np.pi / 2) * APART_M / 2
            aside[b] = -aside[a]
        points += [(now + then) / 2 + aside, then]
    track = CubicSpline(np.linspace(0, 1, len(points)), points, bc_type="natural")
    return np.asarray(track(progress(PHASES)).swapaxes(0, 1))
