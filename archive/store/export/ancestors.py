"""What an export says of the versions and files that it came from."""

from graphlib import TopologicalSorter
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.exports.bundle import Ancestor
from archive.formatting import report_rows
from archive.models.catalogue import ClipRow
from archive.models.versions import VersionRow
from archive.store.graph.captions import readable_parameters, who
from archive.store.graph.links import IN_CLIP
from archive.store.graph.time_maps import Ancestry

MOST_ANCESTORS = 120


def ancestors_of(session: Session, above: Ancestry) -> tuple[Ancestor, ...]:
    """Return the newest versions, with the files that they were read from."""
    made_at = {id: (made.version.created_at, made.version.ref) for id, made in above.items()}
    oldest_first = sorted(above, key=made_at.__getitem__)
    order = [*TopologicalSorter({id: above[id].inputs for id in oldest_first}).static_order()]
    shown = order[-MOST_ANCESTORS:]
    entries = select(VersionRow.id, ClipRow.captured_on, ClipRow.place).join(ClipRow, IN_CLIP)
    read = VersionRow.id.in_([id for id in shown if above[id].file_digest])
    captures = {id: (on, place) for id, on, place in session.execute(entries.where(read))}
    nodes, places = list[Ancestor](), dict[UUID, int]()
    if left_out := len(order) - len(shown):
        nodes.append(Ancestor(f"+{left_out}", "archive lineage", "not shown", ()))
    for id in shown:
        made, inputs = above[id], [places.get(source, 0) for source in above[id].inputs]
        if made.file_digest:
            nodes.append(Ancestor(made.file_name or "…", f"sha256 {made.file_digest}", "file", ()))
            inputs.append(len(nodes) - 1)
        version, places[id] = made.version, len(nodes)
        captured_on, place = captures.get(id, ("", ""))
        nodes.append(
            Ancestor(
                version.ref,
                "",
                version.origin,
                tuple(inputs),
                operation=version.operation,
                date=f"{version.created_at:%Y-%m-%d}",
                user=who(version.user, version.login),
                note=made.note,
                parameters=tuple(report_rows(readable_parameters(made))),
                captured_on=str(captured_on or ""),
                place=place or "",
            )
        )
    return tuple(nodes)
