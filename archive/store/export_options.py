"""What can be said about an export."""

from archive.records import Record

SUFFIXES = (".bvh",)


class ExportOptions(Record):
    original: bool = False
    """Write the imported file, byte for byte."""
