"""Makes a version again from its stored inputs and parameters, and compares."""

from uuid import UUID

import numpy as np

from archive.errors import ArchiveError
from archive.operations import OPERATIONS, operation
from archive.operations.base import Inputs
from archive.store import content
from archive.store.database import Database
from archive.store.drafts import load_source
from archive.store.mass_models import load_model
from archive.store.values import get_derivations, version_row

TOLERANCE_M = 1e-4  # floating point differs between machines


def replay(database: Database, id: UUID) -> tuple[str | None, str | None]:
    """A fault, or else the reason why it could not be tried. Neither, if it came out the same."""
    with database.read() as session:
        made = get_derivations(session, [id])[id]
    name, ref = made.version.operation, made.version.ref
    if name not in OPERATIONS:
        return None, f"{ref} was made by '{name}', which this release does not have"
    if (entry := operation(name)).revision != made.revision:
        revisions = f"revision {made.revision} of '{name}', and this release has {entry.revision}"
        return None, f"{ref} was made by {revisions}"
    try:
        with database.read() as session:
            rows = [version_row(session, each.hex) for each in (id, *made.inputs)]
            stored, *sources = (load_source(session, row).motion for row in rows)
            inputs = Inputs(
                sources,
                load_model(session, made.mass_model) if made.mass_model else None,
                content.get(session, made.file_digest) if made.file_digest else b"",
                tuple(content.get(session, digest) for _, digest in made.companions),
            )
        again = entry.run(inputs, entry.parameters.of(made.parameters)).motion
    except content.WithdrawnError:
        return None, f"{ref} was made with something that has been withdrawn"
    except (ArchiveError, LookupError, ValueError) as error:  # tampered inputs may fit in no way
        return f"{ref} cannot be made again: {error}", None
    if again.rotations.shape != stored.rotations.shape or again.frame_time != stored.frame_time:
        return f"{ref} comes out with other frames or joints when it is made again.", None
    if (apart := np.abs(again.world.positions - stored.world.positions).max()) > TOLERANCE_M:
        return f"{ref} comes out up to {apart * 1000:.2f} mm off when it is made again.", None
    return None, None
