"""Loops a step: the motion spliced to itself, with the same seam each time."""

from dataclasses import replace

import numpy as np

from archive import limits
from archive.engine.edits import seam_search
from archive.engine.edits.seam_search import BLEND_S, Seam
from archive.engine.edits.splice import SHORTEST_BLEND_S, Spliced, blend_time, splice
from archive.engine.kinematics.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import wrapped
from archive.errors import ArchiveError

SEARCH_SHARE, SEARCH_S = 0.4, 4.0  # of each end; wide enough to hold a slow step's whole cycle
DRIFT = np.radians(15)  # a smaller turn in each round is drift, which must not add up


def find_loop(motion: Motion) -> Seam:
    count, least = len(motion), max(1, motion.frames_in(SHORTEST_BLEND_S))
    if count < 6 * least:
        raise ArchiveError(
            f"The clip is too short to loop: it lasts {motion.duration:.2f} s and needs "
            f"{6 * least * motion.frame_time:.2f} s. Trim a whole step, with a little to spare."
        )
    margin = max(least, min(motion.frames_in(BLEND_S), count // 8))
    reach = max(margin, min(motion.frames_in(SEARCH_S), int(SEARCH_SHARE * count)))
    contacts = find_contacts(motion)
    leaves, enters = range(count - 1 - reach, count - margin), range(margin, reach + 1)
    leave, enter = seam_search.best_pair(motion, motion, (contacts, contacts), leaves, enters)
    seconds = blend_time(motion, motion, [contacts, contacts], leave, enter)
    travels = (
        contacts.travel_speed[[leave, enter]].min() > 0.5
    )  # then it must not run out of frames
    room = min((leave - enter) // 2, *((enter, count - 1 - leave) if travels else (count,)))
    turn = wrapped(motion.facing[leave] - motion.facing[enter])
    return Seam(
        leave,
        enter,
        max(1, min(motion.frames_in(seconds), room)),
        0.0 if abs(turn) < DRIFT else None,
    )


def repeated(motion: Motion, seam: Seam, times: int) -> Spliced:
    frames = len(motion) + (times - 1) * (seam.leave - seam.enter)
    limits.check_motion_size(frames, motion.skeleton.joint_count)
    looped = splice([motion] * times, [seam] * (times - 1))
    return replace(looped, time_map=[replace(stretch, input=0) for stretch in looped.time_map])
