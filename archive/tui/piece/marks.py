"""What the stage's keys do to the marks of some dancers, in a section or at the start."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.formations import assigned, turned
from archive.errors import ArchiveError
from archive.piece.blocking import blocking_of, starting_marks, with_marks_moved
from archive.piece.layout import Reached
from archive.piece.sections import Formation, Section
from archive.piece.sequence import Sequence

START = -1
"""In place of a section's index: the starting places."""
WINGS_M, APART_M = 0.75, 1.0  # how far off the stage dancers wait, and from each other
WIDER_M, WIDER_SHARE = 0.25, 0.15  # a shape's spacing grows by the first, and marks by the second


def _points(places: Array) -> list[tuple[float, float]]:
    return [(round(float(x), 3) + 0.0, round(float(z), 3) + 0.0) for x, z in places]


@dataclass(frozen=True)
class Marks:
    """Each method returns the changed sequence."""

    plan: Sequence
    index: int
    who: tuple[str, ...]
    """Everyone, if empty."""
    reached: Reached = field(default_factory=dict)
    counts: float = 0
    """What the section gets with its first formation, if it has no counts."""

    @property
    def counted(self) -> Sequence:
        """The plan, with counts for this section."""
        if self.index == START or self.plan.sections[self.index].counts:
            return self.plan
        return self.plan.with_section(self.index, counts=self.counts or Section().counts)

    @property
    def names(self) -> tuple[str, ...]:
        return self.plan.members(self.who)

    @property
    def formation(self) -> Formation | None:
        return None if self.index == START else self.plan.sections[self.index].formation

    @cached_property
    def routes(self) -> Array:
        """(cast, samples, 3): everyone's x, z and facing on the way here."""
        if self.index == START:
            return starting_marks(self.plan)[:, None]
        return blocking_of(self._so_far(self.plan), self.reached)[self.index].routes

    def _so_far(self, plan: Sequence) -> Sequence:
        """Leave out the later sections, whose routes take time to work out after each move."""
        return plan.model_copy(update={"sections": plan.sections[: self.index + 1]})

    @property
    def own(self) -> Array:
        """The routes of the chosen dancers."""
        return self.routes[[*map(self.plan.cast.index, self.names)]]

    @property
    def centre(self) -> tuple[float, float]:
        return _points(self.own[:, -1, :2].mean(0)[None])[0]

    @property
    def _taking(self) -> set[str]:
        return set(self.plan.members(self.formation.who) if self.formation else ())

    @property
    def _is_shape(self) -> bool:
        return bool(self.formation and self.formation.shape and self._taking == set(self.names))

    def moved(self, x: float, z: float) -> Sequence:
        if self.index == START:
            return with_marks_moved(self.plan, START, self.who, x, z)
        moved = with_marks_moved(
            self._so_far(self.counted), self.index, self.who, x, z, self.reached
        )
        return moved.changed(sections=moved.sections + self.plan.sections[self.index + 1 :])

    def wheeled(self, degrees: float) -> Sequence:
        """Add a wheel. Unless it leads to other marks, its ends become marks of their own."""
        plan, was = self.changed(wheel=degrees), self.formation
        formation = plan.sections[self.index].formation
        assert formation
        starts = self.routes[[*map(plan.cast.index, plan.members(formation.who))], 0, :2]

        centre = formation.centre or starts.mean(0)

        def ends(by: float) -> Array:
            return np.asarray(centre + turned(starts - centre, np.radians(by)))

        if was and (was.shape or (was.marks and abs(ends(was.wheel) - was.marks).max() > 0.01)):
            return plan
        return plan.with_formation(self.index, marks=_points(ends(degrees)))

    def changed(self, **changes: Any) -> Sequence:
        """Change the formation. A new one is for the chosen dancers, round their middle."""
        if self.index == START:
            raise ArchiveError(
                "at-the-start", "These are the starting places. Go to a section first."
            )
        if not self.formation:
            earlier = [s.formation for s in self.plan.sections[: self.index] if s.formation]
            facing = earlier[-1].facing if earlier else 0
            changes = {"who": self.who, "centre": self.centre, "facing": facing} | changes
        return self.counted.with_formation(self.index, **changes)

    def placed(self, places: Array, **changes: Any) -> Sequence:
        """Put the chosen dancers on these marks. The others keep theirs."""
        plan, new = self.plan, dict(zip(self.names, _points(places), strict=True))
        if self.index == START:
            moved = [dict(d) | {"position": new.get(d.name, d.position)} for d in plan.dancers]
            return plan.changed(dancers=moved)
        marks = dict(zip(plan.cast, _points(self.routes[:, -1, :2]), strict=True)) | new
        names = [name for name in plan.cast if name in new or name in self._taking]
        who = names if len(names) < len(plan.cast) else ()
        return self.changed(marks=[marks[name] for name in names], who=who, **changes)

    def _trial(self, **formation: Any) -> "Marks":
        """Try a further section, in which the chosen dancers go to that formation."""
        section = Section(formation=Formation.of({"who": self.who, **formation}))
        plan = self.plan.changed(tempo=self.plan.tempo or 60)  # any will do, as only marks count
        plan = plan.with_sections_at(slice(self.index + 1, None), [section])
        return replace(self, plan=plan, index=self.index + 1)

    def in_shape(self, shape: str) -> Sequence:
        """Form a shape in the middle of the stage, or for a few dancers where they are."""
        centre = self.centre if self.who else (0, 0)
        if self.index == START or self._taking - set(self.names):
            return self.placed(self._trial(shape=shape, centre=centre).own[:, -1, :2])
        if self._is_shape:
            return self.changed(shape=shape)
        facing = {} if self.formation else {"facing": 0}
        return self.changed(shape=shape, who=self.who, centre=centre, **facing)

    def in_wings(self, sides: tuple[int, ...]) -> Sequence:
        """Go to the wings: stage left is 1 and right -1. At the start they face the stage."""
        width, depth = self.plan.stage
        spots = []
        shares = np.array_split(range(len(self.names)), len(sides))
        for side, own in zip(sides, shares, strict=True):
            behind, abreast = np.divmod(np.arange(len(own)), max(int(depth / APART_M) - 1, 1))
            z = (abreast - abreast.max(initial=0) / 2) * APART_M
            spots.append(np.stack([side * (width / 2 + WINGS_M + behind * APART_M), z], 1))
        places = np.vstack(spots)
        if self.index != START:
            return self.placed(assigned(self.own[:, 0, :2], places), facing="onwards")
        return Marks(self.placed(places), START, self.who)._starting(-90 * np.sign(places[:, 0]))

    def _starting(self, facings: Array) -> Sequence:
        new = dict(zip(self.names, (180 - (180 - facings.round()) % 360).tolist(), strict=True))
        dancers = [dict(d) | {"facing": new.get(d.name, d.facing)} for d in self.plan.dancers]
        return self.plan.changed(dancers=dancers)

    def facing(self, facing: str | float) -> Sequence:
        if self.index == START:
            trial = self._trial(facing=facing, centre=self.centre)
            return self._starting(np.degrees(trial.own[:, -1, 2]))
        if self.formation and self.formation.marks and facing in ("centre", "outwards"):
            return self.changed(facing=facing, centre=self.centre)
        return self.changed(facing=facing)

    def facing_turned(self, degrees: float) -> Sequence:
        now = np.degrees(self.own[:, -1, 2]) + degrees
        if self.index == START:
            return self._starting(now)
        return self.changed(facing=180 - (180 - round(now[0])) % 360)

    def turned(self, degrees: float) -> Sequence:
        if self.formation and self._is_shape:
            return self.changed(turn=180 - (180 - self.formation.turn - degrees) % 360)
        offsets = self.own[:, -1, :2] - self.centre
        return self.placed(self.centre + turned(offsets, np.radians(degrees)))

    def widened(self, by: int) -> Sequence:
        if self.formation and self._is_shape:
            return self.changed(spacing=self.formation.spacing + by * WIDER_M)
        offsets = self.own[:, -1, :2] - self.centre
        return self.placed(self.centre + offsets * (1 + WIDER_SHARE) ** by)

    @property
    def points(self) -> tuple[tuple[float, float], ...]:
        """Those that the chosen dancers pass."""
        if not self.formation:
            return ()
        own = self.formation.routes.get(self.names[0]) if self.who else None
        return self.formation.via if own is None else own

    def passing(self, points: tuple[tuple[float, float], ...]) -> Sequence:
        if self.formation and not self.who:
            return self.changed(via=points)
        if not self.formation or set(self.names) - self._taking:
            raise ArchiveError("mark-needed", "Give them a mark to go to first.")
        routes = self.formation.routes | dict.fromkeys(self.names, points)
        return self.changed(routes={name: own for name, own in routes.items() if own})
