"""The UI's words in the user's language, through gettext."""

import gettext
import io
import os

from archive.exports.language import chinese, chinese_of

_translations = gettext.NullTranslations()


def use_language(code: str | None) -> None:
    """With none, the locale picks it."""
    global _translations
    variables = map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    _translations = gettext.NullTranslations()
    if (code or next(filter(None, variables), "")).lower().startswith("zh"):
        _translations = gettext.GNUTranslations(io.BytesIO(chinese_of("archive.tui")))
        _translations.add_fallback(chinese())  # the studio's words, which sheets print too


def is_chinese() -> bool:
    return isinstance(_translations, gettext.GNUTranslations)


def _(message: str, /, **values: object) -> str:
    translated = _translations.gettext(message) if message else ""
    return translated.format(**values) if values else translated
