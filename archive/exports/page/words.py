"""The page's own words. They are written in English and marked, and the script swaps them."""

import json
from collections.abc import Iterable
from functools import cache
from html import escape
from importlib.resources import files

from archive.exports.bundle import ESTIMATED, SYNTHETIC

ORIGINS = {
    "captured": "Captured from a dancer.",
    "edited": "Edited after capture. It is not just as it was danced.",
    "estimated": ESTIMATED,
    "synthetic": SYNTHETIC,
}


@cache
def chinese() -> dict[str, str]:
    return dict(json.loads((files(__package__) / "zh.json").read_text("utf-8")))


def chinese_for(source: str) -> dict[str, str]:
    """For the words that stand in some markup or script as a whole element or string."""
    return {
        english: translation
        for english, translation in chinese().items()
        if f">{escape(english)}<" in source or f'"{english}"' in source
    }


def word(english: str, tag: str = "span", attributes: str = "") -> str:
    return f"<{tag} data-word{attributes and ' '}{attributes}>{escape(english)}</{tag}>"


def origin_tag(origin: str) -> str:
    return word(origin, attributes=f'class="origin {escape(origin)}"')


def definitions(rows: Iterable[tuple[str, str]]) -> str:
    """Each row is a name in English, and markup."""
    return f"<dl>{''.join(word(name, 'dt') + f'<dd>{markup}</dd>' for name, markup in rows)}</dl>"
