"""The props that lie on the floor in each section of a piece, for routes to go round."""

from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.lifting import BEFORE_TOES_M
from archive.piece.sections import Step
from archive.piece.sequence import Sequence


class Obstacle(NamedTuple):
    prop: str
    x: float
    z: float
    radius_m: float


def props_on_the_floor(plan: Sequence, marks: list[Array]) -> list[list[Obstacle]]:
    """Return them by section. `marks` are the cast's before each section, and after the last.

    A prop lies before its dancer's toes, from where they put it down until they next use it, and
    until they first pick it up.
    """
    found: list[list[Obstacle]] = [[] for _ in plan.sections]
    parts = [plan.parts_in(section) for section in plan.sections]
    for row, name in enumerate(plan.cast):
        danced = [own[name].as_steps if name in own else () for own in parts]
        for prop in sorted({step.prop for steps in danced for step in steps if step.prop}):
            uses = [
                (index, step)
                for index, steps in enumerate(danced)
                for step in steps
                if step.prop == prop
            ]
            first, step = uses[0]
            if step.pick_up or any(danced[:first]):
                for section in found[:first]:
                    section.append(_before_the_toes(prop, step, marks[first][row]))
            later = [index for index, _ in uses[1:]] + [len(found)]
            for (index, step), again in zip(uses, later, strict=True):
                is_last = step is danced[index][-1]  # the earlier steps keep to the first mark
                for section in found[index + 1 : again]:
                    section.append(_before_the_toes(prop, step, marks[index + is_last][row]))
    return found


def _before_the_toes(prop: str, step: Step, mark: Array) -> Obstacle:
    (x, z, facing), radius = mark.tolist(), step.prop_size / 2
    ahead = BEFORE_TOES_M + radius
    return Obstacle(prop, x + ahead * np.sin(facing), z + ahead * np.cos(facing), radius)
