"""How the feet may answer a push: when each is down, and which footprints may move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.footing import track
from archive.engine.kinematics.signals import debounce, ease_softly, spans
from archive.engine.kinematics.skeleton import SIDES, Pose
from archive.engine.kinematics.vectors import FORWARD, Array, Mask, heading, lerp
from archive.engine.physics.simulation.scene import Scene

REACTION_S = 0.1  # no foot changes its course sooner after the push begins
QUICK_STEP_S, URGENT_STEP_S = 0.32, 0.25  # a step that catches the body
CALM_STEP_S = 0.45  # a step back into the dance
ADDED_STEPS = (
    *((count, QUICK_STEP_S) for count in (0, 1, 2)),
    *((count, URGENT_STEP_S) for count in (2, 3)),
)
"""How many quick steps are tried, and how long each takes. With none, there are only steps back."""
BETWEEN_QUICK_S, BETWEEN_CALM_S = 0.05, 0.2
PAUSE_S = 0.55  # from the last quick step to the first step back
SETTLE_S = 0.7  # from the last step back to the end
RECOVERY_S, LONG_RECOVERY_S = 1.8, 3.2  # with no added step
HURRIED_S = 0.7  # the shortest recovery that is tried, to be back before the clip ends
FADE_S = 0.25  # at the end the centre of mass is back, and what is left in the joints fades out
LONGEST_S = 6.0
SHORTEST_SWING_S = 0.15  # a foot that is up more briefly goes nowhere
LONGEST_SWING_S = 0.8  # in a longer one, the foot is back in the dance for a while
OWN_STEP_S = 0.8  # if the dance lifts a foot within this time, no step back is added
LIFT_OFF = 0.1  # the share of a swing, at each end, in which the foot only rises or sinks
SOLE_M = np.array([0, 0.12, 0.18])  # from the ankle to a foot's three points, at a height of 1.7 m


@dataclass(frozen=True)
class Swing:
    steps: slice
    leaves: int | None
    """The movable footprint that it starts from. None is the dance's own place."""
    reaches: int | None

    def phase(self, count: int) -> Array:
        start, stop = self.steps.start, self.steps.stop
        return np.asarray(np.clip((np.arange(count) - start + 1) / (stop - start + 1), 0, 1))

    def share(self, count: int) -> Array:
        """Return how much of its way the foot has gone at each step."""
        return ease_softly((self.phase(count) - LIFT_OFF) / (1 - 2 * LIFT_OFF))

    def detour(self, count: int) -> Array:
        """Return how much of its widest detour the foot makes at each step."""
        phase = self.phase(count)
        return np.asarray((4 * phase * (1 - phase)) ** 3)


@dataclass(frozen=True)
class Foot:
    """One foot at each step, before its footprints are moved."""

    side: str
    pose: Pose
    points: Array
    """(steps, 3, 3): ankle, ball and tip."""
    bearing: Mask
    """(steps, 3): which of the points can take weight."""
    clearance: Array
    step_s: float
    added: tuple[slice, ...] = ()
    """The swings that the dance does not have."""

    @cached_property
    def down(self) -> Mask:
        bears = np.asarray(self.bearing.any(1))
        return debounce(bears, round(SHORTEST_SWING_S / self.step_s), 0)

    @property
    def supporting(self) -> Mask:
        """The points that bear, or all three where the contact only flickers."""
        flickers = self.down & ~self.bearing.any(1)
        return np.asarray(self.bearing | flickers[:, None])

    def until(self, steps: int) -> "Foot":
        return replace(
            self,
            pose=Pose(self.pose.positions[:steps], self.pose.rotations[:steps]),
            points=self.points[:steps],
            bearing=self.bearing[:steps],
            clearance=self.clearance[:steps],
        )

    def lifted(self, swing: slice) -> "Foot":
        bearing = self.bearing.copy()
        bearing[swing] = False
        return replace(self, bearing=bearing, added=(*self.added, swing))

    def swings(self, earliest: int) -> list[Swing]:
        """List the swings to and from the footprints that may move, which count from 0."""
        shortest, longest = (round(s / self.step_s) for s in (SHORTEST_SWING_S, LONGEST_SWING_S))
        gaps = [slice(max(gap.start, earliest), gap.stop) for gap in spans(~self.down)]
        gaps = [gap for gap in gaps if gap.stop - gap.start >= shortest]
        swings = []
        for index, gap in enumerate(gaps if len(gaps) > 1 else []):
            leaves = index - 1 if index else None
            reaches = index if index < len(gaps) - 1 else None
            if gap.stop - gap.start <= longest:
                swings.append(Swing(gap, leaves, reaches))
            else:
                swings.append(Swing(slice(gap.start, gap.start + longest // 2), leaves, None))
                swings.append(Swing(slice(gap.stop - longest // 2, gap.stop), None, reaches))
        return [swing for swing in swings if (swing.leaves, swing.reaches) != (None, None)]


@dataclass(frozen=True)
class Footwork:
    scene: Scene
    """Until the dancer is back in the dance."""
    feet: tuple[Foot, ...]
    are_fixed: bool = False
    """Whether every footprint must stay where the dance has it."""

    @cached_property
    def swings(self) -> list[tuple[int, Swing, Array]]:
        """Each swing, after its foot, and before its travel as weights on all the footprints."""
        earliest = self.scene.steps_in(REACTION_S)
        own = [[] if self.are_fixed else foot.swings(earliest) for foot in self.feet]
        counts = [sum(swing.reaches is not None for swing in swings) for swings in own]
        found: list[tuple[int, Swing, Array]] = []
        for foot, swings in enumerate(own):
            for swing in swings:
                travel = np.zeros(sum(counts))
                for footprint, sign in ((swing.leaves, -1), (swing.reaches, 1)):
                    if footprint is not None:
                        travel[sum(counts[:foot]) + footprint] = sign
                found.append((foot, swing, travel))
        return found

    @cached_property
    def shares(self) -> Array:
        """How each foot follows each move, (steps, feet, moves).

        The moves are those of the footprints, and then each swing's detour round the other leg.
        """
        count = len(self.scene.ground)
        shares = np.zeros((count, len(self.feet), self.footprints + len(self.swings)))
        for place, (foot, swing, travel) in enumerate(self.swings, self.footprints):
            shares[:, foot, : self.footprints] += np.outer(swing.share(count), travel)
            shares[:, foot, place] = swing.detour(count)
        return shares

    @property
    def footprints(self) -> int:
        """The number that may move."""
        return sum(swing.reaches is not None for _, swing, _ in self.swings)

    @property
    def added_steps(self) -> int:
        return sum(len(foot.added) for foot in self.feet)


def as_danced(scene: Scene) -> Footwork:
    """Return the dance's own footwork, in which no footprint may move."""
    feet = [_captured(scene, side) for side in SIDES]
    return _ending(scene, feet, _landing(scene) + scene.steps_in(RECOVERY_S), are_fixed=True)


def choices(scene: Scene) -> Iterator[list[Footwork]]:
    """Yield groups of ways to answer the forces, from those that keep most of the dance."""
    feet, landed = [_captured(scene, side) for side in SIDES], _landing(scene)
    if scene.steps_in(HURRIED_S) < len(scene.motion) - landed < scene.steps_in(RECOVERY_S - FADE_S):
        yield [_ending(scene, feet, len(scene.motion) + scene.steps_in(FADE_S))]
    yield [_ending(scene, feet, landed + scene.steps_in(RECOVERY_S))]
    yield [_ending(scene, feet, landed + scene.steps_in(LONG_RECOVERY_S))]
    if scene.resting[landed]:
        return
    for count, step_s in ADDED_STEPS:
        orders = {tuple((first + step) % 2 for step in range(count)) for first in range(2)}
        ways = [_stepping(scene, feet, order, landed, step_s) for order in sorted(orders)]
        yield [way for way in ways if way and way.added_steps]


def _landing(scene: Scene) -> int:
    """Return the first step on the ground from the end of the forces on."""
    pushed = int(np.flatnonzero(scene.newtons.any((1, 2))).max(initial=0))
    return pushed + int(np.argmax(~scene.ground.flight[pushed:]))


def _captured(scene: Scene, side: str) -> Foot:
    ground, own = scene.ground, scene.surface.of(f"{side}-foot")
    pose = Pose(*map(scene.continued, track(scene.motion, f"{side}-foot")))
    clearance = ground.heights[:, own].min(1)
    return Foot(side, pose, ground.points[:, own], ground.in_contact[:, own], clearance, scene.step)


def _ending(scene: Scene, feet: Sequence[Foot], steps: int, are_fixed: bool = False) -> Footwork:
    scene = scene.until(steps)
    return Footwork(scene, tuple(foot.until(len(scene.ground)) for foot in feet), are_fixed)


def _stepping(
    scene: Scene, captured: Sequence[Foot], order: Sequence[int], landed: int, step_s: float
) -> Footwork | None:
    """Add quick steps by the feet in this order, and then the steps back into the dance.

    Return None if the dance leaves no time for them.
    """
    feet, steps_in = list(captured), scene.steps_in
    now = steps_in(REACTION_S)
    set_down: set[int] = set()
    for which in order:
        foot, other = feet[which], feet[1 - which]
        swing = _chance(other.down, now, steps_in(step_s))
        if swing is None:
            return None
        if not foot.down[swing.start : swing.stop + steps_in(SHORTEST_SWING_S)].any():
            feet[which] = _set_down(scene, foot, swing)
            set_down.add(which)
        elif not foot.down[swing.start]:  # it is about to land anyway
            swing = slice(swing.start, swing.start + int(np.argmax(foot.down[swing.start :])))
        else:
            feet[which] = foot.lifted(swing)
        now = swing.stop + steps_in(BETWEEN_QUICK_S)

    now = max(now, landed) + steps_in(PAUSE_S)
    end = now
    last_first = [1 - order[-1], order[-1]] if len(order) > 1 else [0, 1]
    for which in sorted(last_first, key=lambda which: which in set_down):
        foot, other = feet[which], feet[1 - which]
        own = [gap for gap in spans(~foot.down) if gap.stop > now]
        if which not in set_down and own and own[0].start < now + steps_in(OWN_STEP_S):
            end = max(end, min(own[0].stop, max(own[0].start, now) + steps_in(CALM_STEP_S)))
        elif not foot.down[steps_in(REACTION_S) : now].all():
            swing = _chance(other.down, now, steps_in(CALM_STEP_S))
            if swing is None:
                return None
            if which in set_down:
                foot = _taken_up(foot, captured[which], swing)
            feet[which] = foot.lifted(swing)
            end = max(end, swing.stop)
            now = swing.stop + steps_in(BETWEEN_CALM_S)
    end += steps_in(SETTLE_S)
    return _ending(scene, feet, end) if end <= len(scene.ground) else None


def _chance(standing: Mask, earliest: int, steps: int) -> slice | None:
    """Return the first span from `earliest` on in which the other foot stands for so many steps."""
    for stance in spans(standing):
        start = max(stance.start, earliest)
        if stance.stop - start >= steps:
            return slice(start, start + steps)
    return None


def _set_down(scene: Scene, foot: Foot, swing: slice) -> Foot:
    """Put a foot that the dance holds in the air flat under its hip, and leave it there."""
    skeleton, ground, landing = scene.motion.skeleton, scene.ground, swing.stop - 1
    ankle = int(np.argmax(scene.surface.of(f"{foot.side}-foot")))
    place = scene.continued(scene.motion.position(f"{foot.side}-hip"))[landing].copy()
    place[1] = ground.points[landing, ankle, 1] - ground.heights[landing, ankle]
    turn = quat.yaw(heading(ground.leftwards[landing]) - np.pi / 2)
    flat = quat.multiply(turn, skeleton.t_pose[skeleton[f"{foot.side}-foot"]])
    sole = place + np.outer(SOLE_M * skeleton.height / 1.7, quat.rotate(turn, FORWARD))
    standing = replace(foot, pose=Pose(place, flat), points=sole, clearance=np.zeros(1))
    bearing = foot.bearing.copy()
    bearing[swing.stop :] = True
    return replace(_changed_over(foot, standing, swing), bearing=bearing).lifted(swing)


def _taken_up(foot: Foot, captured: Foot, swing: slice) -> Foot:
    """Give a foot that was set down back to the dance."""
    bearing = foot.bearing.copy()
    bearing[swing.start :] = captured.bearing[swing.start :]
    return replace(_changed_over(foot, captured, swing), bearing=bearing)


def _changed_over(foot: Foot, other: Foot, swing: slice) -> Foot:
    share = ease_softly(Swing(swing, None, None).phase(len(foot.points)))
    return replace(
        foot,
        pose=Pose(
            lerp(foot.pose.positions, other.pose.positions, share),
            quat.slerp(foot.pose.rotations, other.pose.rotations, share),
        ),
        points=lerp(foot.points, other.points, share[:, None]),
        clearance=foot.clearance + share * (other.clearance - foot.clearance),
    )
