"""Synthetic couples for the tests: two mirror images that lean, hold on or lift."""

from dataclasses import replace
from functools import cache

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.skeleton import ARM, SIDES
from archive.engine.kinematics.vectors import LEFT
from archive.engine.physics.faults import find_faults
from archive.engine.physics.partners.company import company_of
from tests.motions import check, edit, placed, stand_in


@cache
def standing(seconds=3.0):
    """A body that stands still at the origin, and faces +Z, at 30 frames a second."""
    motion = stand_in("greeting")
    still = np.zeros(round(30 * seconds) + 1, int)
    translations = {joint: rows[still] for joint, rows in motion.translations.items()}
    return replace(
        motion, frame_time=1 / 30, rotations=motion.rotations[still], translations=translations
    )


def leaning(motion, degrees):
    """The body tipped forwards about its ankles, with its feet flat."""
    pivot = (motion.position("left-foot") + motion.position("right-foot")) / 2
    angles = np.broadcast_to(np.radians(degrees), len(motion))
    turn = quat.from_vector(np.outer(angles, LEFT))
    tipped = motion.moved(turn, pivot - quat.rotate(turn, pivot))
    rotations = np.array(tipped.rotations)
    for side in SIDES:
        ankle = motion.skeleton[f"{side}-foot"]
        above = tipped.world.rotations[:, motion.skeleton.parents[ankle]]
        rotations[:, ankle] = quat.multiply(quat.inverse(above), motion.world.rotations[:, ankle])
    return replace(tipped, rotations=rotations)


def reaching(motion, height, z, sides=SIDES, width=0.18):
    """The body with its wrists at one height and depth of the stage."""
    for side in sides:
        wrist = np.array([width if side == "left" else -width, height, z])
        motion = reach(motion, side, ARM, np.tile(wrist, (len(motion), 1)))
    return motion


def opposite(motion, z):
    """The mirror image of a body, in the upright plane at that depth."""
    return placed(edit("mirror", motion), 180, 0, 2 * z)


def leaning_out(degrees=14, gap=0.0):
    """Two who lean back from their joined hands, on straight arms. A gap lets go."""
    one = leaning(standing(), -degrees)
    shoulder = one.position("left-shoulder")[0]
    one = reaching(one, shoulder[1] - 0.05, shoulder[2] + 0.5)
    return one, opposite(one, shoulder[2] + 0.56 + gap / 2)


def leaning_in(degrees=22, gap=0.0):
    """Two who lean forwards, and rest on each other with no hands."""
    one = leaning(standing(), degrees)
    return one, opposite(one, one.position("head")[0, 2] + 0.1 + gap / 2)


def abreast(degrees, dancers=2):
    """A line whose dancers hold hands, and all lean forwards."""
    one = leaning(standing(), degrees)
    one = reaching(one, 1.0, one.position("left-shoulder")[0, 2], width=0.5)
    return [placed(one, 0, 1.12 * place, 0) for place in range(dancers)]


def lift(height=0.4, distance=0.3, lean=-9):
    """One who holds another up by the waist."""
    lifted = placed(standing(), 180, 0, distance).moved(quat.IDENTITY, np.array([0, height, 0]))
    waist = lifted.position("pelvis")[0]
    return reaching(leaning(standing(), lean), waist[1], waist[2] - 0.08, width=0.14), lifted


def together(*motions):
    return company_of([check(motion) for motion in motions])


def kinds(company):
    """Each dancer's kinds of fault."""
    return [{fault.kind for fault in find_faults(each)} for each in company.checks]


@cache
def salsa(captures):
    """The two partners of a real take, at 60 frames a second, on bodies of 1.66 m."""
    files = sorted((captures / "salsa-duet").glob("*.bvh"))
    return [edit("import", file=path.read_bytes(), unit=1.3, fps=60) for path in files]
