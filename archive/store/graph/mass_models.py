"""Mass models in the archive. Each is frozen; a performer's latest one is in use."""

import json
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine.physics.mass import MassModel
from archive.engine.stored import model_from_json, model_to_json
from archive.models.catalogue import PerformerRow
from archive.models.versions import MassModelRow
from archive.office.mass_table import DEFAULT_TABLE
from archive.store.db import content
from archive.store.db.content import Blob
from archive.store.db.events import Writer, mass_model_label, mass_model_seal
from archive.store.db.lookup import starter_id

STARTER_TIME = datetime(2026, 1, 1, tzinfo=UTC)  # fixed, so that all archives hold the same rows


def store_model(
    writer: Writer,
    model: MassModel,
    source: str,
    performer_id: UUID | None = None,
    height_m: float | None = None,
    starter: str | None = None,
) -> UUID:
    record = {
        "segments": model_to_json(model),
        "source": source,
        "name": starter,
        "height_m": height_m,
    }
    row = MassModelRow(
        id=starter_id(f"mass/{starter}") if starter else uuid4(),
        performer_id=performer_id,
        record=content.put(writer.session, Blob.salted(record, salt=starter)),
        created_at=STARTER_TIME if starter else writer.now,
    )
    writer.add(row)
    writer.log("add mass model", row.id, mass_model_label(row), mass_model_seal(row))
    return row.id


def load_model(session: Session, id: UUID) -> MassModel:
    record = json.loads(content.get(session, session.get_one(MassModelRow, id).record))
    return model_from_json(record["segments"])


def model_of(session: Session, performer: PerformerRow | None) -> UUID:
    """Return the performer's latest mass model, or else de Leva's table for their sex."""
    if performer is None:
        return starter_id(f"mass/{DEFAULT_TABLE}")
    same = (PerformerRow.id == performer.id) | (PerformerRow.merged_into == performer.id)
    own = select(MassModelRow.id).join(PerformerRow).where(same)
    table = "-".join(filter(None, [DEFAULT_TABLE, performer.sex]))
    return session.scalar(own.order_by(MassModelRow.created_at.desc())) or starter_id(
        f"mass/{table}"
    )
