"""`path`: a travelling clip on a new path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from archive.engine.edits import curves
from archive.engine.edits.curves import Curve
from archive.engine.edits.path import (
    OwnPath,
    arc_from,
    filled,
    find_route,
    lay_on,
    middle_of,
    usual_level,
)
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import FLAT, length
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.options.spellings import Number, Points
from archive.engine.operations.reporting.reports import footing_report
from archive.engine.records import AnyCase, Record
from archive.errors import ArchiveError
from archive.messages import Phrase

TIGHTEST_RADIUS_M = 0.3
SAME_POINT_M = 1e-3


class Path(Record):
    arc: Number | None = None
    """The radius of an arc in metres. A positive one turns left."""
    through: Points = ()
    """Points on the stage in metres, as "x,z x,z ...". The dancer starts at the first. End on
    it too, for a closed path."""
    shape: Annotated[Literal["circle", "eight"], AnyCase] | None = None
    """A closed shape that starts where the dancer does, turning left first."""
    radius: Annotated[float, Field(ge=TIGHTEST_RADIUS_M, le=1000)] | None = None
    """The size of the circle, or of each loop of the eight. It implies `drawn-size`."""
    clockwise: bool = False
    """Turn right first."""
    drawn_size: bool = False
    """Keep the path's size and change the stride, instead of scaling the path to the clip."""
    stride_change: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    """The most that the stride may change by, as a share."""
    fill: bool = False
    """Keep the path's size and the stride, and repeat the step until the path ends."""
    level: Annotated[int, Field(ge=0, le=8)] | None = None
    """The filter level: the old path is what is slower than 4 Hz, halved this many times. The
    rest is detail, and survives. 3 for a brisk clip and 4 for a slow one, if not given."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        given = [self.arc is not None, bool(self.through), bool(self.shape)]
        if given.count(True) != 1:
            raise ValueError(Phrase("Give one of `arc`, `through` and `shape`"))
        if self.arc is not None and abs(self.arc) < TIGHTEST_RADIUS_M:
            raise ValueError(
                Phrase(
                    "An arc needs a radius of at least {tightest_radius_m} m",
                    tightest_radius_m=TIGHTEST_RADIUS_M,
                )
            )
        if (self.radius or self.clockwise) and not self.shape:
            raise ValueError(Phrase("`radius` and `clockwise` go with `shape`"))
        if (self.drawn_size or self.fill) and not (self.through or self.radius):
            raise ValueError(
                Phrase("`drawn-size` and `fill` need `through`, or `shape` with `radius`")
            )
        return self


def resolve(inputs: Inputs, request: Path) -> Path:
    level = usual_level(inputs.motion) if request.level is None else request.level
    drawn_size = request.drawn_size or request.fill or request.radius is not None
    return request.model_copy(update={"level": level, "drawn_size": drawn_size})


def _drawn(route: OwnPath, path: Path) -> Curve:
    if path.arc is not None:
        return arc_from(route, path.arc)
    if path.shape:
        start = route.curve.points[0]
        direction = float(route.curve.headings[0])
        radius = (path.radius or 1) * (-1 if path.clockwise else 1)
        draw = curves.circle if path.shape == "circle" else curves.eight
        return draw(start, direction, radius)
    return curve_through(path.through)


def curve_through(drawn: Sequence[tuple[float, float]]) -> Curve:
    points = np.array([(x, 0, z) for x, z in drawn], float)
    points = points[np.append(True, length(np.diff(points, axis=0)) > SAME_POINT_M)]
    if len(points) < 2:
        raise ArchiveError(
            "path-needs-points", 'A path needs at least two different points, such as "0,0 2,3".'
        )
    if closed := bool(length(points[-1] - points[0]) < SAME_POINT_M):
        points[-1] = points[0]
    return curves.through(points, closed)


def apply(inputs: Inputs, path: Path) -> Result:
    return laid_on_path([inputs.motion], path)[0]


def laid_on_path(cast: Sequence[Motion], path: Path) -> list[Result]:
    """Lay the dancers' middle on the path, and carry each of them along with it."""
    level = path.level or 0
    time_map = in_place(cast[0])
    route = find_route(middle_of(cast), level)
    drawn = _drawn(route, path)
    if path.fill:
        cast, route, looped = filled(cast, level, drawn.length)
        time_map = [replace(stretch, changed=True) for stretch in looped]
    report: dict[str, Any] = {
        "travel_m": round(route.curve.length, 2),
        "out_and_back": route.out_and_back,
    }
    stride = drawn.length / route.curve.length
    if not path.drawn_size:
        curve = drawn.scaled(1 / stride)
        report["path_scaled_by"] = round(1 / stride, 3)
    elif path.fill or abs(stride - 1) <= path.stride_change:
        curve = drawn
        report["stride_scaled_by"] = round(stride, 3)
    else:
        raise ArchiveError(
            "path-changes-stride",
            "The path is {path_m:.2f} m long and the clip travels {travel_m:.2f} m, so the stride "
            "would change by {change:.0%}, over the {allowed:.0%} allowed. Use `fill`, or a path "
            "nearer to that length.",
            path_m=drawn.length,
            travel_m=route.curve.length,
            change=abs(stride - 1),
            allowed=path.stride_change,
        )
    if (radius := curve.tightest_radius()) < TIGHTEST_RADIUS_M / 3:
        raise ArchiveError(
            "path-too-tight",
            "At this size the path turns on a radius of {radius_cm:.0f} cm, so the dancer would "
            "whirl round. Draw it rounder, or keep its size and use `fill`.",
            radius_cm=radius * 100,
        )
    footings = [lay_on(motion, route, curve) for motion in cast]
    if path.through:
        end = middle_of([footing.motion for footing in footings]).position("pelvis")[-1]
        report["ends_from_last_point_m"] = round(float(length(end * FLAT - drawn.points[-1])), 2)
    results = []
    for footing in footings:
        figures, warnings = footing_report(footing)
        results.append(Result(footing.motion, time_map, report | figures, warnings))
    return results


OPERATION = Operation(Path, Path, resolve, apply, keeps_props=True)
