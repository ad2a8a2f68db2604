"""Tables in Excel's .xlsx format (ECMA-376, part 1)."""

from archive.office.workbooks.read import hidden_sheets, read_xlsx
from archive.office.workbooks.write import write_xlsx

__all__ = ["hidden_sheets", "read_xlsx", "write_xlsx"]
