"""Finds the dancers who are down on the floor, for whom the others' routes leave more room."""

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Mask
from archive.engine.memo import remembered
from archive.piece.sequence import Sequence
from archive.store.editing.staging.bodies import OnBody

FLAT = 0.7  # of the leg's length: a body that is no taller than this is lying


def lying_in(plan: Sequence, on_bodies: dict[str, OnBody]) -> dict[int, tuple[str, ...]]:
    """Return by section who lies down in their movement, or rests after one that ends so."""
    found: dict[int, tuple[str, ...]] = {}
    ends_lying = dict.fromkeys(on_bodies, False)
    for index, section in enumerate(plan.sections):
        parts = plan.parts_in(section)
        for name, own in on_bodies.items():
            steps = parts[name].as_steps if name in parts else ()
            frames = [_lies(own.sources[s.ref].motion) for s in steps if s.ref in own.sources]
            if frames:
                ends_lying[name] = bool(frames[-1][-1])
            if section.formations and (ends_lying[name] or any(each.any() for each in frames)):
                found[index] = (*found.get(index, ()), name)
    return found


@remembered
def _lies(motion: Motion) -> Mask:
    """Say for each frame whether the body is flat on the floor."""
    if not motion.skeleton.is_body:
        return np.zeros(len(motion), bool)
    heights = motion.world.positions[..., 1]
    return np.asarray(np.ptp(heights, axis=1) < FLAT * motion.skeleton.leg_length)
