"""Mirrors the dancers of an ensemble in one plane."""

from collections.abc import Sequence

from archive.engine.edits.mirror import mirror_in
from archive.engine.edits.partners.relation import with_places_mirrored
from archive.engine.kinematics.ground.footing import Footing
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import FLAT


def mirror_together(cast: Sequence[Motion], guide: Motion) -> list[Footing]:
    """Mirror the dancers, and their relation, along a guide's first position and facing."""
    start, facing = guide.position("pelvis")[0] * FLAT, guide.facing[0]
    return [mirror_in(with_places_mirrored(motion), start, facing) for motion in cast]
