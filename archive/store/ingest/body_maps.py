"""Remembers the body roles that a user corrected, for the next file on that skeleton.

An event marks the import that has them, and they are read from its parameters. So they travel in
bags, go when it is withdrawn, and are kept from a login to which it is closed.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.history import EventRow
from archive.store.db.events import Writer
from archive.store.graph.versions import Derivation, get_derivations

KIND = "set body roles"


def body_maps(session: Session) -> dict[str, dict[str, str]]:
    """Return the latest roles for each skeleton, by its digest."""
    marked = select(EventRow.subject_id).filter_by(kind=KIND)
    ids = [id for id in session.scalars(marked.order_by(EventRow.at, EventRow.position)) if id]
    imports, maps = get_derivations(session, ids), {}
    for parameters in (imports[id].parameters for id in ids if id in imports):
        if "skeleton" in parameters:
            maps[parameters["skeleton"]] = _corrected(parameters)
    return {skeleton: roles for skeleton, roles in maps.items() if roles}


def remember_body(writer: Writer, made: Derivation) -> None:
    """Remember an import's corrected roles for its skeleton.

    If none was corrected, later imports find the roles afresh.
    """
    skeleton, roles = made.parameters["skeleton"], _corrected(made.parameters)
    if roles != body_maps(writer.session).get(skeleton, {}):
        writer.log(KIND, made.version.id, {"roles": "corrected" if roles else "found"})


def _corrected(parameters: Mapping[str, Any]) -> dict[str, str]:
    return dict(parameters["roles"]) if parameters["stated"].get("role") else {}
