"""`path`: a travelling clip on a new path."""

from typing import Self

import numpy as np
from pydantic import model_validator

from archive.engine.edits import curves
from archive.engine.edits.path import arc_from, find_route, lay_on, usual_level
from archive.engine.kinematics.vectors import FLAT, length
from archive.errors import ArchiveError
from archive.operations.base import Inputs, Operation, Result, in_place
from archive.operations.reports import footing_report
from archive.operations.values import Number, Points
from archive.records import Record

TIGHTEST_RADIUS_M = 0.3


class Path(Record):
    arc: Number | None = None
    """The radius of an arc in metres. A positive one turns left."""
    through: Points = ()
    """Points on the stage in metres, as "x,z x,z ...". The dancer starts at the first."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if (self.arc is None) == (not self.through):
            raise ValueError("Give either --arc or --through")
        if self.arc is not None and abs(self.arc) < TIGHTEST_RADIUS_M:
            raise ValueError(f"An arc needs a radius of at least {TIGHTEST_RADIUS_M} m")
        return self


def apply(inputs: Inputs, parameters: Path) -> Result:
    route = find_route(inputs.motion, usual_level(inputs.motion))
    report = {"travel_m": round(route.curve.length, 2), "out_and_back": route.out_and_back}
    if parameters.arc is not None:
        footing = lay_on(inputs.motion, route, arc_from(route, parameters.arc))
    else:
        points = np.array([(x, 0, z) for x, z in parameters.through])
        points = points[np.append(True, length(np.diff(points, axis=0)) > 1e-3)]
        if len(points) < 2:
            raise ArchiveError('A path needs at least two different points, such as "0,0 2,3".')
        drawn = curves.through(points)
        scale = route.curve.length / drawn.length
        footing = lay_on(inputs.motion, route, drawn.scaled(scale))
        miss = length(footing.motion.position("pelvis")[-1] * FLAT - points[-1])
        report |= {
            "path_scaled_by": round(scale, 3),
            "ends_from_last_point_m": round(float(miss), 2),
        }
    figures, warnings = footing_report(footing)
    return Result(footing.motion, in_place(inputs.motion), report | figures, warnings)


OPERATION = Operation(1, Path, Path, lambda _, request: request, apply)
