"""Mass models in the archive. Each is frozen; a performer's latest one is in use."""

import json
from datetime import UTC, datetime
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine.physics.mass import MassModel
from archive.formats.mass_table import DEFAULT_TABLE, model_from_json, model_to_json
from archive.models import ClipRow, MassModelRow
from archive.store import content
from archive.store.content import Blob
from archive.store.events import Writer, mass_model_seal
from archive.store.references import starter_id

STARTER_TIME = datetime(2026, 1, 1, tzinfo=UTC)  # fixed, so that all archives hold the same rows


def store_model(
    writer: Writer,
    model: MassModel,
    source: str,
    performer_id: UUID | None = None,
    starter: str | None = None,
) -> UUID:
    record = {"segments": model_to_json(model), "source": source, "name": starter}
    row = MassModelRow(
        id=starter_id(f"mass/{starter}") if starter else uuid4(),
        performer_id=performer_id,
        record=content.put(writer.session, Blob.salted(record, salt=starter)),
        created_at=STARTER_TIME if starter else writer.now,
    )
    writer.add(row)
    details = {"performer": performer_id and str(performer_id)}
    writer.log("add mass model", row.id, details, mass_model_seal(row))
    return row.id


def load_model(session: Session, id: UUID) -> MassModel:
    record = json.loads(content.get(session, session.get_one(MassModelRow, id).record))
    return model_from_json(record["segments"])


def model_for(session: Session, clip_id: UUID) -> UUID:
    """The latest model of the clip's performer, or the default."""
    own = select(MassModelRow.id).join(ClipRow, ClipRow.performer_id == MassModelRow.performer_id)
    latest = own.where(ClipRow.id == clip_id).order_by(MassModelRow.created_at.desc()).limit(1)
    return session.scalar(latest) or starter_id(f"mass/{DEFAULT_TABLE}")
