"""TOML as people type it. A refusal names the character that a word processor or an input method
put in, as it often cannot be seen."""

import re
import tomllib
import unicodedata
from typing import Any

from archive.engine.readers.text import decode
from archive.errors import ArchiveError
from archive.messages import Message, Phrase

DEEPEST = 32  # levels. Our files need under ten, and whatever reads them recurses.
TOO_DEEP = Message(
    "nested-too-deep", "Its lists or tables are nested more than {deepest} deep.", deepest=DEEPEST
)
# Where any character may stand: the four kinds of string, and comments.
FREE_TEXT = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:\\[^\n]|[^"\\\n])*+"'
    r"|'[^'\n]*+'"
    r"|#[^\n]*",
    re.DOTALL,
)
MEANT = {
    **dict.fromkeys("“”„‟«»「」『』", '"'),
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("‐‑‒–—−", "-"),
    "、": ",",
    "。": ".",
    "【": "[",
    "】": "]",
}


def read_toml(data: bytes, encoding: str = "utf-8") -> dict[str, Any]:
    text = decode(data, encoding)
    # tomllib's time and memory grow with the square of a dotted key's length.
    if re.search(rf"(?:\.[\w \t-]++){{{DEEPEST}}}", _syntax(text)):
        raise ArchiveError(TOO_DEEP)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ArchiveError(_explained(str(error), text)) from None
    except RecursionError:
        raise ArchiveError(TOO_DEEP) from None
    except ValueError:  # Python's limit on the digits of a whole number
        raise ArchiveError("number-too-long", "A number in it has thousands of digits.") from None
    level: list[Any] = [document]
    for _ in range(DEEPEST):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
    if level:
        raise ArchiveError(TOO_DEEP)
    return document


def _syntax(text: str) -> str:
    """Blank out strings and comments, and leave everything else in its place."""
    return FREE_TEXT.sub(lambda match: re.sub(".", " ", match[0]), text)


def _explained(message: str, text: str) -> Message:
    """Say what tomllib's message means, with the character at fault if there is one."""
    lines = _syntax(text).split("\n")
    place = re.search(r"\(at line (\d+), column \d+\)$", message)
    number = int(place[1]) if place else len(lines)
    line = lines[number - 1]
    before, quote, unclosed = re.split("""(["']|$)""", line, maxsplit=1)
    odd = [i for i, c in enumerate(before) if not (" " <= c <= "~" or c == "\t")]
    odd += [len(before) + 1 + i for i, c in enumerate(unclosed) if _meant(c) == quote]
    if odd:
        character = line[odd[0]]
        return Message(
            "odd-character",
            "Line {line}, column {column} has {character}. {advice}",
            line=number,
            column=odd[0] + 1,
            character=_named(character),
            advice=_advice(character),
        )
    if message.startswith(("Unescaped '\\'", "Invalid hex value")):
        return Message(
            "bad-toml", "{cause}. Put a text with backslashes in single quotes.", cause=message
        )
    return Message("bad-toml", "{cause}.", cause=message)


def _meant(character: str) -> str:
    return MEANT.get(character) or unicodedata.normalize("NFKC", character)


def _named(character: str) -> str:
    code = f"U+{ord(character):04X} {unicodedata.name(character, '').lower()}".strip()
    return f"{character} ({code})" if character.isprintable() else code


def _advice(character: str) -> str:
    if character.isspace():
        return Phrase("Type a plain space in its place.")
    if not character.isprintable():
        return Phrase("It cannot be seen. Delete it, or type the line again.")
    if (meant := _meant(character)).isascii() and len(meant) == 1:
        return Phrase("Type {meant} in its place.", meant=meant)
    return Phrase('Put a name or a text in straight quotes, as "甲", and give a number no unit.')
