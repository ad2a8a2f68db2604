"""Runs a physics check on a stored version."""

import math
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from archive.engine import limits, memory
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.operations.base import Inputs
from archive.engine.operations.correct import CheckRequest, margins_from, stored_margins, under
from archive.engine.operations.options.overrides import resolve_overrides
from archive.engine.operations.reporting import findings
from archive.engine.operations.reporting.reports import centimetres
from archive.engine.physics.check import check_of
from archive.engine.physics.faults import find_faults
from archive.exports.writers.forces import write_forces
from archive.store.access.release import Leaving, write_logged
from archive.store.access.rights import cautions
from archive.store.db.database import Database
from archive.store.db.refs import ref_of
from archive.store.editing.gathering import gather
from archive.store.editing.planner import edited_spans_of
from archive.store.editing.remedies import with_remedy
from archive.store.graph.versions import Ref


def check(
    database: Database,
    ref: Ref,
    options: Mapping[str, Any],
    forces: str | Path | None,
    force: bool,
    reason: str,
) -> dict[str, Any]:
    request = CheckRequest.of(options)
    with database.read() as session:
        inputs = gather(session, [ref])
        id = inputs.sources[0].id
        name = shlex.quote(ref_of(session, id))
        leaving = forces and Leaving.of(session, [id])
    motion = inputs.sources[0].motion
    model_id, model = inputs.mass_model
    memory.check_room(motion.size, limits.MEASURING)
    motion = under(
        motion, request.gravity or gravity_of(motion), resolve_overrides(motion, request)
    )
    margins = stored_margins(Inputs([motion], model, edited_spans=edited_spans_of(database, id)))
    found = check_of(motion, model, margins_from(margins, len(motion)))
    torques, too_much = findings.torques(found)
    mislabelled = [] if inputs.sources[0].origin == "synthetic" else findings.label_warnings(found)
    warnings = mislabelled + too_much
    if forces and leaving:
        write_logged(database, leaving, Path(forces), write_forces(found), [id], force, reason)
        warnings += cautions(leaving.rights)
    faults = [findings.fault_report(fault, found) for fault in find_faults(found)]
    parts = sorted(set(found.contacts.surface.parts))
    return {
        "figures": findings.figures(found) | {"faults": len(faults)},
        "floor": {
            "floor_height_cm": centimetres(found.floor_height.mean()),
            "floor_tilt_deg": round(math.degrees(found.contacts.floor.tilt), 2),
            "weight_borne_by": [part for part in parts if found.contacts.standing_on(part).any()],
        },
        "faults": [with_remedy(fault, name) for fault in faults],
        "torques": torques,
        "warnings": warnings,
        "mass_model": str(model_id),
    }
