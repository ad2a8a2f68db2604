"""A transition takes the least joint torque (Rose, Guenter, Bodenheimer and Cohen, 1996)."""

import numpy as np

from archive.engine.kinematics.vectors import UP, Array, skew
from archive.engine.physics.mass import Links
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import NOW, BodyState, second_difference
from archive.engine.physics.strength import strength
from archive.engine.physics.terms.base import BodyTerm
from archive.engine.physics.torques import loads_of

EFFORT = 0.04  # the share of a joint's strength that just matters


class LeastTorque(BodyTerm):
    """Keeps the joints' torques small.

    The contacts are held, so their shares of the load are taken to stay as they are.
    """

    dynamic = True

    def __init__(self, problem: Problem) -> None:
        self.loads = loads_of(problem.check)[problem.samples][NOW]
        self.weights = 1 / (EFFORT * np.array([*map(strength, self.loads.roles)]))

    @staticmethod
    def applies(problem: Problem) -> bool:
        return problem.goals.invented

    def _felt(self, state: BodyState) -> Array:
        return second_difference(state.links.centres, state.step) + state.model.gravity * UP

    def residuals(self, state: BodyState) -> Array:
        links = state.links
        places = state.motion.world.positions[NOW, self.loads.joints]
        inner = Links(links.shares[NOW], links.centres[NOW], links.spokes[NOW])
        turning = second_difference(links.spokes, state.step)
        torques = self.loads.torques(inner, self._felt(state), turning, places)
        return np.asarray(torques * self.weights[:, None]).reshape(len(places), -1)

    def jacobian(self, state: BodyState) -> Array:
        loads = self.loads
        places = state.motion.world.positions[:, self.loads.joints]
        shares = loads.weights * state.links.shares[NOW, None]
        rows = np.stack(
            [state.d_moment_of(shares[:, j], places[NOW, j]) for j in range(len(loads.joints))], 1
        )
        rows -= (skew(loads.levers) @ state.d_force.reshape(len(rows), 1, 3, -1)).reshape(
            rows.shape
        )
        rows[:, :, :, 1] += (
            skew(shares @ self._felt(state)) @ state.d_positions(places, loads.joints)[NOW]
        )
        return np.asarray(rows * self.weights[:, None, None, None]).reshape(
            len(rows), -1, *rows.shape[3:]
        )
