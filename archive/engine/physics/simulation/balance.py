"""Plans the floor's force and the footprints that bring the centre of mass back to the dance.

The body is an inverted pendulum here, and everything is a difference from the capture. The
unknowns are rows of (x, z): the tilt of the floor's force at each knot, and then the moves of
the feet. Limits are one-sided penalties, so each solve is convex.
"""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import UNDECIDED, Array, Mask, dot, least, length
from archive.engine.physics.dynamics import FRICTION
from archive.engine.physics.simulation.footwork import FADE_S, REACTION_S, Footwork
from archive.engine.physics.simulation.scene import Scene
from archive.engine.physics.support import SOLE_RADIUS_M

KNOT_S, SAMPLE_S = 0.08, 0.04
XZ = [0, 2]
_ANGLES = np.arange(12) * np.pi / 6
COMPASS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1)

# Each cost is 1 for a second of this much.
OFF_THE_DANCE_M, ZMP_SHIFT_M, TILT_RATE = 0.05, 0.04, 0.6
IMPATIENCE_S = 1.0  # being off the dance counts twice as much after this time
SURPRISED_ZMP_M = 0.01  # before the dancer reacts, the centre of pressure hardly moves
FOOTPRINT_M = 0.12  # this cost is for each footprint
PAST_A_LIMIT_M, AT_THE_END_M = 0.0003, 0.0002
OVERRUN_M = 0.01  # a plan holds if it is no further than this past a limit
OVERRUN_SIGMA_S = 0.06

LIGHT_LOAD = 0.3  # of the weight; a lighter one is not divided by
REACH = 0.6  # of the leg's length: how far over the floor a foot may be from the centre of mass
SPARE_REACH_M = 0.06  # or this much further than the dance has it
FOOT_M_S, FOOT_M_S2 = 2.4, 10.0  # times a swing's time, and its square: the most that it may add
DETOUR = 0.2  # of that, as a detour goes out and back
FEET_APART_M, IN_STRIDE_M = 0.12, 0.15  # feet cross only while one is this far ahead
KNEELING_M, LYING_M = 0.16, 0.03  # how far the centre of mass can go with no step
SINKING_RAD_S, RESTING_RAD_S, RISING_RAD_S = 7.0, 30.0, 20.0
DEEPEST = 0.3  # of the leg's length
HOP_M = 0.12  # a body that is lifted further has been thrown off its feet
OWN_LEAD_S, STEP_LEAD_S = (
    0.33,
    1.5,
)  # times the speed gained; an added step must pass the other foot
ROUNDS, NEWTON_STEPS = 3, 60


@dataclass(frozen=True)
class Balance:
    footwork: Footwork
    force: Array
    """(steps, 3): what the floor adds to its force, per kilogram."""
    centre: Array
    """(steps, 3): how far the centre of mass is from the capture's."""
    moves: Array
    """(moves, 3): those of `Footwork.shares`."""
    cost: float
    overrun: float
    """How far the plan is past its worst limit, in metres."""

    @property
    def footprints(self) -> Array:
        return self.moves[: self.footwork.footprints]

    @property
    def holds(self) -> bool:
        return self.overrun < OVERRUN_M


def plan_balance(
    footwork: Footwork, extra_moment: Array, earlier: Balance | None = None
) -> Balance:
    """Find the gentlest recovery that the support, friction and the legs' reach allow.

    `extra_moment` (steps, 3) is what the floor must bear beyond the pendulum's, as load times the
    ZMP's shift. It comes from the forces' leverage, and from the swing of trunk and limbs.
    """
    scene = footwork.scene
    rise, lift = _vertical(scene)
    plan = _Pendulum(footwork, lift, extra_moment)
    moves = plan.first_guess() if earlier is None else earlier.moves[:, XZ]
    unknowns = np.vstack([np.zeros((plan.knots, 2)), moves]).ravel()
    for _ in range(ROUNDS if len(moves) else 1):
        limits = plan.limits(unknowns)
        unknowns, cost = _minimum(plan.costs(), limits, unknowns)
    rows = unknowns.reshape(-1, 2)
    force = np.insert(plan.force @ rows, 1, lift, axis=1)
    centre = _travelled(force + scene.push, scene.step)
    overrun = max(plan.overrun(unknowns), _vertical_overrun(scene, rise))
    return Balance(footwork, force, centre, np.insert(rows[plan.knots :], 1, 0, 1), cost, overrun)


def _travelled(accelerations: Array, step: float) -> Array:
    """Integrate twice from rest. An acceleration first shows in the step after its own."""
    speeds = np.cumsum(accelerations, axis=0) * step
    return np.asarray((np.cumsum(speeds, axis=0) - speeds) * step)


def _vertical(scene: Scene) -> tuple[Array, Array]:
    """Return how far the centre of mass rises, and the force that the floor adds for that.

    The legs are a damped spring. The floor cannot pull, so it can only give up its load.
    """
    rises, lifts = np.zeros((2, len(scene.ground)))
    rise = speed = 0.0
    rates = np.where(scene.resting, RESTING_RAD_S, SINKING_RAD_S)
    steps = zip(scene.push[:, 1], scene.ground.load, scene.ground.flight, rates, strict=True)
    for now, (push, load, flies, rate) in enumerate(steps):
        spring = rate**2 * min(rise, 0) + max(rate, RISING_RAD_S) ** 2 * max(rise, 0)
        rises[now] = rise
        lifts[now] = 0 if flies else max(-spring - 2 * rate * speed - max(push, 0), -load)
        speed += (lifts[now] + push) * scene.step
        rise += speed * scene.step
    return rises, lifts


def _vertical_overrun(scene: Scene, rise: Array) -> float:
    lowest = np.where(scene.resting, LYING_M, DEEPEST * scene.motion.skeleton.leg_length)
    highest = np.where(scene.resting, LYING_M, HOP_M)
    return float((np.maximum(-rise - lowest, rise - highest) * ~scene.ground.flight).max())


@dataclass(frozen=True)
class _Rows:
    """Values that are linear in the unknowns: `matrix @ unknowns + constants`."""

    matrix: Array
    constants: Array

    def __call__(self, unknowns: Array) -> Array:
        return np.asarray(self.matrix @ unknowns + self.constants)


def _along(ways: Array, weights: Array, constants: Array, scale: Array | Mask | float) -> _Rows:
    """Return `scale * (way · (weights @ unknowns) + constant)` for each sample and way.

    `ways` is (..., ways, 2), `weights` (samples, ways or 1, rows), and the rest (samples, ways).
    """
    matrix = (weights * np.asarray(scale)[..., None])[..., None] * ways[..., None, :]
    return _Rows(matrix.reshape(-1, 2 * weights.shape[-1]), (constants * scale).ravel())


def _stacked(parts: list[_Rows]) -> _Rows:
    return _Rows(np.vstack([p.matrix for p in parts]), np.hstack([p.constants for p in parts]))


class _Pendulum:
    """The centre of mass, the ZMP and the feet at each sample, as weights on the unknowns."""

    def __init__(self, footwork: Footwork, lift: Array, extra_moment: Array) -> None:
        scene = self.scene = footwork.scene
        self.footwork = footwork
        count = len(scene.ground)
        intervals = max(round(count * scene.step / KNOT_S), 2)
        self.knots = intervals - 1
        back = count - scene.steps_in(FADE_S)
        at_knot = np.arange(count)[:, None] * intervals / back - np.arange(1, intervals)
        tilt = np.pad(np.maximum(1 - np.abs(at_knot), 0), [(0, 0), (0, footwork.shares.shape[2])])
        load = scene.ground.load + lift
        self.force = tilt * load[:, None]
        centre, drift = (_travelled(a, scene.step) for a in (self.force, scene.push[:, XZ]))
        self.last = [centre[-2:], drift[-2:]]

        self.samples = some = slice(None, None, max(scene.steps_in(SAMPLE_S), 1))
        self.ground = scene.ground[some]
        self.tilt, self.centre, self.drift = tilt[some], centre[some], drift[some]
        self.load = load[some, None] / scene.gravity
        self.weight = np.minimum(self.load, 1)
        self.zmp = self.centre - self.ground.centre_height[:, None] * self.tilt
        borne = np.maximum(self.load, LIGHT_LOAD) * scene.gravity
        self.zmp_drift = self.drift + extra_moment[some][:, XZ] / borne
        self.feet = np.pad(footwork.shares[some], [(0, 0), (0, 0), (self.knots, 0)])
        self.down = np.stack([foot.down[some] for foot in footwork.feet], 1)

    def first_guess(self) -> Array:
        """Return a move of each footprint along the push, to choose the first edges by."""
        way = self.scene.push[:, XZ].sum(0) * self.scene.step
        lead_s = STEP_LEAD_S if self.footwork.added_steps else OWN_LEAD_S
        return np.tile(way * lead_s, (self.feet.shape[2] - self.knots, 1))

    def costs(self) -> _Rows:
        axes, rows = np.eye(2), np.eye(self.feet.shape[2])
        times = np.arange(len(self.tilt))[:, None] * SAMPLE_S
        surprised = np.exp(-((times / REACTION_S) ** 2)) / SURPRISED_ZMP_M
        stance = (self.feet * self.down[..., None]).sum(1)
        stance /= np.maximum(self.down.sum(1, keepdims=True), 1)
        per_second = SAMPLE_S**0.5
        effort = self.weight * (1 / ZMP_SHIFT_M + surprised) * per_second
        turning = np.diff(rows[: self.knots], axis=0, prepend=0, append=0)
        moves = rows[self.knots :]
        centre, drift = self.last
        speed, speed_drift = (np.diff(last, axis=0) / self.scene.step for last in self.last)
        parts = [
            (self.centre, self.drift, per_second * (1 + times / IMPATIENCE_S) / OFF_THE_DANCE_M),
            (self.zmp - stance, self.zmp_drift, effort),
            (turning, np.zeros((len(turning), 2)), 1 / (TILT_RATE * KNOT_S**0.5)),
            (moves, np.zeros((len(moves), 2)), 1 / FOOTPRINT_M),
            (centre[1:], drift[1:], 1 / AT_THE_END_M),
            (speed, speed_drift, 0.3 / AT_THE_END_M),
        ]
        return _stacked([_along(axes, w[:, None], c, scale) for w, c, scale in parts])

    def limits(self, unknowns: Array) -> _Rows:
        """Return what must not be above zero, in metres."""
        return _stacked([self._support(unknowns), self._friction(), *self._legs()])

    def overrun(self, unknowns: Array) -> float:
        """Return the worst overrun. A brief one of the ground's limits counts for less."""
        ground = np.hstack(
            [
                rows(unknowns).reshape(len(self.tilt), -1)
                for rows in (self._support(unknowns), self._friction())
            ]
        )
        lasting = blur(np.maximum(ground, 0), SAMPLE_S, OVERRUN_SIGMA_S).max()
        left = length((self.last[0] @ unknowns.reshape(-1, 2) + self.last[1])[-1])
        return float(max(lasting, left, _stacked(self._legs())(unknowns).max()))

    def _support(self, unknowns: Array) -> _Rows:
        """Keep the ZMP behind the support's edge, in each direction.

        The edge is that of whichever part reaches furthest with the footprints as they now are.
        """
        ground, some = self.ground, self.samples
        others = ~self.scene.surface.of(*FEET)
        parts = [(foot.points[some], foot.supporting[some]) for foot in self.footwork.feet]
        parts.append((ground.points[:, others], ground.in_contact[:, others]))
        edges = np.stack([_edge(*part) for part in parts], 2)
        follows = np.pad(self.feet, [(0, 0), (0, 1), (0, 0)])
        moved = (follows @ unknowns.reshape(-1, 2) @ COMPASS.T).swapaxes(1, 2)
        outermost = least(-(edges + moved))
        edge = np.take_along_axis(edges, outermost[..., None], 2)[..., 0]
        follows = np.take_along_axis(follows, outermost[..., None], 1)
        # The capture did not fall, so where its own ZMP is past the joints that is its error.
        captured = np.minimum(
            ground.zmp[:, XZ] @ COMPASS.T, _edge(ground.points, ground.in_contact)
        )
        beyond = captured + self.zmp_drift @ COMPASS.T - edge - SOLE_RADIUS_M
        return _along(COMPASS, self.zmp[:, None] - follows, beyond, self.weight)

    def _friction(self) -> _Rows:
        """Keep the floor's force in its cone. A tilt counts as the ZMP's shift at a metre up."""
        borne = np.maximum(self.load, LIGHT_LOAD) * self.scene.gravity
        captured = np.minimum(self.ground.force[:, XZ] @ COMPASS.T / borne, FRICTION / 2)
        return _along(COMPASS, self.tilt[:, None], captured - FRICTION, self.weight)

    def _legs(self) -> list[_Rows]:
        """Keep the feet in reach and uncrossed, and their swings no quicker than a leg's."""
        scene, ground, some = self.scene, self.ground, self.samples
        drift = self.drift @ COMPASS.T
        leeway = np.where(scene.lying[some], LYING_M, KNEELING_M)[:, None]
        rows = [_along(COMPASS, self.centre[:, None], drift - leeway, scene.resting[some, None])]

        ankles = [foot.pose.positions[some] for foot in self.footwork.feet]
        for which, ankle in enumerate(ankles):
            leg = (ground.centre - ankle)[:, XZ] @ COMPASS.T
            reach = np.maximum(REACH * scene.motion.skeleton.leg_length, leg + SPARE_REACH_M)
            stretch = (self.centre - self.feet[:, which])[:, None]
            rows.append(_along(COMPASS, stretch, leg + drift - reach, self.down[:, [which]]))

        between = (ankles[0] - ankles[1])[:, XZ]
        left = ground.leftwards[:, XZ]
        apart = dot(between, left)
        ahead = length(between - apart[:, None] * left)
        spare = np.maximum(apart - FEET_APART_M, 0) + 2 * np.maximum(ahead - IN_STRIDE_M, 0)
        closing = (self.feet[:, 1] - self.feet[:, 0])[:, None]
        rows.append(_along(left[:, None], closing, -spare[:, None], 1.0))

        moves = np.eye(self.feet.shape[2])[self.knots :]
        footprints, detours = np.split(moves, [self.footwork.footprints])
        for (_, swing, travel), detour in zip(self.footwork.swings, detours, strict=True):
            seconds = (swing.steps.stop - swing.steps.start) * scene.step
            furthest = min(FOOT_M_S * seconds, FOOT_M_S2 * seconds**2)
            weights = np.stack([travel @ footprints, detour / DETOUR])[:, None]
            rows.append(_along(COMPASS, weights, np.full((2, len(COMPASS)), -furthest), 1.0))
        return rows


def _edge(points: Array, bearing: Mask) -> Array:
    """Return how far the bearing points reach in each direction, (samples, directions)."""
    far_behind = -1e4
    return np.asarray(np.where(bearing[..., None], points[..., XZ] @ COMPASS.T, far_behind).max(1))


def _minimum(costs: _Rows, limits: _Rows, unknowns: Array) -> tuple[Array, float]:
    """Minimise the squares of the costs and of the limits' overruns, by Newton's method."""
    stiffness = SAMPLE_S / PAST_A_LIMIT_M**2
    curvature = costs.matrix.T @ costs.matrix

    def total(unknowns: Array) -> float:
        overruns = np.maximum(limits(unknowns), 0)
        return float(np.sum(costs(unknowns) ** 2) + stiffness * np.sum(overruns**2))

    cost = total(unknowns)
    for _ in range(NEWTON_STEPS):
        overruns = limits(unknowns)
        active = limits.matrix[overruns > 0]
        slope = costs.matrix.T @ costs(unknowns) + stiffness * active.T @ overruns[overruns > 0]
        change = np.linalg.solve(curvature + stiffness * active.T @ active, -slope)
        while (lower := total(unknowns + change)) > cost and np.abs(change).max() > UNDECIDED:
            change /= 2
        unknowns, cost = unknowns + change, lower
        if np.abs(change).max() <= UNDECIDED:
            break
    return unknowns, cost
