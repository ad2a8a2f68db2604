"""What goes into a bag: the rows and the log, as they were at one moment."""

import json
from graphlib import TopologicalSorter
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from archive.models.catalogue import ClipRow, MovementRow
from archive.models.history import ContentRow, EventRow, TombstoneRow
from archive.models.versions import DerivationRow, MassModelRow, VersionRow
from archive.store.access import restrictions
from archive.store.access.release import Leaving
from archive.store.access.rights import Rights, rights_of
from archive.store.catalog.dance_sets import DanceSets
from archive.store.catalog.large_files import large_files
from archive.store.catalog.performers import Performers
from archive.store.catalog.registry import REPOSITORIES
from archive.store.catalog.repository import snapshot
from archive.store.db import content
from archive.store.db.batching import batches
from archive.store.db.clearance import clearance, content_is_closed
from archive.store.graph.lineage import ancestors, descendants
from archive.store.graph.pins import all_sequences, pinned_by
from archive.store.graph.versions import get_derivations

Json = dict[str, Any]
OWNERS = ("clip_id", "set_id", "performer_id", "sequence_id")


class Selection:
    """A bag for sharing has no personal material, and without a reason nothing restricted."""

    def __init__(self, session: Session, dance: str | None, share: bool, has_reason: bool) -> None:
        may = clearance(session)
        self.is_shared = share or not may.personal
        self._takes_restricted = may.restricted and (has_reason or not share)
        self._set = None if dance is None else DanceSets.find(session, dance).id
        self.rows = {repo.kind: self._entries(session, repo) for repo in REPOSITORIES}
        self.rows["mass_model"] = [snapshot(row) for row in session.scalars(select(MassModelRow))]
        self.versions = self._versions(session)
        if self._set:
            self._narrow(session)
        self.left_out = sum(restrictions.closed_entries(session).values())
        """How many entries are restricted, and not in it."""
        if self.is_shared:
            self._for_sharing(session)
        self.made = get_derivations(session, [*self.versions])
        self.rights = self._rights(session)
        self.ids = {UUID(row["id"]) for rows in self.rows.values() for row in rows} | {*self.made}
        self.leaving = Leaving.of(session, self.ids)
        self.large_files = [file for file in large_files(session) if file.id in self.ids]
        self._read_log(session)

    def _entries(self, session: Session, repo: Any) -> list[Json]:
        rows = repo.rows(session, select(repo.table))
        if repo is Performers and self.is_shared:
            rows = map(Performers.impersonal, rows)
        return [snapshot(row) for row in rows]

    def _versions(self, session: Session) -> dict[UUID, Json]:
        made = selectinload(VersionRow.derivation)
        chosen = select(VersionRow).order_by(VersionRow.clip_id, VersionRow.number)
        chosen = chosen.options(
            *map(made.selectinload, (DerivationRow.inputs, DerivationRow.companions))
        )
        if self._set:
            own = select(VersionRow.id).join(ClipRow).where(ClipRow.set_id == self._set)
            pinned = select(MovementRow.reference_id).filter_by(set_id=self._set)
            roots = select(VersionRow.id).where(VersionRow.id.in_(own) | VersionRow.id.in_(pinned))
            chosen = chosen.where(VersionRow.id.in_(ancestors(roots)))
        return {
            row.id: snapshot(row)
            | {
                "frame_time_hex": row.frame_time.hex(),
                "derivation": snapshot(row.derivation),
                "inputs": [snapshot(link) for link in row.derivation.inputs],
                "companions": [snapshot(link) for link in row.derivation.companions],
            }
            for row in session.scalars(chosen)
        }

    def _narrow(self, session: Session) -> None:
        """One set's entries, those that they refer to, and the blank rows of withdrawn ones."""
        rows, dance = self.rows, str(self._set)
        ids: set[str | None] = {dance}
        for version in self.versions.values():
            ids |= {version["id"], version["clip_id"], version["derivation"]["mass_model_id"]}

        def take(kind: str, *links: str, also: tuple[str, ...] = ()) -> None:
            ids.discard(None)
            rows[kind] = [
                row
                for row in rows[kind]
                if row["id"] in ids
                or (kind != "attachment" and row.get("withdrawn"))
                or any(row.get(k) == dance or (k != "set_id" and row.get(k) in ids) for k in links)
            ]
            ids.update(row.get(key) for row in rows[kind] for key in ("id", *also))

        for sequence in all_sequences(session):
            if (pins := pinned_by(sequence)) and pins <= self.versions.keys():
                ids.add(str(sequence.id))
        take("sequence")
        take("clip", "set_id", also=("set_id", "movement_id", "performer_id"))
        ids.update(id for clip in rows["clip"] for id in clip.get("other_performer_ids", ()))
        take("movement", "set_id", "merged_into", also=("set_id",))
        ids |= self._related(ids)
        take("mass_model", "performer_id", also=("performer_id",))
        ids |= self._related(ids)
        take("performer")
        take("set", "merged_into")
        take("attachment", *OWNERS)

    def _related(self, ids: set[Any]) -> set[Any]:
        """Those that are performers, with their teachers in turn, and all their duplicates."""
        people = self.rows["performer"]
        found = {row["id"] for row in people} & ids
        while True:
            more = {row["id"] for row in people if row.get("merged_into") in found}
            for row in (row for row in people if row["id"] in found):
                more |= {row.get("merged_into") or row["id"], *row.get("teacher_ids", ())}
            if more <= found:
                return found
            found |= more

    def _for_sharing(self, session: Session) -> None:
        rows = self.rows
        rows["attachment"] = [row for row in rows["attachment"] if not row["performer_id"]]
        if not self._takes_restricted:
            self._leave_out_restricted(session)
        # A mass model gives a performer's weight. Replay needs those that made a version.
        used = {version["derivation"]["mass_model_id"] for version in self.versions.values()}
        rows["mass_model"] = [
            m for m in rows["mass_model"] if m["id"] in used or not m["performer_id"]
        ]
        named = {row["performer_id"] for row in (*rows["clip"], *rows["mass_model"])}
        named = self._related(
            named.union(*(clip.get("other_performer_ids", ()) for clip in rows["clip"]))
        )
        rows["performer"] = [p for p in rows["performer"] if p["id"] in named or p["withdrawn"]]

    def _leave_out_restricted(self, session: Session) -> None:
        rows, versions = self.rows, self.versions
        ids = [UUID(row["id"]) for own in rows.values() for row in own]
        levels = restrictions.in_force(session, [*ids, *versions])
        closed = {str(id) for id, level in levels.items() if level == "restricted"}
        # An open version goes only with its clip's entry, its original and its mass model.
        files = {v["derivation"]["file"] for v in versions.values() if v["id"] in closed} - {None}
        files |= {row["sha256"] for row in rows["attachment"] if row["id"] in closed}
        lost = [
            id
            for id, v in versions.items()
            if closed & {v["id"], v["clip_id"], v["derivation"]["mass_model_id"]}
            or v["derivation"]["file"] in files
        ]
        below = {id for some in batches(lost) for id in session.scalars(descendants(some))}
        self.versions = {id: version for id, version in versions.items() if id not in below}
        closed |= {str(row.id) for row in all_sequences(session) if pinned_by(row) & below}
        emptied = {v["clip_id"] for v in versions.values()}
        closed |= emptied - {version["clip_id"] for version in self.versions.values()}
        for kind, own in rows.items():
            owners = OWNERS if kind == "attachment" else ()
            rows[kind] = [
                row for row in own if closed.isdisjoint(row[key] for key in ("id", *owners))
            ]
            self.left_out += len(own) - len(rows[kind]) if kind != "mass_model" else 0

    def _rights(self, session: Session) -> dict[UUID, Rights]:
        """Versions that come from the same clips have the same."""
        above: dict[UUID, frozenset[str]] = {}
        found: dict[frozenset[str], Rights] = {}
        for id in TopologicalSorter({id: d.inputs for id, d in self.made.items()}).static_order():
            own = frozenset([self.versions[id]["clip_id"]])
            above[id] = own.union(*(above[source] for source in self.made[id].inputs))
            if above[id] not in found:
                found[above[id]] = rights_of(session, [id])
        return {id: found[clips] for id, clips in above.items()}

    def _read_log(self, session: Session) -> None:
        self.tombstones = [snapshot(row) for row in session.scalars(select(TombstoneRow))]
        in_order = select(EventRow).order_by(EventRow.position.nulls_first(), EventRow.at)
        self.log, versions = (
            [snapshot(row) for row in session.scalars(in_order)],
            self.versions.values(),
        )
        told = [e for e in self.log if e["subject_id"] and UUID(e["subject_id"]) in self.ids]
        if self.is_shared:  # who else was given it, and why, is not the partner's concern
            people = {row["id"] for row in self.rows["performer"] if not row["withdrawn"]}
            others = {e["digest"] for e in told if e["kind"] in ("export", "view")}
            told = [
                e
                for e in told
                if e["subject_id"] not in people and others.isdisjoint((e["digest"], e["seal"]))
            ]
        wanted = {event["details"] for event in (told if self.is_shared or self._set else self.log)}
        wanted |= {row["record"] for row in self.rows["mass_model"]}
        wanted |= {row["derivation"]["record"] for row in versions}
        self.records = content.get_many(session, wanted)
        sizes = {row.digest: snapshot(row) for row in session.scalars(select(ContentRow))}
        buried = {stone["digest"] for stone in self.tombstones}
        for digest in (wanted & sizes.keys()) - self.records.keys() - buried:
            if not content_is_closed(session, digest):
                content.get(session, digest)  # raises, with the advice
            wanted.remove(digest)
        held = wanted | {row["sha256"] for row in self.rows["attachment"]}
        for row in versions:
            held |= {
                row["motion"],
                row["derivation"]["file"],
                *(c["file"] for c in row["companions"]),
            }
        self.contents = [row for digest, row in sizes.items() if digest in held]

    def documents(self) -> dict[str, Json]:
        def readable(digest: str) -> Any:
            return json.loads(self.records[digest]) if digest in self.records else None

        for id, row in self.versions.items():
            row |= {"ref": self.made[id].version.ref, "made": readable(row["derivation"]["record"])}
            row["engine"] = self.made[id].engine
        for row in self.rows["mass_model"]:
            row["model"] = readable(row["record"])
        entries = {f"{kind}s": rows for kind, rows in self.rows.items()}
        return {
            "catalogue": {"shared": self.is_shared} | entries,
            "lineage": {"versions": [*self.versions.values()]},
            "events": {
                "head": self.log[-1]["digest"],
                "events": self.log,
                "tombstones": self.tombstones,
            },
            "contents": {"contents": self.contents},
        }
