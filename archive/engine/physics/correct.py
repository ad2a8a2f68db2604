"""Mends the faults that a check finds, and leaves the rest of the motion as it is."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics.signals import blur, ease, rate, spans, widen
from archive.engine.kinematics.surface import FEET, Surface
from archive.engine.kinematics.vectors import FLAT, Array, Mask, cross, length, rejection, unit
from archive.engine.physics.check import Check
from archive.engine.physics.dynamics import LEAST_LOAD, slip
from archive.engine.physics.rig import Rig, make_rig
from archive.engine.physics.solver import Spline, Term, solve
from archive.engine.physics.state import AFTER, BEFORE, NOW, Stage, State
from archive.engine.physics.support import SOLE_RADIUS_M, gap_to_support
from archive.engine.physics.terms.balance import Balance, Filtered
from archive.engine.physics.terms.contact import AboveFloor, FlatSoles, KeepFootprints, NoSlip
from archive.engine.physics.terms.effort import LittleEffort
from archive.engine.physics.terms.fidelity import StayClose, StaySmooth
from archive.engine.physics.terms.flight import ConstantMomentum, FreeFall
from archive.engine.physics.terms.friction import Friction
from archive.engine.physics.terms.path import KeepPath

SAMPLE_S = 1 / 30
RUN_UP_S = 0.9  # a body prepares for a fault's mending, and recovers, for about this long
LIGHT_LOAD = 0.2  # body weights; less than a check counts, as mending shifts load about
STRIDE_SIGMA_S = 0.3
LEAN_SHARE = 0.97  # the sole's outer edge takes the rest, as it does for real runners
WELL_INSIDE_M = 0.02  # under half the sole's radius: a mended span is not left on the brink
FORCE_NOISE_M_S2 = 0.8  # what filtering alone leaves outside the friction cone at take-off
WALKING_M_S = 0.7  # from this speed on the path matters, and the footprints may move
NEAR_FLOOR_M = 0.35  # points that stay higher than this are left out of the problem
PASSES = 2  # the second absorbs what the solver's coarse samples got wrong about the filter


@dataclass(frozen=True)
class Correction:
    before: Check
    after: Check
    changed: list[slice]


def correct(before: Check) -> Correction:
    motion = before.motion
    faulty = np.zeros(len(motion), bool)
    for fault in before.faults:
        faulty[fault.frames] |= fault.kind != "unsupported"
    rig = make_rig(motion)
    change = np.zeros((len(motion), len(rig)))
    changed = spans(widen(faulty, motion.frames_in(RUN_UP_S)))
    for span in changed:
        change[span] = _mend(
            _part(before, span), rig, faulty[span], span.start > 0, span.stop < len(motion)
        )
    return Correction(before, _displaced(before, rig, change) if changed else before, changed)


def _mend(check: Check, rig: Rig, faulty: Mask, pin_start: bool, pin_end: bool) -> Array:
    """The displacement (frames, freedoms) for one span."""
    motion, contacts = check.motion, check.contacts
    stride = max(1, motion.frames_in(SAMPLE_S))
    samples = slice(None, None, stride)
    near = contacts.heights.min(0) < NEAR_FLOOR_M
    whole = contacts.surface
    parts = tuple(np.array(whole.parts)[near])
    surface = Surface(parts, whole.joints[near], whole.offsets[near], whole.radii[near])
    stage = Stage(motion[samples], rig, check.body, surface, check.gravity)
    spline = Spline(len(stage.motion), pin_start, pin_end)
    at_frames = spline.at(np.arange(len(motion)) / stride)

    bearing = contacts.bearing[samples][:, near]
    held = bearing | (contacts.raised[samples, None] & surface.of(*FEET))
    flight = contacts.flight[samples]
    airborne = flight[NOW] & widen(contacts.flight, stride // 2)[samples][BEFORE]
    airborne &= widen(contacts.flight, stride // 2)[samples][AFTER]
    travelling = ease(blur(contacts.travel_speed, motion.frame_time, 0.3)[samples] / WALKING_M_S)
    core = widen(faulty, motion.frames_in(RUN_UP_S / 3))
    terms: list[Term] = [
        StayClose(rig),
        StaySmooth(rig),
        KeepPath(travelling),
        NoSlip(held, _skid(stage, held) * core[samples][1:, None, None]),
        KeepFootprints(held, travelling, _aside(check)[samples] * travelling[:, None]),
        AboveFloor(np.maximum(contacts.heights[samples][:, near], 0)),
        FlatSoles(np.stack([held[:, surface.of(foot)].any(1) for foot in FEET], 1)),
        LittleEffort(~flight[NOW]),
        FreeFall(airborne),
        ConstantMomentum(airborne),
    ]
    # Around a fault, balance only has to be no worse than it was.
    was_off = gap_to_support(check.zmp, contacts.points, contacts.bearing).distance
    allowed = np.maximum(np.where(core, 0, was_off), WELL_INSIDE_M)[samples][NOW]
    # A sample answers for the frames around it, or touch-downs would slip between samples.
    around = widen(contacts.bearing, stride // 2)[samples][:, near]
    balanced = np.where(bearing.any(1, keepdims=True), bearing, around)
    balanced = (balanced & (check.judged & (check.load > LIGHT_LOAD))[samples, None])[NOW]
    may_slip = np.maximum(np.where(core, 0, slip(check.ground.force)), FORCE_NOISE_M_S2)
    may_slip = np.where(check.judged, may_slip, np.inf)[samples][NOW]
    floor_height = check.floor_height[samples][NOW]

    coefficients: Array = np.zeros((spline.size, len(rig)))
    latest = check
    for index in range(PASSES):
        if index:
            latest = _displaced(check, rig, at_frames @ coefficients)
        filtered = _filtered(latest, State(stage, spline.basis @ coefficients), samples)
        balance = Balance(filtered, balanced, floor_height, allowed)
        coefficients = solve(
            stage, spline, [*terms, balance, Friction(filtered, may_slip)], coefficients
        )
    return np.asarray(at_frames @ coefficients)


def _skid(stage: Stage, bearing: Mask) -> Array:
    """(samples - 1, points, 3): how far each foot skids, which is as far as its stillest point."""
    steps = np.diff(stage.at_rest.points, axis=0) * FLAT
    skid = np.zeros_like(steps)
    for foot in map(stage.surface.of, FEET):
        if foot.any():
            down = (bearing[1:] & bearing[:-1])[:, foot]
            stillest = np.where(down, length(steps[:, foot]), np.inf).argmin(1)
            step = steps[:, foot][np.arange(len(steps)), stillest] * down.any(1, keepdims=True)
            skid[:, foot] = step[:, None]
    return skid


def _aside(check: Check) -> Array:
    """(frames, 3): the miss of the zero moment point over a stride. The feet belong there."""
    bearing, dt = check.contacts.bearing[..., None], check.motion.frame_time
    ground, judged = check.ground, check.judged[:, None]
    load = np.maximum(ground.force[:, 1:2], LEAST_LOAD)

    def over_a_stride(vectors: Array) -> Array:
        total = blur(vectors * load * judged, dt, STRIDE_SIGMA_S)
        return total / np.maximum(blur(load * judged, dt, STRIDE_SIGMA_S), 1e-3)

    # Flight counts too: the sideways pull that it cannot give has to come from the next stance.
    middle = (check.contacts.points * bearing).sum(1) / np.maximum(bearing.sum(1), 1)
    middle = np.where(bearing.any(1), middle, ground.origin)
    ahead = unit(blur(rate(ground.origin, dt), dt, STRIDE_SIGMA_S) * FLAT)
    needed = ease(length(over_a_stride(check.outside)) / SOLE_RADIUS_M)
    return (
        rejection(over_a_stride((check.zmp - middle) * FLAT), ahead) * needed[:, None] * LEAN_SHARE
    )


def _filtered(check: Check, state: State, samples: slice) -> Filtered:
    raw, ground = state.ground, check.ground
    force, origin = ground.force[samples][NOW], ground.origin[samples][NOW]
    moment = ground.moment[samples][NOW] + cross(origin - raw.origin, force)
    return Filtered(force - raw.force, moment - raw.moment)


def _part(check: Check, span: slice) -> Check:
    return replace(check, motion=check.motion[span], contacts=check.contacts[span])


def _displaced(check: Check, rig: Rig, change: Array) -> Check:
    motion = rig.displaced(check.motion, change)
    points = check.contacts.surface.positions(motion.world)
    heights = check.contacts.heights + (points - check.contacts.points)[..., 1]
    return replace(
        check, motion=motion, contacts=replace(check.contacts, points=points, heights=heights)
    )
