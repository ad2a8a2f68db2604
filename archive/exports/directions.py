"""What a sequence asks of one dancer, which the motion alone does not tell."""

from dataclasses import dataclass
from typing import NamedTuple

from archive.engine.kinematics.vectors import Array
from archive.engine.operations.arrange.records import Handling


@dataclass(frozen=True, eq=False)
class Direction:
    """For a movement on marks, a step or a rest. Times are from the sequence's start."""

    from_s: float
    to_s: float
    movement: str = ""
    """With none, the dancer rests."""
    section: int = 0
    wait_s: float = 0
    """Before the movement starts."""
    lifting_s: float = 0
    """Between the wait and the movement, to pick a prop up."""
    hold_s: float = 0
    """After the movement ends."""
    freezes: bool = False
    """Whether the last pose is held. Else the dancer comes to rest.

    With no movement, it is the pose that an earlier one ended in.
    """
    note: str = ""
    """The part's, in the choreographer's words."""
    mirror: bool = False
    arms: str = ""
    """Another movement, which gives the arms."""
    partners: tuple[str, ...] = ()
    role: int = 0
    """Where the movement is an ensemble: the others who dance it, and this one's number in it."""
    times: int = 1
    repeats: bool = False
    """Whether some of it is looped to fill its counts, whatever `times` says."""
    canon: tuple[str, ...] = ()
    """All who start one after another, in their order."""
    lag_s: float = 0
    """From each of them to the next."""
    route: Array | None = None
    """(samples, 3): x, z and facing in radians, from mark to mark.

    A list of steps has none, and nor has an ensemble.
    """
    shape: str | None = None
    facing: str | float | None = None
    wheel: float = 0
    """These three are the formation's, if the dancer takes one."""
    partner: str = ""
    follows: str = ""
    """The dancer next ahead in a file."""
    leads: bool = False
    passes: int = 0
    """How often they change places in a chain that weaves."""


@dataclass(frozen=True)
class Holding:
    """One of a dancer's arms, while it is joined to another's."""

    from_s: float
    to_s: float
    by: str
    is_high: bool
    partner: str
    side: str | None
    """None where the partner holds on from behind, and this dancer's arm stays free."""
    partner_side: str

    def lasts_to(self, seconds: float) -> bool:
        """Whether it is held as this time arrives, or at time 0 from the start."""
        return self.from_s <= max(seconds - 1e-3, 0) < self.to_s


class PropCue(NamedTuple):
    from_s: float
    to_s: float
    """When it is over, or when a pass arrives."""
    handling: Handling


@dataclass(frozen=True, eq=False)
class PropDirections:
    """All that is done with one of a piece's props. The dancers who have it share this."""

    name: str
    dancer: str | None
    position: tuple[float, float] | None
    hands: str
    """These three are as it starts."""
    cues: tuple[PropCue, ...]

    def is_for(self, dancer: str) -> bool:
        named = (name for cue in self.cues for name in (cue.handling.dancer, cue.handling.to))
        return dancer == self.dancer or dancer in named

    def holder_at(self, seconds: float) -> tuple[str | None, str]:
        """Return who has it or is being passed it, if anyone, and in which hands."""
        holder, hands = self.dancer, self.hands
        for handling in (cue.handling for cue in self.cues if cue.from_s < seconds):
            if handling.kind == "put-down":
                holder = None
            elif handling.kind != "technique":
                holder, hands = handling.to or handling.dancer, handling.hands
        return holder, hands
