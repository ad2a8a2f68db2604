"""What becomes of a dancer who cannot be danced."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from archive.errors import ArchiveError
from archive.messages import Message, Phrase
from archive.piece.cueing import Cues


@dataclass
class Refusals:
    """A preview goes on without the dancers who are refused. A render stops at the first."""

    is_fatal: bool
    names_dancer: bool = False
    by_dancer: dict[str, Message] = field(default_factory=dict)
    left_out: list[Message] = field(default_factory=list)
    advised: Callable[[str, ArchiveError], ArchiveError] | None = None
    """Adds to a dancer's refusal what could be done about it."""

    def add(self, dancer: str, error: ArchiveError) -> None:
        error = self.advised(dancer, error) if self.advised else error
        error = error.saying(error.message.about([dancer]))
        if self.is_fatal and self.names_dancer:
            raise error.within(Phrase("Dancer {name}", name=dancer)) from None
        if self.is_fatal:
            raise error from None
        self.by_dancer.setdefault(dancer, error.message)

    def add_left_out(self, error: ArchiveError) -> None:
        if self.is_fatal:
            raise error from None
        self.left_out.append(error.message)

    @contextmanager
    def noted(self, dancer: str) -> Iterator[None]:
        try:
            yield
        except ArchiveError as error:
            self.add(dancer, error)

    def checked(self, cues: Cues) -> Cues:
        if cues.refusal:
            self.add(cues.dancer, ArchiveError(cues.refusal))
        return cues
