"""`place`: position and facing on the stage."""

import math

import numpy as np

from archive.engine import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import FLAT
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.options.spellings import Number, Point, Time
from archive.engine.operations.options.values import frame
from archive.engine.records import Record


class PlaceRequest(Record):
    position: Point | None = None
    """Where the pelvis is to be, as x,z in metres."""
    facing: Number | None = None
    """Degrees. 0 faces +Z, and left is positive."""
    at: Time = "0f"
    """The moment at which the dancer is to be there."""


class PlaceParameters(Record):
    position: tuple[float, float]
    facing_deg: float
    frame: int


def resolve(inputs: Inputs, request: PlaceRequest) -> PlaceParameters:
    motion = inputs.motion
    at = frame(inputs.motion, request.at)
    x, _, z = motion.position("pelvis")[at]
    facing = math.degrees(motion.facing[at]) if request.facing is None else request.facing
    return PlaceParameters(position=request.position or (x, z), facing_deg=facing, frame=at)


def apply(inputs: Inputs, parameters: PlaceParameters) -> Result:
    motion, at = inputs.motion, parameters.frame
    turn = quat.yaw(math.radians(parameters.facing_deg) - motion.facing[at])
    shift = np.insert(parameters.position, 1, 0) - quat.rotate(turn, motion.position("pelvis")[at])
    return Result(motion.moved(turn, shift * FLAT), in_place(motion, []))


OPERATION = Operation(PlaceRequest, PlaceParameters, resolve, apply, room=limits.MEASURING)
