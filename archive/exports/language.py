"""The language of the words on a sheet. Several exports may run at once, each in its own."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files

_language = ContextVar("language", default="en")


@cache
def chinese_of(package: str) -> bytes:
    """Its zh.po is compiled here, so that no stale binary can be shipped."""
    import polib

    return polib.pofile((files(package) / "zh.po").read_text("utf-8")).to_binary()


@cache
def chinese() -> gettext.GNUTranslations:
    return gettext.GNUTranslations(io.BytesIO(chinese_of("archive.exports")))


@contextmanager
def written_in(language: str) -> Iterator[None]:
    before = _language.set(language)
    try:
        yield
    finally:
        _language.reset(before)


def is_chinese() -> bool:
    return _language.get() == "zh"


def _(message: str, /, **values: object) -> str:
    translated = chinese().gettext(message) if message and is_chinese() else message
    return translated.format(**values) if values else translated
