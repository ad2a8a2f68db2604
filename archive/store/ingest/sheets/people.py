"""The performers whom a sheet's cells name."""

import re
from collections.abc import Iterator

from sqlalchemy.orm import Session

from archive.messages import Message
from archive.store.catalog.kinds.clips import Clips
from archive.store.catalog.kinds.performers import Performers
from archive.store.db.names import HAN, bare_name, folded, has_han, names_of, split_names
from archive.store.ingest.sheets.cells import AND_OTHERS, is_crowd
from archive.store.ingest.sheets.rows import Line

BETWEEN = rf"(?:[,，/&＆+]| and | và |(?<=[{HAN}]{{2}})\s+(?=[{HAN}]{{2}}))(?![^(（]*[)）])"
CHINESE_AND = "(?<=..)[和与與及](?=..)"
"""These also stand within names."""


def people_in(session: Session, text: str, notes: list[Message]) -> list[str]:
    """Return the names of the performers in a cell.

    In a sheet, a comma or a space may also stand between names, where each is whole.
    """

    def is_known(name: str) -> bool:
        return bool(Performers.named(session, name))

    def is_whole(name: str) -> bool:
        return is_known(name) or (len(name) > 1 if has_han(name) else " " in name)

    def tidied(name: str) -> str:
        if is_known(name):
            return name
        name = re.sub(AND_OTHERS, "", " ".join(name.split()))
        return bare if not is_known(name) and is_known(bare := bare_name(name)) else name

    names = []
    for name in Performers.parted(session, [text]):
        if is_known(name):
            names.append(name)
            continue
        pair = re.split(CHINESE_AND, name)
        if any(is_known(tidied(each)) for each in pair):
            name = "，".join(pair)
        parts = split_names(name, is_known, BETWEEN)
        if len(parts) > 2 or (len(parts) == 2 and all(map(is_whole, parts))):
            names += map(tidied, parts)
            continue
        names.append(tidied(name))
        if len(parts) > 1 or len(pair) > 1:
            notes.append(
                Message(
                    "taken-for-one-performer",
                    "'{name}' is taken for one performer. Put ; between two.",
                    name=name,
                )
            )
    return [name for name in names if name and (is_known(name) or not is_crowd(name))]


def unlinked_performers(session: Session, lines: list[Line]) -> Iterator[Message]:
    """Warn of each column of the office's own that names a performer.

    Under a heading that we do not know, a performer's terms would not reach the clip.
    """
    people = {folded(n) for row in session.scalars(Performers.listed(True)) for n in names_of(row)}
    told = set()
    for line in (each for each in lines if each.repo is Clips and not each.cells.get("id")):
        linked = line.cells.get("performer", "")
        for heading, cell in line.extra.items():
            names = (folded(n) for n in re.split("[、;；,，]", cell) if n not in linked)
            if heading not in told and people.intersection(names):
                told.add(heading)
                yield (
                    Message(
                        "performer-not-linked",
                        "{row}: '{heading}' names a performer, whose terms will not apply. If "
                        "they perform, use `column` '{heading}=performer'.",
                        row=line.row,
                        heading=heading,
                    )
                )
