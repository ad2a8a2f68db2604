"""The archive's mass models: showing, adding, testing and fitting them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine import limits, memory
from archive.engine.operations.reporting.findings import figures
from archive.engine.physics.check import Check, check_of
from archive.engine.physics.faults import find_faults
from archive.engine.physics.fitting import fit_masses
from archive.engine.physics.mass import MassModel, dimensions
from archive.engine.physics.terms import correctable
from archive.engine.stored import model_from_json
from archive.errors import ArchiveError, NotFoundError
from archive.messages import Phrase
from archive.models.catalogue import ClipRow, PerformerRow
from archive.models.versions import DerivationRow, MassModelRow, VersionRow
from archive.office.mass_table import read_mass_table
from archive.store.catalog.kinds.performers import Performers
from archive.store.db import content
from archive.store.db.database import Database
from archive.store.db.files import read_file
from archive.store.db.lookup import id_starts_with, name_of, starter_id, tidy
from archive.store.db.refs import ref_of
from archive.store.editing.drafts import load_source
from archive.store.graph.links import IN_CLIP
from archive.store.graph.mass_models import load_model, model_of, store_model
from archive.store.graph.versions import Progress, is_capture

USUAL_HEIGHT_M = 1.7


@dataclass(frozen=True)
class StoredModel:
    id: UUID
    name: str | None
    """Only the starter tables have one."""
    performer: str | None
    source: str
    mass_kg: float
    height_m: float
    """The height that the segments' lengths and inertias are given for."""
    segments: Mapping[str, Mapping[str, Any]]
    created_at: datetime
    ignored_columns: tuple[str, ...] = ()
    """From `add` alone: the headings in the user's table that are unknown, and were left out."""


@dataclass(frozen=True)
class MassFitReport:
    clips: tuple[str, ...]
    gain: float | None
    told: tuple[str, ...]
    masses_kg: Mapping[str, tuple[float, float]]
    """Each segment's mass before and after."""
    verdict: str
    stored: StoredModel | None


class MassModels:
    """A model is named by a performer (the one in use), a starter table's name, or its id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list(self) -> tuple[StoredModel, ...]:
        with self._database.read() as session:
            ids = session.scalars(select(MassModelRow.id).order_by(MassModelRow.created_at)).all()
            return tuple(filter(None, (_value(session, id) for id in ids)))

    def get(self, name: str) -> StoredModel:
        with self._database.read() as session:
            return _shown(session, _find(session, name))

    def add(
        self,
        performer: str,
        source: str = "de-leva",
        *,
        table: str | Path | None = None,
        encoding: str = "utf-8",
    ) -> StoredModel:
        """Give a performer a model: another one scaled to their mass, or a table of their own."""
        with self._database.write() as writer:
            session = writer.session
            row = Performers.find(session, performer)
            base = _find(
                session, f"de-leva-{row.sex}" if source == "de-leva" and row.sex else source
            )
            model = load_model(session, base)
            origin = _shown(session, base).source
            ignored: tuple[str, ...] = ()
            if row.mass_kg:
                model = model.scaled_to(row.mass_kg)
            elif table is None and source.startswith("de-leva"):
                raise ArchiveError(
                    "mass-needed",
                    "The table needs the performer's mass: archive performer edit '{name}' "
                    "--mass-kg KG",
                    name=row.name,
                )
            if table is not None:
                try:
                    model, ignored = read_mass_table(read_file(Path(table)), model, encoding)
                except ArchiveError as error:
                    raise ArchiveError(error.message.within(table)) from None
                origin = Phrase("the user's table {tidy}", tidy=tidy(Path(table).name))
                if row.mass_kg and abs(model.mass_kg / row.mass_kg - 1) > 0.1:
                    raise ArchiveError(
                        "masses-do-not-add-up",
                        "The table adds up to {mass_kg:.1f} kg and the performer weighs "
                        "{row_mass_kg:g} kg. A row such as 'thigh' is for one limb.",
                        mass_kg=model.mass_kg,
                        row_mass_kg=row.mass_kg,
                    )
            stored = store_model(writer, model, origin, row.id, row.height_m)
            return replace(_shown(session, stored), ignored_columns=ignored)

    def check(
        self, performer: str, model: str | None = None, progress: Progress | None = None
    ) -> dict[str, dict[str, Any]]:
        """Report how well each of a performer's captures obeys physics under a model."""
        return {
            ref: figures(check)
            | {"faults": sum(f.kind in correctable() for f in find_faults(check))}
            for ref, check in self._captures(performer, model, progress)[1].items()
        }

    def fit(
        self,
        performer: str,
        prior: str | None = None,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> MassFitReport:
        """Fit the masses to the performer's captures. It is stored only if the data support it."""
        start, checks = self._captures(performer, prior, progress)
        fit = fit_masses(start, [*checks.values()])
        stored = None
        if fit.gain is None:
            verdict = Phrase("The data cannot tell: a fit needs a second clip to be tested on.")
        else:
            change = f"{abs(fit.gain):.0%} {'lower' if fit.gain >= 0 else 'higher'}"
            verdict = Phrase(
                "On clips that it was not fitted on, the misses are {change}.", change=change
            )
            if not fit.is_informative:
                advice = Phrase("Jumps in which the limbs move tell most.")
                verdict = Phrase(
                    "The data cannot tell better masses. {verdict} {advice}",
                    verdict=verdict,
                    advice=advice,
                )
        if fit.is_informative:
            with self._database.write(keep=not dry_run) as writer:
                row = Performers.find(writer.session, performer)
                source = Phrase(
                    "a fit to {count} captures. {verdict}", count=len(checks), verdict=verdict
                )
                stored = _shown(
                    writer.session, store_model(writer, fit.model, source, row.id, row.height_m)
                )
        masses = {n: (s.mass_kg, fit.model.segments[n].mass_kg) for n, s in start.segments.items()}
        return MassFitReport(tuple(checks), fit.gain, fit.told, masses, verdict, stored)

    def _captures(
        self, performer: str, name: str | None, progress: Progress | None
    ) -> tuple[MassModel, dict[str, Check]]:
        """Measure each of a performer's files as it was last read.

        Edits are left out, as a trim would count the same frames twice.
        """
        with self._database.read() as session:
            row = Performers.find(session, performer)
            model = load_model(session, _find(session, name) if name else model_of(session, row))
            model = model.scaled_to(Performers.read(session, row)["mass_kg"] or model.mass_kg)
            captured = select(VersionRow).where(is_capture()).order_by(VersionRow.number)
            captured = captured.join(ClipRow, IN_CLIP).filter_by(performer_id=row.id, retired=False)
            captured = captured.where(~ClipRow.performer_links.any())  # whose body is not known
            captured = captured.join(DerivationRow).where(DerivationRow.file.is_not(None))
            latest = {version.clip_id: version for version in session.scalars(captured)}
            size = sum(limits.size_of(v.frames, v.joints) for v in latest.values())
            memory.check_room(size, limits.MEASURING)
            motions = {
                ref_of(session, v.id): load_source(session, v).motion for v in latest.values()
            }
        checks: dict[str, Check] = {}
        for ref in sorted(ref for ref, motion in motions.items() if motion.skeleton.is_body):
            if progress:
                progress(len(checks), len(motions))
            checks[ref] = check_of(motions[ref], model)
        if not checks:
            raise ArchiveError(
                "no-captures",
                "'{performer}' has no captured clips. Import some with `performer`.",
                performer=performer,
            )
        return model, checks


def _find(session: Session, name: str) -> UUID:
    if performer := Performers.named(session, name):
        return model_of(session, performer)
    if starter := session.get(MassModelRow, starter_id(f"mass/{tidy(name).lower()}")):
        return starter.id
    is_id = id_starts_with(MassModelRow.id, name)
    ids = [] if is_id is None else session.scalars(select(MassModelRow.id).where(is_id)).all()
    if len(ids) != 1:
        raise NotFoundError(
            "no-such-mass-model",
            "'{name}' is no one mass model. Name a performer, or a name or id from 'archive mass "
            "list'.",
            name=name,
        )
    return ids[0]


def _value(session: Session, id: UUID) -> StoredModel | None:
    row = session.get_one(MassModelRow, id)
    if not (record := content.get_records(session, [row.record]).get(row.record)):
        return None
    model = model_from_json(record["segments"])
    height = record["height_m"] or USUAL_HEIGHT_M
    sizes = dimensions(model, height)
    segments = {name: {**segment, **sizes[name]} for name, segment in record["segments"].items()}
    owner = session.get(PerformerRow, row.performer_id) if row.performer_id else None
    performer = name_of(session, PerformerRow, (owner and owner.merged_into) or row.performer_id)
    named = id, record["name"], performer, record["source"]
    return StoredModel(*named, model.mass_kg, height, segments, row.created_at)


def _shown(session: Session, id: UUID) -> StoredModel:
    if not (value := _value(session, id)):
        raise ArchiveError(
            "mass-model-unavailable",
            "This mass model is withdrawn, closed or damaged. Run 'archive verify'.",
        )
    return value
