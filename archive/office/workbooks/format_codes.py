"""Excel's number format codes, such as `#,##0.00;[Red]-0.00`, split into sections and tokens."""

import operator
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS

# A file names these by number alone, and what they show depends on the language of Excel.
# This is what they show in simplified Chinese.
EAST_ASIAN = {
    "yyyy年m月": (27, 36, 50, 52, 57),
    "m月d日": (28, 29, 51, 53, 54, 58),
    "m-d-yy": (30,),
    "yyyy年m月d日": (31,),
    "h时mm分": (32, 34, 55),
    "h时mm分ss秒": (33, 35, 56),
}
BUILT_IN = {
    **BUILTIN_FORMATS,
    **{id: code for code, ids in EAST_ASIAN.items() for id in ids},
    # The currency of these is the reader's own, so the file does not say which it is.
    **{id: BUILTIN_FORMATS[id + 32] for id in (5, 6, 7, 8)},
    42: BUILTIN_FORMATS[41],
    44: BUILTIN_FORMATS[43],
}

TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)"? | \\(?P<escaped>.) | \[\$(?P<currency>[^]-]*)[^]]*]
    | \[(?P<condition>(?:<>|[<>]=?|=)\ *-?\d+(?:\.\d+)?)]
    | (?P<elapsed>\[(?:h+|m+|s+)])
    | (?P<layout>\[[^]]*] | [_*]. | AM/PM | A/P | 上午/下午)
    | (?P<general>General | G/通用格式 | G/標準)
    | (?P<exponent>(?<=[0#?.])E[+-])
    | (?P<date>y+ | m+ | d+ | h+ | s+ | e+ | b{2,} | a{3,})
    | (?P<digit>[0#?]) | (?P<sign>[.,%/@;]) | (?P<literal>.)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class Token(NamedTuple):
    kind: str
    """literal, digit, date, elapsed, exponent, general, or one of the signs . , % / @"""
    text: str


@dataclass(frozen=True)
class FormatSection:
    tokens: tuple[Token, ...]
    condition: tuple[str, Decimal] | None = None

    def has(self, *kinds: str) -> bool:
        return any(token.kind in kinds for token in self.tokens)

    @property
    def is_date(self) -> bool:
        """Say whether the section shows a date or a time.

        The only digits in a date are those of a second. Elsewhere letters are a unit: 0 cm.
        """
        kinds = [t.kind for t in self.tokens if t.kind in ("date", "elapsed", "digit", "general")]
        return bool(kinds) and kinds[0] in ("date", "elapsed") and "general" not in kinds


GENERAL = FormatSection((Token("general", ""),))


@lru_cache(maxsize=1024)
def sections_of(code: str) -> tuple[FormatSection, ...]:
    sections = []
    tokens = list[Token]()
    condition = None
    for match in TOKEN.finditer(code or "General"):
        kind = match.lastgroup or ""
        text = match[kind]
        if kind == "condition":
            limit = text.lstrip("<>=")
            condition = text.removesuffix(limit), Decimal(limit)
        elif kind == "sign" and text == ";":
            sections.append(FormatSection(tuple(tokens), condition))
            tokens = []
            condition = None
        elif kind in ("quoted", "escaped", "currency"):
            tokens.append(Token("literal", text))
        elif kind != "layout":
            tokens.append(Token(text if kind == "sign" else kind, text))
    return (*sections, FormatSection(tuple(tokens), condition))


def section_for(number: Decimal, code: str) -> tuple[FormatSection, Decimal]:
    """Return the section that shows a number, and the number.

    The number loses its sign if the section supplies one.
    """
    sections = [section for section in sections_of(code)[:3] if not section.has("@")]
    usual = (">" if len(sections) == 3 else ">=", Decimal(0)), ("<", Decimal(0))
    for index, section in enumerate(sections):
        condition = section.condition or (usual[index] if index < len(sections) - 1 else None)
        if condition is None:
            is_for_negatives = index == 1 and sections[0].condition in (None, usual[0])
        elif COMPARISONS[condition[0]](number, condition[1]):
            is_for_negatives = condition[0] in ("<", "<=", "=") and condition[1] <= 0
        else:
            continue
        if number and not section.tokens:  # a value that the format hides is still read
            break
        return section, number.copy_abs() if is_for_negatives else number
    return GENERAL, number


def show_text(text: str, code: str) -> str:
    section = sections_of(code)[-1]
    if not (text and section.has("@")):
        return text
    return "".join(text if token.kind == "@" else token.text for token in section.tokens)
