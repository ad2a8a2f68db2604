"""One dancer of a piece's cast."""

from typing import Self

from archive.engine.operations.options.spellings import Number, Point, Points
from archive.engine.operations.options.steps import Beats
from archive.engine.records import ClipName, Record
from archive.piece.sections import Steps


class Dancer(Record):
    """Their `delay`, `path` and `steps` are those of their part, if the piece is one list."""

    position: Point = (0, 0)
    """Where the dancer starts, as x,z in metres from the stage's centre. The front is +z."""
    facing: Number = 0
    """Degrees from the front at the start, left positive."""
    delay: Beats | None = None
    """How long the dancer waits before count 1, as 1.5s or 4c."""
    path: Points = ()
    """Points to travel through from there, as "x,z x,z ..."."""
    name: ClipName = "1"
    """What this dancer is called in the sequence."""
    steps: Steps = ()

    def without_steps(self) -> Self:
        """Return the dancer with nothing said about what they dance."""
        return self.of({"name": self.name, "position": self.position, "facing": self.facing})
