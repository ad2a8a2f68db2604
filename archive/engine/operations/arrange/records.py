"""What `arrange` is asked for, and what it stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import model_validator

from archive.engine.operations.options.steps import Counts, DancerOptions, StepOptions, Tempo
from archive.engine.operations.options.values import Frames
from archive.engine.operations.timing.splice import SeamFrames
from archive.engine.records import Record
from archive.engine.staging.pacing import Pace
from archive.errors import ArchiveError
from archive.messages import Phrase


class ArrangedStep(StepOptions):
    arms: bool = False
    """Whether a further clip gives its arms. Those clips follow the steps' own, in order."""
    route: tuple[tuple[float, float, float], ...] = ()
    """On the stage: x, z and facing in radians, at even shares of its time. One is a mark to stay
    on. With none, it goes on from where the last step ends."""
    farthest: float = 0
    """The longest route of all who dance it together, in metres. It sets their one pace."""
    wait: float = 0
    """Counts before it starts, within its own."""
    dances: Counts | None = None
    """For how many of its counts it is danced, if not for all."""


class ArrangeRequest(DancerOptions):
    steps: tuple[ArrangedStep, ...]
    tempo: Tempo | None = None
    counts: float | None = None
    """How long the whole lasts. The dancer rests after the last step."""
    rough: bool = False
    """For a preview: the seams are not eased to least torque."""
    state: str | None = None
    """The state of the sequence that this comes from."""

    @property
    def on_marks(self) -> bool:
        return any(step.route for step in self.steps)


class Shape(Record):
    """A step before it is timed, and joined to any other."""

    span: Frames
    mirror: bool
    times: int = 1
    loop: SeamFrames | None = None
    arms_loop: SeamFrames | None = None


class ArrangeParameters(Record):
    asked: ArrangeRequest
    shapes: tuple[Shape, ...]
    seams: tuple[SeamFrames, ...]
    """Between the steps as they are timed."""
    timings: tuple[Pace, ...]
    turn: float
    """Of the first step, in radians."""

    @model_validator(mode="before")
    @classmethod
    def _without_paces(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Ignore `paces`, with which older renders repeat their `timings`."""
        return {key: value for key, value in stored.items() if key != "paces"}


@contextmanager
def about_step(index: int) -> Iterator[None]:
    try:
        yield
    except ArchiveError as error:
        raise ArchiveError(Phrase("Step {index}: {error}", index=index + 1, error=error)) from None
