"""A motion's response to forces: it gives way, keeps its balance, and comes back to the dance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import Contacts, find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease_softly
from archive.engine.kinematics.vectors import FLAT, UP, Array, cross, lerp
from archive.engine.physics.dynamics import Wrench, wrench
from archive.engine.physics.mass import LinkedBody, Links
from archive.engine.physics.simulation.balance import Balance, plan_balance
from archive.engine.physics.simulation.feet import foot_tracks, on_its_feet
from archive.engine.physics.simulation.footwork import LONGEST_S, Footwork, choices
from archive.engine.physics.simulation.forces import Force
from archive.engine.physics.simulation.scene import Scene, scene_of
from archive.engine.physics.simulation.springs import simulated_dofs, springs_of, stops_of
from archive.engine.physics.simulation.tracking import integrate
from archive.engine.physics.state import NOW, BodyState, Model, second_difference

ROUNDS = 3  # each plans the balance for the swing of the last, and simulates about its poses
FADE_S = 0.4  # the little that is left at the end fades out in this time
PASSED_ON_S = 0.4  # a first guess at how long the joints take to pass a push on to the floor
MOMENT_SIGMA_S = 0.05


@dataclass(frozen=True)
class Response:
    motion: Motion
    changed: slice
    """The other frames keep their very bits."""
    falls: bool = False
    """Whether the floor cannot give what the motion needs."""
    added_steps: int = 0
    footprints_moved_m: float = 0.0
    is_cut_short: bool = False
    """Whether the clip ends before the recovery does."""


def respond(
    motion: Motion,
    body: LinkedBody,
    forces: Sequence[Force],
    may_step: bool = False,
    contacts: Contacts | None = None,
) -> Response:
    """Simulate the body, and what it carries, tracking a motion while forces act on it.

    Only the difference from the motion is simulated. Props go with what holds them. If `may_step`,
    footprints move and steps are added as balance needs. A dancer who `falls` is still brought
    back, by a force that no floor could give.
    """
    forces = [force for force in forces if force.newtons.any() and force.first < len(motion) - 1]
    if not forces:
        return Response(motion, slice(0, 0))
    scene = scene_of(motion, body, contacts or find_contacts(motion), forces, LONGEST_S)
    first = min(force.first for force in forces)
    simulated, balance = _recovery(scene, may_step) or _simulated(_nearest_to_holding(scene))
    footwork = balance.footwork
    made = _faded(simulated, footwork.scene)[:: scene.substeps]
    changed = slice(first + 1, first + len(made))
    return Response(
        _written_into(motion, made[1:], changed),
        changed,
        not balance.holds,
        footwork.added_steps,
        float(np.linalg.norm(balance.footprints, axis=1).max(initial=0)),
        len(simulated) < len(footwork.scene.ground),
    )


def _recovery(scene: Scene, may_step: bool) -> tuple[Motion, Balance] | None:
    """Simulate the first way of answering the forces that keeps the dancer's balance."""
    for group in choices(scene, may_step):
        plans = [_first_plan(footwork) for footwork in group]
        for plan in sorted((plan for plan in plans if plan.holds), key=lambda p: round(p.cost, 4)):
            simulated, balance = _simulated(plan)
            if balance.holds or not may_step:
                return simulated, balance
    return None


def _nearest_to_holding(scene: Scene) -> Balance:
    return _first_plan(next(choices(scene, may_step=False))[0])


def _first_plan(footwork: Footwork) -> Balance:
    """Plan the balance with a guess at how the joints soften the forces' moment."""
    scene = footwork.scene
    moment = np.zeros((len(scene.ground), 3))
    moment[: len(scene.motion)] = scene.push_moment(scene.motion, scene.links.centre)
    spread = np.hanning(scene.steps_in(PASSED_ON_S) + 2)
    softened = [np.convolve(each, spread / spread.sum())[: len(moment)] for each in moment.T]
    return plan_balance(footwork, -cross(UP, np.stack(softened, 1)))


def _simulated(balance: Balance) -> tuple[Motion, Balance]:
    footwork, scene = balance.footwork, balance.footwork.scene
    dofs = simulated_dofs(scene.motion)
    state = Model(scene.motion, dofs, scene.body, scene.surface, scene.gravity).at_rest
    for turn in range(1, ROUNDS + 1):
        feet = foot_tracks(balance)
        springs, stops = springs_of(state, balance, feet), stops_of(state, scene)
        support = balance.force * scene.mass_kg[:, None]
        state = BodyState(state.model, integrate(scene, state, springs, stops, support))
        motion = on_its_feet(state.motion, balance, feet)
        if turn < ROUNDS:
            balance = plan_balance(footwork, _extra_moment(scene, motion), balance)
    return motion, balance


def _extra_moment(scene: Scene, simulated: Motion) -> Array:
    """Measure what the floor bears beyond a pendulum's moment, as `plan_balance` takes it."""
    extra = np.zeros((len(scene.ground), 3))
    if len(simulated) < 3:
        return extra
    ground, links = scene.ground[: len(simulated)], scene.body.links(simulated)
    origin = ground.centre - ground.centre_height[:, None] * UP
    before, after = (_needed(each, origin, scene) for each in (scene.links, links))
    force = after.force - before.force - scene.push[: len(simulated)][NOW]
    moment = after.moment - before.moment - scene.push_moment(simulated, origin)[NOW]
    load = ground.load[NOW, None] + force[:, 1:2]
    pendulum = load * (links.centre - ground.centre)[NOW] - ground.centre_height[NOW, None] * force
    shift = cross(UP, moment) - force[:, 1:2] * (ground.zmp - origin)[NOW]
    extra[1 : len(simulated) - 1] = (shift - pendulum) * FLAT * ~ground.flight[NOW, None]
    return blur(extra, scene.step, MOMENT_SIGMA_S)


def _needed(links: Links, origin: Array, scene: Scene) -> Wrench:
    """Return the force and moment that move the links, per kilogram, at the inner steps."""
    shares = links.shares / links.shares.sum(1, keepdims=True)
    inner = Links(shares[NOW], links.centres[NOW], links.spokes[NOW])
    moving, turning = (second_difference(x, scene.step) for x in (links.centres, links.spokes))
    return wrench(inner, moving, turning, origin[NOW], scene.gravity)


def _faded(simulated: Motion, scene: Scene) -> Motion:
    captured, end_s = scene.motion, (len(scene.ground) - 1) * scene.step
    left = ease_softly((end_s - captured.times) / FADE_S)
    pelvis = captured.skeleton["pelvis"]
    place = lerp(captured.translation(pelvis), simulated.translation(pelvis), left)
    return replace(
        captured,
        rotations=quat.slerp(captured.rotations, simulated.rotations, left[:, None]),
        translations={**captured.translations, pelvis: place},
    )


def _written_into(motion: Motion, made: Motion, frames: slice) -> Motion:
    pelvis = motion.skeleton["pelvis"]
    rotations, places = motion.rotations.copy(), motion.translation(pelvis).copy()
    signs = np.where(np.sum(made.rotations * rotations[frames], -1, keepdims=True) < 0, -1, 1)
    rotations[frames] = made.rotations * signs
    places[frames] = made.translation(pelvis)
    translations = {**motion.translations, pelvis: places}
    return replace(motion, rotations=rotations, translations=translations)
