"""`plant`: feet that neither skate nor sink."""

from archive.engine.edits.ground import plant
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.options.overrides import (
    ContactRequest,
    Override,
    overruled,
    resolve_overrides,
)
from archive.engine.operations.reporting.findings import figures
from archive.engine.operations.reporting.reports import footing_report, moved
from archive.engine.physics.check import check_of
from archive.engine.records import Record


class PlantParameters(Record):
    contacts: tuple[Override, ...]


def resolve(inputs: Inputs, request: ContactRequest) -> PlantParameters:
    return PlantParameters(contacts=resolve_overrides(inputs.motion, request))


def apply(inputs: Inputs, parameters: PlantParameters) -> Result:
    assert inputs.mass_model is not None
    motion = overruled(inputs.motion, parameters.contacts)
    footing = plant(motion)
    report, warnings = footing_report(footing)
    for when, shown in (("before", motion), ("after", footing.motion)):
        found = figures(check_of(shown, inputs.mass_model))
        report[when] = {name: found[name] for name in ("foot_skate_cm_s", "sink_cm")}
    report["moved"] = moved(motion, footing.motion)
    return Result(footing.motion, in_place(motion), report, warnings)


OPERATION = Operation(
    ContactRequest, PlantParameters, resolve, apply, takes_mass_model=True, keeps_props=True
)
