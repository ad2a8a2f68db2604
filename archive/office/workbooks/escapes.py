"""A workbook spells a character that XML cannot hold as _xHHHH_, in UTF-16."""

import re

# With the carriage return, which an XML parser turns into a line feed.
NOT_XML = r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]"
# An underscore that would start an escape. The one that ends it may come from the next escape.
NEEDS_ESCAPE = re.compile(rf"{NOT_XML}|_(?=x[0-9A-Fa-f]{{4}}(?:_|{NOT_XML}))")
ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def escape(text: str) -> str:
    return NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def unescape(text: str) -> str:
    if "_x" not in text:
        return text
    units = ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
