"""Dancers who are to be judged together, but only once someone asks for their physics."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import sample
from archive.engine.physics.check import Check, check_of
from archive.engine.physics.mass import MassModel
from archive.engine.physics.partners.company import Company, company_of


@dataclass(frozen=True, eq=False)
class Cast:
    motions: tuple[Motion, ...]
    models: tuple[MassModel, ...]
    keys: tuple[UUID, ...] = ()
    """The ids of the motions, where they are stored."""
    _companies: dict[tuple[int, float], Company] = field(default_factory=dict, init=False)

    @property
    def size(self) -> float:
        return sum(motion.size for motion in self.motions)

    def company_of(self, dancer: int) -> Company:
        """Judge them all in one dancer's frames. That is done once for all who share those."""
        own = self.motions[dancer]
        clock = len(own), own.frame_time
        if clock not in self._companies:
            motions = (in_frames_of(own, motion) for motion in self.motions)
            self._companies[clock] = company_of([*map(check_of, motions, self.models)])
        return self._companies[clock]


class Member(NamedTuple):
    cast: Cast
    dancer: int

    @property
    def company(self) -> Company:
        return self.cast.company_of(self.dancer)

    @property
    def check(self) -> Check:
        return self.company.checks[self.dancer]

    def dancing(self, motion: Motion) -> "Member":
        """Return this dancer with another motion of the same frames, among the same others."""
        motions = [*self.cast.motions]
        motions[self.dancer] = motion
        return Member(replace(self.cast, motions=tuple(motions), keys=()), self.dancer)


def members_of(cast: Cast) -> list[Member | None]:
    """Return each dancer's place in a cast, or None for all if they cannot be judged together."""
    are_bodies = len(cast.motions) > 1 and all(each.skeleton.is_body for each in cast.motions)
    return [Member(cast, dancer) if are_bodies else None for dancer in range(len(cast.motions))]


def in_frames_of(like: Motion, motion: Motion) -> Motion:
    """Return a motion at another's frame rate and length. A piece's dancers may differ."""
    if len(motion) == len(like) and abs(motion.duration - like.duration) < like.frame_time / 2:
        return motion
    return replace(sample(motion, like.times / motion.frame_time), frame_time=like.frame_time)
