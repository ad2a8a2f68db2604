"""The parts inside a workbook's zip file: its sheets, shared strings and number formats."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, iterparse, parse

from archive.engine import limits
from archive.office.workbooks.escapes import unescape
from archive.office.workbooks.format_codes import BUILT_IN


class Worksheet(NamedTuple):
    title: str
    part: str
    is_hidden: bool


def local(name: str) -> str:
    """Return a name without its namespace, which differs between strict and transitional files."""
    return name.rpartition("}")[2]


def text_of(string: Element) -> str:
    """Return a string's text, with its runs joined and without any phonetic guide (rPh)."""
    runs = (part if local(part.tag) == "r" else [part] for part in string)
    return "".join(unescape(t.text or "") for run in runs for t in run if local(t.tag) == "t")


class Package:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        limits.check_file_size(sum(member.file_size for member in self._zip.infolist()))
        self._members = {name.lower(): name for name in self._zip.namelist()}
        main = dict(self._related("").values())["officeDocument"]
        book = self._root(main)
        related = self._related(main)
        self._parts = dict(related.values())
        self.from_1904 = any(
            settings.get("date1904") in ("1", "true") for settings in book.iterfind("{*}workbookPr")
        )
        self.sheets = []
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            fields = {local(name): value for name, value in sheet.items()}
            kind, part = related[fields["id"]]
            if kind == "worksheet":
                is_hidden = fields.get("state", "visible") != "visible"
                self.sheets.append(Worksheet(unescape(fields["name"]), part, is_hidden))
        if local(book.tag) != "workbook":
            raise ValueError("another kind of Office document")

    @cached_property
    def strings(self) -> list[str]:
        part = self._parts.get("sharedStrings")
        return [text_of(string) for string in self.stream(part, "si")] if part else []

    @cached_property
    def format_codes(self) -> list[str]:
        """Return the format code of each style, by a cell's style number."""
        if "styles" not in self._parts:
            return ["General"]
        styles = self._root(self._parts["styles"])
        codes = BUILT_IN | {
            int(own.attrib["numFmtId"]): unescape(own.attrib["formatCode"])
            for own in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        ids = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf")]
        return [codes.get(id, "General") for id in ids or [0]]

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """Yield the elements with these tags, each forgotten once it has been used."""
        parents = list[Element]()
        with self._zip.open(self._members[part.lower()]) as file:
            for event, element in iterparse(file, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    continue
                parents.pop()
                if local(element.tag) in tags:
                    yield element
                    parents[-1].remove(element)

    def _root(self, part: str) -> Element:
        with self._zip.open(self._members[part.lower()]) as file:
            return parse(file).getroot()

    def _related(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and name of each part that this one refers to, by the reference's id."""
        folder, name = posixpath.split(part)
        related = {}
        for link in self._root(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = posixpath.normpath(posixpath.join(folder, unquote(link.attrib["Target"])))
            related[link.attrib["Id"]] = posixpath.basename(link.attrib["Type"]), target.lstrip("/")
        return related
