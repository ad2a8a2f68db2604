"""A number as its format shows it, except that no digit is rounded away."""

import re
from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction

from archive.office.workbooks.format_codes import FormatSection, Token

EXCEL = Context(prec=15)  # digits that Excel keeps. The rest is the noise of binary fractions.
FRACTION = re.compile(r"(?P<whole>[0#?,]+ +)?[0#?]+ */ *(?P<below>[1-9]\d*|[0#?]+)")


def stored_number(written: str) -> Decimal:
    """Read a cell's number, to the digits that Excel keeps.

    Other programs write long whole numbers, such as IDs, with all their digits.
    """
    if re.fullmatch(r"-?\d{1,28}", written):
        return Decimal(written)
    return EXCEL.create_decimal(repr(float(written))).normalize()


def show_number(number: Decimal, section: FormatSection) -> str:
    tokens = section.tokens
    size = abs(number)
    if section.has("general"):
        shown = "".join(_plain(size) if t.kind == "general" else t.text for t in tokens)
    elif not section.has("digit"):
        return "".join(token.text for token in tokens).strip()
    elif section.has("/") and (fraction := _fraction(size, tokens)):
        shown = fraction
    elif section.has("exponent"):
        shown = _scientific(size, tokens)
    else:
        shown = _decimal(size, tokens)
    return ("-" if number < 0 else "") + shown.strip()


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _decimal(size: Decimal, tokens: Sequence[Token]) -> str:
    kept = list[Token]()
    is_grouped = False
    for index, token in enumerate(tokens):
        if token.kind == "," and kept and kept[-1].kind in ("digit", "."):
            if any(after.kind == "digit" for after in tokens[index + 1 : index + 2]):
                is_grouped = True
            else:  # a comma after the digits counts in thousands
                size = size.scaleb(-3)
        else:
            kept.append(token)
            size = size.scaleb(2 if token.kind == "%" else 0)
    kinds = [token.kind for token in kept]
    point = kinds.index(".") if "." in kinds else len(kinds) - kinds[::-1].index("digit")
    whole, _, decimals = _plain(size).partition(".")
    before = _whole(whole.lstrip("0"), kept[:point], is_grouped)
    return before + _decimals(decimals, kept[point:])


def _whole(digits: str, tokens: Sequence[Token], is_grouped: bool = False) -> str:
    """Show the digits before the point.

    Places fill from the right, and the first takes all the digits that are left.
    """
    places = [index for index, token in enumerate(tokens) if token.kind == "digit"]
    texts = ["" if token.kind == "digit" else token.text for token in tokens]
    if not places:
        return "".join(texts) + digits
    zeros = [n for n, index in enumerate(reversed(places), 1) if tokens[index].text == "0"]
    for power, digit in enumerate(reversed(digits.zfill(max(zeros, default=0)))):
        index = places[max(len(places) - 1 - power, 0)]
        comma = "," if is_grouped and power and power % 3 == 0 else ""
        texts[index] = digit + comma + texts[index]
    return "".join(texts)


def _decimals(digits: str, tokens: Sequence[Token]) -> str:
    """Show the digits after the point.

    Places fill from the left, and the last takes all the digits that are left.
    """
    places = [index for index, token in enumerate(tokens) if token.kind == "digit"]
    texts = ["" if token.kind == "digit" else token.text for token in tokens]
    zeros = [n for n, index in enumerate(places, 1) if tokens[index].text == "0"]
    digits = digits.ljust(max(zeros, default=0), "0")
    if not places:
        rest = "".join(texts)
        return f".{digits}{rest.removeprefix('.')}" if digits else rest
    for position, digit in enumerate(digits):
        texts[places[min(position, len(places) - 1)]] += digit
    return "".join(texts)


def _scientific(size: Decimal, tokens: Sequence[Token]) -> str:
    kinds = [token.kind for token in tokens]
    split = kinds.index("exponent")
    if "digit" not in kinds[:split]:
        return _plain(size)
    step = max(kinds[: kinds.index(".") if "." in kinds else split].count("digit"), 1)
    power = size.adjusted() // step * step if size else 0
    letter, plus = tokens[split].text[0], tokens[split].text[1]
    sign = "-" if power < 0 else plus.strip("-")
    exponent = _whole(str(abs(power)), tokens[split + 1 :])
    return _decimal(size.scaleb(-power), tokens[:split]) + letter + sign + exponent


def _fraction(size: Decimal, tokens: Sequence[Token]) -> str | None:
    """Show a number as a fraction, or return None if the format has none.

    A number that no fraction of the format equals is given in decimals.
    """
    code = "".join(token.text for token in tokens)
    if not (match := FRACTION.search(code)):
        return None
    whole = int(size) if match["whole"] else 0
    rest = Fraction(size) - whole
    below = match["below"]
    if below[0] in "0#?":
        denominator = rest.limit_denominator(10 ** len(below) - 1).denominator
    else:
        denominator = int(below)
    numerator = round(rest * denominator)
    if not numerator or EXCEL.divide(whole * denominator + numerator, denominator) != size:
        shown = _plain(size)
    else:
        shown = f"{whole or ''} {numerator}/{denominator}".lstrip()
    return code[: match.start()] + shown + code[match.end() :]
