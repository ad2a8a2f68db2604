"""The solver at work for an edit, where only the shape of the motion is at issue."""

from collections.abc import Collection

import numpy as np

from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import Contacts, find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import spans, widen
from archive.engine.kinematics.vectors import Array
from archive.engine.physics.check import Check
from archive.engine.physics.dofs import choose_dofs
from archive.engine.physics.problem import Goals, Problem
from archive.engine.physics.span import solve_span
from archive.engine.physics.typical import typical_body

UNNOTICED_M = 0.004
GIVE_WAY_S = 0.6  # a limb starts to make way this long before it would touch


def cleared(motion: Motion, allowed: Array, keep: Collection[int] = ()) -> Motion:
    """Move the limbs so that no capsules overlap by more than `allowed` (frames, pairs)."""
    return reshaped(motion, find_contacts(motion), allowed, keep=keep)


def reshaped(
    motion: Motion,
    contacts: Contacts,
    allowed: Array,
    drops: Array | None = None,
    keep: Collection[int] = (),
    pinned: bool = False,
) -> Motion:
    """Clear overlaps as `cleared` does, and lower the contacts by `drops` (frames, points).

    The ends of a `pinned` motion stay as they are. The pelvis shifts unless kept, but never tilts.
    """
    faulty = np.asarray((depths(motion) > allowed + UNNOTICED_M).any(1))
    if drops is not None:
        faulty |= (np.abs(drops) * contacts.in_contact > UNNOTICED_M).any(1)
    if not faulty.any():
        return motion
    check = Check(motion, typical_body(motion.skeleton), contacts)
    pelvis = motion.skeleton["pelvis"]
    dofs = choose_dofs(motion, [*keep, pelvis], may_shift=pelvis not in keep)
    goals = Goals(np.zeros_like(faulty), allowed, drops, dynamics=False)
    change = np.zeros((len(motion), len(dofs)))
    for span in spans(widen(faulty, motion.frames_in(GIVE_WAY_S))):
        pins = pinned or span.start > 0, pinned or span.stop < len(motion)
        change[span] = solve_span(Problem(check[span], dofs, goals[span], pins))
    return dofs.displaced(motion, change)


def with_least_torque(motion: Motion, contacts: Contacts) -> Motion:
    """Remake a transition in balance and with least torque, with the same ends and footsteps."""
    check = Check(motion, typical_body(motion.skeleton), contacts)
    goals = Goals(np.ones(len(motion), bool), check.depths, invented=True)
    dofs = choose_dofs(motion)
    return dofs.displaced(motion, solve_span(Problem(check, dofs, goals, (True, True))))
