"""Errors and warnings from the layers below, in the user's language.

They are raised and stored as finished English text, which commands and JSON give as it is. So they
are translated only as they are shown, by the templates in zh-messages.po.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from archive.messages.language import told

Other = TypeVar("Other")


def rows_told(
    rows: Iterable[tuple[str, str | Other]], labels: Collection[str]
) -> Iterator[tuple[str, str | Other]]:
    """Those with these labels hold messages. A row with no label goes on from the one before."""
    last = ""
    for name, value in rows:
        last = name or last
        yield name, told(value) if last in labels and isinstance(value, str) else value
