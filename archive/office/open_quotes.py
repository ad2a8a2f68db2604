"""Finds a quotation mark that would make one cell of several cells or rows of a CSV file."""

import re

from archive.errors import ArchiveError

LINE_END = re.compile(r"\r\n?|\n")


def check_quotes(text: str, separator: str) -> None:
    """Refuse a cell that starts with a quotation mark and does not end with its own."""
    ends = rf"{re.escape(separator)}\r\n"
    for cell in re.finditer(rf'(?<![^{ends}]) *+"((?:[^"]++|"")*+)("?)([^{ends}]*)', text):
        inside, closing, after = cell.groups()
        closes_within_a_cell = after.strip() and re.search(f"[{ends}]", inside)
        if not closing or closes_within_a_cell or _holds_rows(cell, separator):
            line = len(LINE_END.findall(text, 0, cell.start())) + 1
            raise ArchiveError(
                "open-quotation",
                'Line {line} has a cell that starts with a quotation mark (") and does not end '
                "with one, so it would swallow the cells after it. Close the quotation or take "
                "the mark out, or save the sheet as .xlsx.",
                line=line,
            )


def _holds_rows(cell: re.Match[str], separator: str) -> bool:
    """Tell whether a cell's lines are whole rows, as between two ditto marks."""
    lines = LINE_END.split(cell[1])
    # In prose, a space follows each comma.
    if len(lines) < 2 or not re.search(rf"{re.escape(separator)}(?! )", cell[1]):
        return False
    text = cell.string
    start = cell.start()
    end = cell.end()
    line_end = LINE_END.search(text, end)
    before = text[text.rfind("\n", 0, start) + 1 : start]
    after = text[end : line_end.start() if line_end else None]
    if '"' in before + after:  # whoever wrote this row knew how to quote
        return False
    rows = [before + lines[0], *filter(str.strip, lines[1:-1]), lines[-1] + after]
    return all(row.count(separator) == (before + after).count(separator) for row in rows)
