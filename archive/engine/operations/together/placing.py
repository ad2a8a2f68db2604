"""Edits of an ensemble's place on the floor, which move all its dancers alike."""

import math

import numpy as np

from archive.engine.edits.path import middle_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.operations.base import Inputs
from archive.engine.operations.options.overrides import ContactRequest
from archive.engine.operations.placing import level, path, place, plant
from archive.engine.operations.placing.path import Path
from archive.engine.operations.placing.place import PlaceParameters, PlaceRequest
from archive.engine.operations.placing.plant import PlantParameters
from archive.engine.operations.together.base import alike, each, inputs_of, on_ensemble
from archive.engine.operations.together.relating import keeping_relation


def _resolve_place(inputs: Inputs, request: PlaceRequest) -> list[PlaceParameters]:
    """Place the chosen dancer, or else the middle of them all with the first one's facing."""
    cast = inputs.motions
    guide = middle_of(cast) if inputs.chosen is None else cast[inputs.chosen]
    asked = place.resolve(Inputs([guide]), request)
    at = asked.frame
    turn = math.radians(asked.facing_deg) - guide.facing[at]
    placed = []
    for motion in cast:
        beside = motion.position("pelvis")[at] - guide.position("pelvis")[at]
        x, _, z = np.insert(asked.position, 1, 0) + quat.rotate(quat.yaw(turn), beside)
        facing = math.degrees(motion.facing[at] + turn)
        placed.append(PlaceParameters(position=(x, z), facing_deg=facing, frame=at))
    return placed


def _resolve_path(inputs: Inputs, request: Path) -> list[Path]:
    return [path.resolve(Inputs([middle_of(inputs.motions)]), request)] * inputs.cast[0]


def _resolve_plant(inputs: Inputs, request: ContactRequest) -> list[PlantParameters]:
    """Overrule the contacts of the chosen dancer alone, if one is chosen."""
    return [
        plant.resolve(
            inputs_of(inputs, inputs.cast, dancer),
            request if inputs.chosen in (None, dancer) else ContactRequest(),
        )
        for dancer in range(inputs.cast[0])
    ]


OPERATIONS = {
    "place": on_ensemble(place.OPERATION, _resolve_place, each(place.OPERATION)),
    "path": on_ensemble(
        path.OPERATION,
        _resolve_path,
        keeping_relation(lambda inputs, p: path.laid_on_path(inputs.motions, p.outputs[0])),
    ),
    "level": on_ensemble(
        level.OPERATION, alike(level.OPERATION), lambda inputs, _: level.levelled(inputs.motions)
    ),
    "plant": on_ensemble(plant.OPERATION, _resolve_plant, keeping_relation(each(plant.OPERATION))),
}
