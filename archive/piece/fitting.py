"""Fits a piece to a stage of another size."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import neighbours
from archive.errors import InvalidError
from archive.messages import Phrase
from archive.piece.custody import custody_of
from archive.piece.hold_spacing import Place, spacings_wanted
from archive.piece.props import PieceProp
from archive.piece.reforming import Point, points_of
from archive.piece.sections import Formation, Section
from archive.piece.sequence import Sequence
from archive.piece.standing import Standing

ROOM_M = 1.1, 0.95, 0.8, 0.7
"""How far apart dancers are kept who were so before. The first that fits the stage is used."""
EDGE_M = 0.25  # from a mark to the edge of the stage, so that the feet are on it


@dataclass(frozen=True, eq=False)
class _Fit:
    old: Array
    new: Array
    """Both are half of a stage's width and depth."""
    room_m: float

    @property
    def scale(self) -> float:
        """One for width and depth, so that circles stay round."""
        return float((self.new / self.old).min())

    def _scaled(self, places: Array) -> Array:
        """Scale places. One in the wings stays as far from the edge."""
        beyond = np.abs(places) - self.old
        return np.where(beyond > 0, np.sign(places) * (self.new + beyond), places * self.scale)

    def points(self, points: tuple[Point, ...]) -> list[Point]:
        return points_of(self._scaled(np.reshape(points, (-1, 2))))

    def marks(self, marks: tuple[Point, ...]) -> list[Point]:
        if not marks:
            return []
        before = np.array(marks)
        places = self._scaled(before)
        on_stage = np.maximum(self.new - EDGE_M, np.abs(places))
        limits = np.where(np.abs(before) > self.old, np.inf, on_stage)
        wanted = np.minimum(cdist(before, before), self.room_m)
        return points_of(neighbours.pushed_apart(places, wanted, limits))

    def formation(self, formation: Formation, is_held: bool) -> Formation:
        spacing = formation.spacing
        if formation.shape and not is_held:
            spacing = max(round(spacing * self.scale, 2), min(spacing, self.room_m))
        return formation.changed(
            marks=self.marks(formation.marks),
            centre=formation.centre and self.points((formation.centre,))[0],
            spacing=spacing,
            spaced=formation.spaced,
            via=self.points(formation.via),
            routes={name: self.points(way) for name, way in formation.routes.items()},
        )

    def section(self, index: int, section: Section, held: Collection[Place]) -> Section:
        parts = [p.model_copy(update={"path": tuple(self.points(p.path))}) for p in section.parts]
        formations = tuple(
            self.formation(each, (index, number) in held)
            for number, each in enumerate(section.formations)
        )
        return section.model_copy(update={"parts": tuple(parts), "formations": formations})

    def piece(self, plan: Sequence) -> Sequence:
        starts = self.marks(tuple(dancer.position for dancer in plan.dancers))
        dancers = [
            dancer.without_steps().model_copy(update={"position": start})
            for dancer, start in zip(plan.dancers, starts, strict=True)
        ]
        held = spacings_wanted(plan.sections, plan.members)
        sections = [self.section(index, each, held) for index, each in enumerate(plan.sections)]
        piece = plan.changed(dancers=dancers, sections=sections).with_lines_of(plan)
        return piece.changed(props=self.props(plan, piece)) if plan.props else piece

    def props(self, old: Sequence, new: Sequence) -> list[PieceProp]:
        """Move the props that lie on the floor. One that is picked up stays within reach."""
        before, after, props = custody_of(old), custody_of(new), []
        for prop, story in zip(old.props, before.stories, strict=False):
            if prop.position and story.deeds and before.where and after.where:
                dancer, when = story.deeds[0].handling.dancer, story.deeds[0].when
                was, now = (own.mark(dancer, when)[:2] for own in (before.where, after.where))
                prop = prop.changed(position=points_of((now - was + prop.position)[None])[0])
            elif prop.position:
                prop = prop.changed(position=self.points((prop.position,))[0])
            props.append(prop)
        return props

    def has_room(self, before: Array, after: Array) -> bool:
        """Say whether a cast's places are as much on the stage, and apart, as they were."""
        were_off = (np.abs(before) > self.old).any(1).sum()
        are_off = (np.abs(after) > self.new).any(1).sum()
        least = min(neighbours.closest(before), ROOM_M[-1]) - 0.05
        return bool(are_off <= were_off and neighbours.closest(after) >= least)


def fitted(plan: Sequence, stage: tuple[float, float] | str) -> Sequence:
    """Return a piece on another stage, with its places scaled as far as the dancers have room."""
    moved, before = plan.changed(stage=stage), _places(plan)
    for room_m in ROOM_M:
        fit = _Fit(np.array(plan.stage) / 2, np.array(moved.stage) / 2, room_m)
        piece = fit.piece(moved)
        has_room = [*map(fit.has_room, before, _places(piece))]
        if all(has_room):
            return piece
    number = has_room.index(False)
    raise InvalidError(
        "stage-too-small",
        "On a stage of {width:g} by {depth:g} m, the dancers have no room {where}. Change that "
        "formation first, or take a larger stage.",
        width=moved.stage[0],
        depth=moved.stage[1],
        where=Phrase("in section {number}", number=number) if number else Phrase("at the start"),
    )


def _places(plan: Sequence) -> list[Array]:
    """Return where the cast stands at the start, and after each section."""
    standings = [Standing.at_the_start(plan)]
    for section in plan.sections:
        standings.append(standings[-1].after(section))
    return [standing.marks[:, :2] for standing in standings]
