"""Errors and warnings from the layers below, in the user's language.

They are raised and stored as finished English text, which commands and JSON give as it is. So they
are translated only as they are shown, by the templates in zh-messages.po.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import TypeVar

from archive.formatting import label
from archive.tui.language import _, is_chinese
from archive.tui.templates import Templates

Other = TypeVar("Other")


def told(message: object) -> str:
    return _templates(None).translated(str(message)) if is_chinese() else str(message)


def change_told(change: str) -> str:
    """One of a sequence's history. These have few words of their own, so they are kept apart."""
    return (is_chinese() and _templates("change").phrase(change, 0)) or change


def rows_told(
    rows: Iterable[tuple[str, str | Other]], labels: Collection[str]
) -> Iterator[tuple[str, str | Other]]:
    """Those with these labels hold messages. A row with no label goes on from the one before."""
    last = ""
    for name, value in rows:
        last = name or last
        yield name, told(value) if last in labels and isinstance(value, str) else value


@cache
def _catalogue() -> dict[str | None, dict[str, str]]:
    """By context. It is read for the first message, so that starting does not wait for it."""
    import polib

    found: dict[str | None, dict[str, str]] = {}
    for entry in polib.pofile((files("archive.tui") / "zh-messages.po").read_text("utf-8")):
        if entry.msgstr:
            found.setdefault(entry.msgctxt, {})[entry.msgid] = entry.msgstr
    return found


@cache
def _templates(context: str | None) -> Templates:
    return Templates(_catalogue()[context], _term)


def _term(word: str) -> str | None:
    """A field is named as its form labels it, so mass-kg is "mass"."""
    spellings = word, label(word.replace("-", "_").replace(" ", "_"))[0], word.capitalize()
    return _catalogue()[None].get(word) or next((_(s) for s in spellings if _(s) != s), None)
