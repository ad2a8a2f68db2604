"""Ordinal numbers in words, as a teacher calls the eights."""

from archive.messages.language import is_chinese

SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "ty": "tieth",
}
CHINESE_DIGITS = "零一二三四五六七八九"
CHINESE_UNITS = ((10_000, "万"), (1000, "千"), (100, "百"), (10, "十"))


def ordinal(number: int) -> str:
    """Spell a place, as "twenty-first". In Chinese it is the numeral that follows 第."""
    if is_chinese():
        return _chinese(number).removeprefix("一") if 10 <= number < 20 else _chinese(number)
    said = _english(number)
    for ending, instead in ENDINGS.items():
        if said.endswith(ending):
            return said.removesuffix(ending) + instead
    return f"{said}th"


def _english(number: int) -> str:
    if number < len(SMALL):
        return SMALL[max(number, 0)]
    if number < 100:
        tens, rest = divmod(number, 10)
        return f"{TENS[tens - 2]}-{SMALL[rest]}" if rest else TENS[tens - 2]
    size, unit = (100, "hundred") if number < 1000 else (1000, "thousand")
    many, rest = divmod(number, size)
    said = f"{_english(many)} {unit}"
    if not rest:
        return said
    return f"{said} and {_english(rest)}" if rest < 100 else f"{said} {_english(rest)}"


def _chinese(number: int) -> str:
    for size, unit in CHINESE_UNITS:
        if number >= size:
            many, rest = divmod(number, size)
            gap = CHINESE_DIGITS[0] if 0 < rest < size // 10 else ""
            return _chinese(many) + unit + gap + (_chinese(rest) if rest else "")
    return CHINESE_DIGITS[max(number, 0)]
