"""What the stage's keys do to the marks of some dancers, in a section or at the start."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import neighbours
from archive.engine.staging.formations import assigned, turned
from archive.errors import ArchiveError
from archive.piece import reforming
from archive.piece.blocking import Blocking, blocking_at, with_marks_moved
from archive.piece.joining import Joining
from archive.piece.layout import Layout
from archive.piece.reforming import points_of
from archive.piece.sections import Formation, Section
from archive.piece.sequence import Sequence
from archive.piece.standing import Standing

START = -1
"""In place of a section's index: the starting places."""
WINGS_M, APART_M = 0.75, 1.0  # how far off the stage dancers wait, and from each other
LEAD_M = 2.0  # how far a leader goes until other points are drawn
WIDER_M, WIDER_SHARE = 0.25, 0.15  # a shape's spacing grows by the first, and marks by the second


@dataclass(frozen=True)
class Marks:
    """Each method returns the changed sequence."""

    plan: Sequence
    index: int
    who: tuple[str, ...]
    """Everyone, if empty."""
    layout: Layout
    counts: float = 0
    """What the section gets with its first formation, if it has no counts."""
    half: str | None = None
    """The side of the stage, if the dancers were chosen by that."""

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
    def formations(self) -> tuple[Formation, ...]:
        """Those that any of the chosen dancers take."""
        section = () if self.index == START else self.plan.sections[self.index].formations
        return tuple(f for f in section if set(self.plan.members(f.who)) & set(self.names))

    @property
    def formation(self) -> Formation | None:
        return next(iter(self.formations), None)

    @cached_property
    def _blocking(self) -> Blocking:
        return blocking_at(self.plan, self.index, self.layout.reached, self.layout.lying)

    @property
    def routes(self) -> Array:
        """(cast, samples, 3): everyone's x, z and facing on the way here."""
        if self.index == START:
            return Standing.at_the_start(self.plan).marks[:, None]
        return self._blocking.routes

    @property
    def joining(self) -> Joining:
        return Joining() if self.index == START else self._blocking.joining

    @property
    def props(self) -> list[tuple[float, float]]:
        """Where props lie on the floor."""
        obstacles = () if self.index == START else self._blocking.obstacles
        return [(each.x, each.z) for each in obstacles if not each.rolls_to]

    @property
    def own(self) -> Array:
        """The routes of the chosen dancers."""
        return self.routes[[*map(self.plan.cast.index, self.names)]]

    @property
    def centre(self) -> tuple[float, float]:
        return self.middle_of(self.names)

    def middle_of(self, names: tuple[str, ...]) -> tuple[float, float]:
        marks = self.routes[[*map(self.plan.cast.index, names)], -1, :2]
        return points_of(marks.mean(0)[None])[0]

    @property
    def _whole(self) -> Formation | None:
        """The formation that just the chosen dancers take."""
        own = self.formation
        return own if own and set(self.plan.members(own.who)) == set(self.names) else None

    def _check_in_a_section(self) -> None:
        if self.index == START:
            raise ArchiveError(
                "at-the-start", "These are the starting places. Go to a section first."
            )

    def moved(self, x: float, z: float) -> Sequence:
        return with_marks_moved(self.counted, self.index, self.who, x, z, self.layout.reached)

    def wheeled(self, degrees: float) -> Sequence:
        """Add a wheel. With no shape or marks, it turns whatever the section before ends in."""
        is_frozen = self._whole and self._has_its_wheel_as_marks(self._whole)
        return self.changed(wheel=degrees, **({"marks": (), "centre": None} if is_frozen else {}))

    def _has_its_wheel_as_marks(self, formation: Formation) -> bool:
        """Say whether its marks are just where its wheel ends, as earlier releases saved them."""
        if not (formation.marks and formation.wheel):
            return False
        starts = self._blocking.start.places(self.plan.members(formation.who))
        ends = starts.mean(0) + turned(starts - starts.mean(0), np.radians(formation.wheel))
        return bool(np.abs(ends - formation.marks).max() < 0.01)

    def changed(self, **changes: Any) -> Sequence:
        """Change the chosen dancers' formation, or give them one. For everyone, change each."""
        self._check_in_a_section()
        if self.formations and not self.who:
            return self.counted.with_formation(self.index, **changes)
        return self.formed(**changes)

    def formed(self, **changes: Any) -> Sequence:
        """Make the chosen dancers one formation. A new one has the facing that they last had."""
        self._check_in_a_section()
        if not self.formations:
            before = self._formation_before()
            changes = {"facing": before.facing if before else 0} | changes
        changes["half"] = self.half
        formations = reforming.for_dancers(self._blocking.start, self.index, self.who, changes)
        return self.counted.with_section(self.index, formations=formations)

    def _formation_before(self) -> Formation | None:
        sections = self.plan.sections[: self.index][::-1]
        earlier = (self.plan.formation_of(section, self.names[0]) for section in sections)
        return next(filter(None, earlier), None)

    def in_figure(self, figure: str) -> Sequence:
        """Split the chosen dancers, or make a chain of them, with usual values for the rest."""
        self._check_in_a_section()
        now = self._whole or Formation()
        plain: dict[str, Any] = {
            "split": None,
            "leader": None,
            "weave": 0,
            "wheel": 0,
            "via": (),
            "routes": {},
        }
        if figure == "leader":
            return self.formed(**plain | self._file(now))
        if figure == "weave":
            passes = min(len(self.names), 4)
            return self.formed(**plain | {"weave": passes, "facing": "onwards"})
        split = plain | {"split": figure, "wheel": now.wheel or 180, "marks": (), "centre": None}
        if figure == "pairs":
            return self.formed(**split, shape=None, facing="partner")
        before = self._formation_before() or Formation()
        shape = "rings" if figure == "rings" else "circle"
        is_formed = before.split == figure or (figure == "rings" and before.shape == shape)
        return self.formed(**split, shape=None if is_formed else shape, facing="centre")

    def _file(self, now: Formation) -> dict[str, Any]:
        """Return the keys of a file. The first to be chosen leads, or else one at an end."""
        starts = self.own[:, 0, :2]
        is_named = self.who and not self.half
        leader = 0 if is_named else neighbours.ends_of(starts)[0]
        via = now.via
        if not (via or now.shape or now.marks):
            x, z = starts[leader]
            via = ((round(x, 2), round(z - LEAD_M if z > 0 else z + LEAD_M, 2)),)
        facing = now.facing if now.shape else "onwards"
        return {"leader": self.names[leader], "via": via, "facing": facing}

    def placed(self, places: Array) -> Sequence:
        """Put the chosen dancers on these marks. The others keep theirs."""
        plan, new = self.plan, dict(zip(self.names, points_of(places), strict=True))
        if self.index == START:
            moved = [dict(d) | {"position": new.get(d.name, d.position)} for d in plan.dancers]
            return plan.changed(dancers=moved)
        if not self.formations:
            return self.formed(marks=[*new.values()])
        formations = reforming.with_marks(self._blocking.start, self.index, new)
        return plan.with_section(self.index, formations=formations)

    def _trial(self, **formation: Any) -> "Marks":
        """Try a further section, in which the chosen dancers go to that formation."""
        section = Section(formations=(Formation.of({"who": self.who, **formation}),))
        plan = self.plan.changed(tempo=self.plan.tempo or 60)  # any will do, as only marks count
        plan = plan.with_sections_at(slice(self.index + 1, None), [section])
        return replace(self, plan=plan, index=self.index + 1)

    def in_shape(self, shape: str) -> Sequence:
        """Form a shape in the middle of the stage, or for a few dancers where they are."""
        centre = self.centre if self.who else (0, 0)
        if self.index == START:
            return self.placed(self._trial(shape=shape, centre=centre).own[:, -1, :2])
        if self._whole and (self._whole.shape or self._whole.split):
            return self.formed(shape=shape)
        facing = {} if self.formations else {"facing": 0}
        return self.formed(shape=shape, centre=centre, **facing)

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
            marks = points_of(assigned(self.own[:, 0, :2], places))
            return self.formed(marks=marks, facing="onwards", split=None)
        return replace(self, plan=self.placed(places))._starting(-90 * np.sign(places[:, 0]))

    def _starting(self, facings: Array) -> Sequence:
        new = dict(zip(self.names, (180 - (180 - facings.round()) % 360).tolist(), strict=True))
        dancers = [dict(d) | {"facing": new.get(d.name, d.facing)} for d in self.plan.dancers]
        return self.plan.changed(dancers=dancers)

    def facing(self, facing: str | float) -> Sequence:
        if self.index == START:
            trial = self._trial(facing=facing, centre=self.centre)
            return self._starting(np.degrees(trial.own[:, -1, 2]))
        if self._whole and self._whole.marks and facing in ("centre", "outwards"):
            return self.changed(facing=facing, centre=None)
        return self.changed(facing=facing)

    def facing_turned(self, degrees: float) -> Sequence:
        now = np.degrees(self.own[:, -1, 2]) + degrees
        if self.index == START:
            return self._starting(now)
        return self.changed(facing=180 - (180 - round(now[0])) % 360)

    def turned(self, degrees: float) -> Sequence:
        if self._whole and self._whole.shape:
            return self.changed(turn=180 - (180 - self._whole.turn - degrees) % 360)
        offsets = self.own[:, -1, :2] - self.centre
        return self.placed(self.centre + turned(offsets, np.radians(degrees)))

    def widened(self, by: int) -> Sequence:
        if self._whole and self._whole.shape:
            return self.changed(spacing=self._whole.spacing + by * WIDER_M)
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
        own = self.formation
        if own and not self.who:
            return self.changed(via=points)
        if not own or set(self.names) - set(self.plan.members(own.who)):
            raise ArchiveError("mark-needed", "Give them a mark to go to first.")
        if own.leader:
            changed = own.changed(via=points)
        else:
            routes = own.routes | dict.fromkeys(self.names, points)
            changed = own.changed(routes={name: way for name, way in routes.items() if way})
        formations = self.plan.sections[self.index].formations
        return self.plan.with_section(
            self.index, formations=[changed if each is own else each for each in formations]
        )
