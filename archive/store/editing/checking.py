"""Runs a physics check on a stored version, with those whom it dances with."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.engine import limits, memory
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.base import Inputs
from archive.engine.operations.correct import CheckRequest, margins_from, stored_margins, under
from archive.engine.operations.options.overrides import resolve_overrides
from archive.engine.operations.reporting import findings
from archive.engine.operations.reporting.reports import centimetres
from archive.engine.operations.together.correct import requests_of
from archive.engine.physics.check import Check, Margins, check_of
from archive.engine.physics.faults import find_faults
from archive.engine.physics.mass import MassModel
from archive.engine.physics.partners.cast import in_frames_of
from archive.engine.physics.partners.company import Company, company_of
from archive.exports.writers.forces import write_forces, write_forces_together
from archive.store.access.release import Leaving, write_logged
from archive.store.access.rights import cautions
from archive.store.db.database import Database
from archive.store.editing.gathering import gather, mass_model_of
from archive.store.editing.partners import member_of, on_stage_with
from archive.store.editing.planner import edited_spans_of
from archive.store.editing.remedies import ref_for, with_remedy
from archive.store.graph.versions import Ref, Version, get_version, meant_by, version_row


@dataclass(frozen=True)
class _Dancer:
    version: Version
    motion: Motion
    model_id: UUID
    model: MassModel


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
        ids = meant_by(session, ref).ids
        dancers = _dancers(session, ids)
        first = next(each for each in dancers if each.version.id == ids[0])
        others = tuple(on_stage_with(session, ids[0], first.motion))
        leaving = forces and Leaving.of(session, ids)
    motions = [*others, first.motion] if others else [each.motion for each in dancers]
    memory.check_room(sum(motion.size for motion in motions), limits.MEASURING)
    asked = [place for place, each in enumerate(dancers) if each.version.id in ids]
    requests = requests_of(request, len(dancers), asked[0] if len(asked) == 1 else None)
    alone = []
    for place, (each, own) in enumerate(zip(dancers, requests, strict=True)):
        gravity = own.gravity or gravity_of(each.motion)
        motion = under(each.motion, gravity, resolve_overrides(each.motion, own))
        margins = (
            _margins(database, each.version.id, motion, each.model) if place in asked else None
        )
        found_alone = check_of(motion, each.model, margins)
        alone.append(replace(found_alone, others=others) if each is first else found_alone)
    company = company_of(alone)
    refs = [each.version.ref for each in dancers]
    reports = [_report(dancers[place], company.checks[place]) for place in asked]
    found = reports[0] if len(asked) == 1 else _of_all(company, refs, reports)
    if len(dancers) > 1:
        found["joined"] = findings.joined(company, refs, asked)
    if forces and leaving:
        table = (
            write_forces_together(company, asked) if len(dancers) > 1 else write_forces(alone[0])
        )
        write_logged(database, leaving, Path(forces), table, ids, force, reason)
        found["warnings"] += cautions(leaving.rights)
    return found


def faults_of(database: Database, id: UUID, found: Check, model: MassModel) -> list[dict[str, Any]]:
    """Return the faults that `check` lists for a version whose physics are at hand."""
    found = replace(found, margins=_margins(database, id, found.motion, model))
    return [findings.fault_report(fault, found) for fault in find_faults(found)]


def _dancers(session: Session, ids: Sequence[UUID]) -> list[_Dancer]:
    """Load these versions, and all who are judged with them."""
    motions = {source.id: source.motion for source in gather(session, ids).sources}
    if member := member_of(session, ids[0], motions):
        cast = zip(member.cast.keys, member.cast.motions, strict=True)
        motions = {id: in_frames_of(motions[ids[0]], motion) for id, motion in cast}
    return [
        _Dancer(get_version(session, id), motion, *mass_model_of(session, version_row(session, id)))
        for id, motion in motions.items()
    ]


def _margins(database: Database, id: UUID, motion: Motion, model: MassModel) -> Margins | None:
    stored = stored_margins(Inputs([motion], model, edited_spans=edited_spans_of(database, id)))
    return margins_from(stored, len(motion))


def _report(dancer: _Dancer, found: Check) -> dict[str, Any]:
    version = dancer.version
    torques, too_much = findings.torques(found)
    mislabelled = [] if version.origin == "synthetic" else findings.label_warnings(found)
    faults = []
    for fault in find_faults(found):
        # A rendered dancer is corrected alone, which takes no one out of another.
        is_anothers = fault.kind == "prop in the body" and not dancer.motion.props
        in_vain = (fault.kind == "inside a partner" or is_anothers) and not version.dancer
        report = findings.fault_report(fault, found, tried=in_vain)
        faults.append(with_remedy(report, ref_for(report["cure"]["operation"], version)))
    parts = sorted(set(found.contacts.surface.parts))
    return {
        "figures": findings.figures(found) | {"faults": len(faults)},
        "floor": {
            "floor_height_cm": centimetres(found.floor_height.mean()),
            "floor_tilt_deg": round(math.degrees(found.contacts.floor.tilt), 2),
            "weight_borne_by": [part for part in parts if found.contacts.standing_on(part).any()],
        },
        "faults": faults,
        "torques": torques,
        "warnings": mislabelled + too_much,
        "mass_model": str(dancer.model_id),
    }


def _of_all(
    company: Company, refs: Sequence[str], reports: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Return the report of a whole ensemble, which has each dancer's own under `dancers`."""
    dancers = [{"ref": ref, **report} for ref, report in zip(refs, reports, strict=True)]
    faults = [{"dancer": own["ref"], **fault} for own in dancers for fault in own["faults"]]
    warnings = [
        warning.within(own["ref"]).about([str(number)])
        for number, own in enumerate(dancers, 1)
        for warning in own["warnings"]
    ]
    return {
        "figures": findings.figures_together(company) | {"faults": len(faults)},
        "faults": sorted(faults, key=lambda fault: fault["from_s"]),
        "warnings": warnings,
        "dancers": dancers,
    }
