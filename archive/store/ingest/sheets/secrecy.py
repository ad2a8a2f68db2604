"""Columns and words that may mean that something is not for everyone. None is passed over."""

import re
from collections.abc import Iterable

from archive.formats.tables_in_sheets import heading_key
from archive.store.access.terms import Access
from archive.store.db.names import simplified

CLOSING = (
    r"restrict|secre(?:t(?!ar)|cy)|confident|sensitiv|sacred|privat|privacy|\bclosed|embargo|taboo"
    r"|classified|do ?not ?(?:publish|share|show|release)|not ?for ?(?:public|release)"
    r"|(?:non|not) ?-?public|[保涉秘机绝]密|密级|受限|限制|禁[止忌]|敏感|神圣|隐私"
    r"|(?:不|非|勿|未)[予可宜得能]?(?:公开|开放|外传|对外|外借)"
)
OPENING = r"public(?!ation)|\bopen|publishable|shar(?:e|able|ing)|releasable|公开|开放|对外"
ABOUT_ACCESS = (
    r"access(?!ion|or)|permission|visib|clearance|securit|internal"
    r"|权限|内部|使用(?:条件|范围)|可见"
)
LEVELS: dict[Access, str] = {
    "open": (
        "open|public|unrestricted|unclassified|openaccess"
        "|(可以?|完全)?(公开|开放)|非密|不保密|不涉密|普通"
    ),
    "internal": "internal(use)?(only)?|staff(only)?|inhouse|(仅限|限)?(内部|馆内)(使用|资料)?",
    "restricted": (
        "restricted|(top)?secret|confidential|closed|private|sacred|sensitive|classified"
        "|(non|not)public|受限|限制|[保涉秘机绝]密|敏感|(不|非)[予可宜得]?(公开|开放)"
    ),
}
YES, NO = "yes|y|true|1|是|有|√|✓|✔", "no|n|false|0|否|不是|不|无|none"


def _level(cell: str) -> Access | None:
    key = heading_key(simplified(cell))
    return next((level for level, words in LEVELS.items() if re.fullmatch(words, key)), None)


def suggests_secrecy(text: str) -> bool:
    return bool(re.search(f"{CLOSING}|内部(?:资料|使用)|internal use", simplified(text), re.I))


def is_about_access(heading: str) -> bool:
    words = simplified(heading).replace("_", " ")
    return bool(re.search(f"{CLOSING}|{OPENING}|{ABOUT_ACCESS}", words, re.I))


def has_closing_word(cells: Iterable[str]) -> bool:
    return any(len(cell) < 20 and _level(cell) in ("internal", "restricted") for cell in cells)


def access_from(heading: str, cell: str) -> Access | None:
    """None if it cannot be told. Yes and no answer the heading: 'Restricted?', or 是否公开."""
    if level := _level(cell):
        return level
    words, answer = simplified(heading).lower(), simplified(cell).lower().strip(".。")
    is_yes, closes = re.fullmatch(YES, answer), re.search(CLOSING, words)
    opens = re.search(OPENING, re.sub(CLOSING, "", words))
    is_negated = re.search(
        r"\b(un|no|not )|[不非无未][保涉受限敏]", re.sub(r"是否|not? ?-?public", "", words)
    )
    if not (is_yes or re.fullmatch(NO, answer)) or is_negated or (closes and opens):
        return None
    if re.search("internal|内部", words):
        return "internal" if is_yes else "open"
    if closes or opens:
        return "restricted" if bool(closes) == bool(is_yes) else "open"
    return None
