"""Sets the solver's problem for one span of a motion, and solves it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, debounce, ease, envelope, rate, widen
from archive.engine.kinematics.surface import FEET, Surface
from archive.engine.kinematics.vectors import (
    FLAT,
    Array,
    Mask,
    cross,
    least,
    length,
    rejection,
    unit,
)
from archive.engine.physics.check import Check
from archive.engine.physics.dynamics import LEAST_LOAD, slip
from archive.engine.physics.ranges import bend
from archive.engine.physics.rig import Rig
from archive.engine.physics.solver import Softened, Spline, Term, solve
from archive.engine.physics.state import AFTER, BEFORE, NOW, Stage, State
from archive.engine.physics.support import SOLE_RADIUS_M, gap_to_support
from archive.engine.physics.terms.balance import Balance, Brake, Filtered
from archive.engine.physics.terms.calm import AddNoTumble, Calm
from archive.engine.physics.terms.contact import AboveFloor, FlatSoles, KeepFootprints, NoSlip
from archive.engine.physics.terms.effort import LittleEffort
from archive.engine.physics.terms.fidelity import StayClose, StaySmooth, SteadyEnds
from archive.engine.physics.terms.flight import ConstantMomentum, FreeFall
from archive.engine.physics.terms.friction import Friction
from archive.engine.physics.terms.path import KeepPath
from archive.engine.physics.terms.ranges import BallRange, KneeRange

SAMPLE_S = 1 / 30
RUN_UP_S = 0.9  # a body prepares for a fault's mending, and recovers, for about this long
LIGHT_LOAD = 0.2  # body weights; less than a check counts, as mending shifts load about
STRIDE_SIGMA_S = 0.3
LEAN_SHARE = 0.97  # the sole's outer edge takes the rest, as it does for real runners
WELL_INSIDE_M = 0.02  # under half the sole's radius: a mended span is not left on the brink
FORCE_NOISE_M_S2 = 0.8  # what filtering alone leaves outside the friction cone at take-off
WALKING_M_S = 0.7  # from this speed on the path matters, and the footprints may move
NEAR_FLOOR_M = 0.35  # points that stay higher than this are left out of the problem
USUAL_RANGES_DEG = {"knee": 155, "hip": 130, "foot": 65, "spine": 50, "chest": 50}
OVERSTRETCHED = np.radians(5)  # how far back a knee may stay, where it was captured so
SPIN_RAD_S, FLIP_M2_S = np.pi, 0.3  # turning that is meant, and must not be calmed
TAKE_OFF_S = 0.4
LEAP_S = 0.35  # a shorter flight is a running step, in which the legs must be free to move aside
FEWEST_SAMPLES = 12
# Stiff terms from the start would lock in the first step's errors, so the first pass is soft. The
# second also absorbs what the coarse samples got wrong about the filter.
FIRMNESS = (0.12, 1.0)


@dataclass(frozen=True)
class Wishes:
    span: slice = field(default_factory=lambda: slice(None))
    """Frames outside it stay as they are."""
    calm: float = 0.0
    keep: frozenset[int] = frozenset()
    """Joints whose rotation stays as it is."""
    limits: Mapping[int, float] = field(default_factory=dict)
    """The most that some joints may bend."""


def sample_stride(motion: Motion) -> int:
    return max(1, motion.frames_in(SAMPLE_S))


def mend(check: Check, rig: Rig, faulty: Mask, pins: tuple[bool, bool], wishes: Wishes) -> Array:
    """The displacement (frames, freedoms). `pins` says which ends must join the motion outside."""
    motion, contacts = check.motion, check.contacts
    stride = sample_stride(motion)
    samples = slice(None, None, stride)
    if len(motion) < FEWEST_SAMPLES * stride:
        return np.zeros((len(motion), len(rig)))
    near = (
        (contacts.heights.min(0) < NEAR_FLOOR_M)
        | contacts.bearing.any(0)
        | contacts.surface.of(*FEET)
    )
    whole = contacts.surface
    parts = tuple(np.array(whole.parts)[near])
    surface = Surface(parts, whole.joints[near], whole.offsets[near], whole.radii[near])
    stage = Stage(motion[samples], rig, check.body, surface, check.gravity)
    spline = Spline(len(stage.motion), *pins)
    at_frames = spline.at(np.arange(len(motion)) / stride)

    bearing = contacts.bearing[samples][:, near]
    flight = contacts.flight[samples]
    airborne = flight[NOW] & widen(contacts.flight, stride // 2)[samples][BEFORE]
    airborne &= widen(contacts.flight, stride // 2)[samples][AFTER]
    travelling = ease(blur(contacts.travel_speed, motion.frame_time, 0.3)[samples] / WALKING_M_S)
    core = widen(faulty, motion.frames_in(RUN_UP_S / 3))
    lowest = ndimage.minimum_filter1d(contacts.heights, 2 * (stride // 2) + 1, axis=0)
    ends = np.zeros(len(flight) - 1)
    ends[:3], ends[-3:] = not pins[0], not pins[1]
    terms: list[Term] = [
        StayClose(rig, debounce(contacts.flight, 0, motion.frames_in(LEAP_S))[samples]),
        StaySmooth(rig),
        SteadyEnds(ends * ((1 - travelling) * ~flight)[1:]),
        KeepPath(travelling),
        KeepFootprints(bearing, travelling, _aside(check)[samples] * travelling[:, None]),
        AboveFloor(np.maximum(lowest[samples][:, near], 0)),
        FlatSoles(np.stack([bearing[:, surface.of(foot)].any(1) for foot in FEET], 1)),
        LittleEffort(~flight[NOW]),
        *_ranges(stage, wishes.limits),
    ]
    stiff: list[Term] = [
        NoSlip(bearing, _skid(stage, bearing) * core[samples][1:, None, None]),
        FreeFall(airborne),
        ConstantMomentum(airborne),
    ]
    calmable = _calmable(check)[samples][1:]
    terms.append(Calm(calmable, wishes.calm) if wishes.calm else AddNoTumble(calmable))
    # Around a fault, balance only has to be no worse than it was.
    was_off = gap_to_support(check.zmp, contacts.points, contacts.bearing).distance
    allowed = np.maximum(np.where(core, 0, was_off), WELL_INSIDE_M)[samples][NOW]
    judged = check.judged | (contacts.travel_speed < WALKING_M_S / 4)  # else the ends would sag
    # A sample answers for the frames around it, or touch-downs would slip between samples.
    around = widen(contacts.bearing, stride // 2)[samples][:, near]
    balanced = np.where(bearing.any(1, keepdims=True), bearing, around)
    balanced = (balanced & (judged & (check.load > LIGHT_LOAD))[samples, None])[NOW]
    may_slip = np.maximum(np.where(core, 0, slip(check.ground.force)), FORCE_NOISE_M_S2)
    may_slip = np.where(check.judged, may_slip, np.inf)[samples][NOW]
    floor_height = check.floor_height[samples][NOW]

    coefficients: Array = np.zeros((spline.size, len(rig)))
    latest = check
    for index, firmness in enumerate(FIRMNESS):
        if index:
            latest = _displaced(check, rig, at_frames @ coefficients)
        filtered = _filtered(latest, State(stage, spline.basis @ coefficients), samples)
        balance = Balance(filtered, balanced, floor_height, allowed)
        coefficients = solve(
            stage,
            spline,
            [
                *terms,
                *(Softened(term, firmness) for term in stiff),
                balance,
                Brake(balance),
                Friction(filtered, may_slip),
            ],
            coefficients,
        )
    return np.asarray(at_frames @ coefficients)


def _ranges(stage: Stage, limits: Mapping[int, float]) -> Iterator[Term]:
    """A joint that is already past its usual range may stay so. A stated limit holds."""
    motion, rig, knees, balls = stage.motion, stage.rig, [], []
    for hinges in rig.hinges:
        now, part = bend(motion, hinges.joint), rig.parts[hinges.columns.start]
        usual = np.maximum(now, np.radians(USUAL_RANGES_DEG.get(part, 180)))
        most = np.minimum(usual, limits.get(hinges.joint, np.inf))
        if part == "knee":
            straightest = np.clip(now, -OVERSTRETCHED, 0)
            knees.append((hinges.columns.start, straightest - now, most - now))
        elif part in USUAL_RANGES_DEG or hinges.joint in limits:
            balls.append((hinges.joint, most))
    if knees:
        columns, *bounds = zip(*knees, strict=True)
        yield KneeRange(np.array(columns), *(np.stack(bound, 1) for bound in bounds))
    if balls:
        joints, turns = zip(*balls, strict=True)
        yield BallRange(np.array(joints), np.stack(turns, 1))


def _calmable(check: Check) -> Array:
    """(frames,): 1 on the ground, and 0 for flight, spins, cartwheels and a flip's take-off."""
    motion, dt = check.motion, check.motion.frame_time
    spinning = np.abs(blur(rate(motion.facing, dt), dt, 0.1)) > SPIN_RAD_S
    tumbling = length(check.momentum * FLAT) > FLIP_M2_S
    spared = widen(spinning | tumbling, motion.frames_in(TAKE_OFF_S))
    return (1 - envelope(spared.astype(float), dt, TAKE_OFF_S / 2)) * ~check.contacts.flight


def _skid(stage: Stage, bearing: Mask) -> Array:
    """(samples - 1, points, 3): how far each foot skids, which is as far as its stillest point."""
    steps = np.diff(stage.at_rest.points, axis=0) * FLAT
    skid = np.zeros_like(steps)
    for foot in map(stage.surface.of, FEET):
        if foot.any():
            down = (bearing[1:] & bearing[:-1])[:, foot]
            stillest = least(np.where(down, length(steps[:, foot]), np.inf))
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


def _displaced(check: Check, rig: Rig, change: Array) -> Check:
    motion = rig.displaced(check.motion, change)
    points = check.contacts.surface.positions(motion.world)
    heights = check.contacts.heights + (points - check.contacts.points)[..., 1]
    return replace(
        check, motion=motion, contacts=replace(check.contacts, points=points, heights=heights)
    )
