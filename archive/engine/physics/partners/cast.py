"""Dancers who are to be judged together, but only once someone asks for their physics."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from archive.engine.kinematics.motion import Motion
from archive.engine.physics.check import Check, check_of
from archive.engine.physics.mass import MassModel
from archive.engine.physics.partners.company import Company, company_of


@dataclass(frozen=True, eq=False)
class Cast:
    motions: tuple[Motion, ...]
    """They all have the same frames."""
    models: tuple[MassModel, ...]
    keys: tuple[UUID, ...] = ()
    """The ids of the motions, where they are stored."""

    @property
    def size(self) -> float:
        return sum(motion.size for motion in self.motions)

    @cached_property
    def company(self) -> Company:
        return company_of([*map(check_of, self.motions, self.models)])


class Member(NamedTuple):
    cast: Cast
    dancer: int

    @property
    def check(self) -> Check:
        return self.cast.company.checks[self.dancer]

    def dancing(self, motion: Motion) -> "Member":
        """Return this dancer with another motion of the same frames, among the same others."""
        motions = [*self.cast.motions]
        motions[self.dancer] = motion
        return Member(replace(self.cast, motions=tuple(motions), keys=()), self.dancer)


def members_of(cast: Cast) -> list[Member | None]:
    """Return each dancer's place in a cast, or None for all if they cannot be judged together."""
    first = cast.motions[0]
    is_whole = len(cast.motions) > 1 and all(
        motion.skeleton.is_body and have_one_clock(motion, first) for motion in cast.motions
    )
    return [Member(cast, dancer) if is_whole else None for dancer in range(len(cast.motions))]


def have_one_clock(one: Motion, other: Motion) -> bool:
    return len(one) == len(other) and abs(one.duration - other.duration) < one.frame_time / 2
