"""The errors that the archive raises on purpose."""

import copy
from typing import Any, Self, overload

from archive.messages import Message, as_message


class ArchiveError(Exception):
    """A refusal. Its message names the cause and the next step, and is fit to show as it is."""

    @overload
    def __init__(self, message: str, /) -> None: ...

    @overload
    def __init__(self, code: str, template: str, /, **values: object) -> None: ...

    def __init__(self, /, *words: Any, **values: object) -> None:
        """Give it what `Message` takes, or a finished message. A program's own may be text."""
        super().__init__(as_message(words[0]) if len(words) == 1 else Message(*words, **values))

    @property
    def message(self) -> Message:
        message: Message = self.args[0]
        return message

    @property
    def code(self) -> str:
        return self.message.code

    @property
    def field(self) -> str | None:
        """The option or field that is at fault, where one is."""
        return self.message.field

    def saying(self, message: Message) -> Self:
        """Return an error of the same kind, with another message."""
        error = copy.copy(self)
        error.args = (message,)
        return error

    def within(self, place: object) -> Self:
        """Return it with a place said first, as `Message.within` does."""
        return self.saying(self.message.within(place))

    def on_field(self, field: str | None) -> Self:
        return self.saying(self.message.on_field(field))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy it without calling `__init__`, which a subclass may give other arguments."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class NotFoundError(ArchiveError):
    """A name or reference matches nothing in the archive."""


class ConflictError(ArchiveError):
    """A name is taken, or someone else changed the entry since it was read."""


class InvalidError(ArchiveError):
    """An option or field has a value of the wrong form."""
