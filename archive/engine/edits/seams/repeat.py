"""Loops a step: the motion spliced to itself, with the same seam each time."""

from dataclasses import replace

import numpy as np

from archive.engine import limits
from archive.engine.edits.seams.choice import SHORTEST_BLEND_S, Search, best_seam, candidates
from archive.engine.edits.seams.search import BLEND_S, Seam, best_pairs
from archive.engine.edits.seams.splice import Spliced, splice
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import wrapped
from archive.engine.memo import remembered
from archive.errors import ArchiveError

SEARCH_SHARE, SEARCH_S = 0.4, 4.0  # of each end; wide enough to hold a slow step's whole cycle
DRIFT = np.radians(15)  # a smaller turn in each round is drift, which must not add up


def loop_search(motion: Motion) -> Search:
    """Return where a motion may be left, near its end, for a frame near its start."""
    count = len(motion)
    least = max(1, motion.frames_in(SHORTEST_BLEND_S))
    if count < 6 * least:
        raise ArchiveError(
            "too-short-to-loop",
            "The clip is too short to loop: it lasts {duration_s:.2f} s and needs {needed_s:.2f} "
            "s. Trim a whole step, with a little to spare.",
            duration_s=motion.duration,
            needed_s=6 * least * motion.frame_time,
        )
    margin = max(least, min(motion.frames_in(BLEND_S), count // 8))
    reach = max(margin, min(motion.frames_in(SEARCH_S), int(SEARCH_SHARE * count)))
    leaves, enters = range(count - 1 - reach, count - margin), range(margin, reach + 1)
    return Search(leaves, enters, lambda leave, enter: (leave - enter) // 2)


@remembered
def find_loop(motion: Motion) -> Seam:
    search = loop_search(motion)
    pairs = best_pairs(motion, motion, search.leaves, search.enters)

    def steadied(seam: Seam) -> Seam:
        turn = wrapped(motion.facing[seam.leave] - motion.facing[seam.enter])
        return replace(seam, turn=0.0) if abs(turn) < DRIFT else seam

    seams = candidates(motion, motion, pairs, search.room)
    return best_seam(motion, motion, map(steadied, seams))


def repeated(motion: Motion, seam: Seam, times: int) -> Spliced:
    frames = len(motion) + (times - 1) * (seam.leave - seam.enter)
    limits.check_motion_size(frames, motion.skeleton.joint_count)
    looped = splice([motion] * times, [seam] * (times - 1))
    return replace(looped, time_map=[replace(stretch, input=0) for stretch in looped.time_map])
