"""Finds the spans in which a motion is further from physics than a sound capture is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from archive.engine.kinematics.capsules import ball_depth
from archive.engine.kinematics.ground.contacts import GRAVITY
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import props_on_stage
from archive.engine.kinematics.signals import blur, debounce, spans
from archive.engine.kinematics.skeleton import LEG, SIDES
from archive.engine.kinematics.vectors import Array, length
from archive.engine.physics.check import Check, Flight
from archive.engine.physics.dynamics import slip
from archive.engine.physics.props.laws import (
    ARC_M,
    ARC_MISS,
    GRAVITY_SHARE,
    Measure,
    PropKind,
    measures_of,
)
from archive.engine.physics.props.touching import own_frames
from archive.engine.physics.ranges import bend, limb_bend

STEP_SIGMA_S, PHRASE_SIGMA_S = 0.2, 0.5  # errors are averaged over a step, and over a few

# docs/physics.md gives the evidence for each tolerance.
BALANCE_M, STEP_BALANCE_M = 0.06, 0.15
BALANCE_TRACE_M = 0.005  # a fault reaches out to where the error has died down to this,
SCATTER_SHARE = 0.7  # or is lost in the capture's own scatter
MARGIN_M, SWAY_M = 0.015, 0.02  # what an edit may lose of its source's balance
RUNNING_M_S = 1.0  # below this, a body is not expected to lean into a curve
COLLISION_M, PARTNER_M, PROP_M = 0.06, 0.08, 0.03
SPIN_M2_S, SPIN_SHARE = 0.05, 0.15
SLIP_M_S2 = 0.5
KNEE_BACKWARDS, OVER_LIMIT = np.radians(20), np.radians(2)
SKATE_M_S, SKATE_SHARE = 0.2, 0.2
SINK_M = 0.05
TILT = np.radians(1.5)
FASTEST_TAKE_OFF_M_S = 5.0  # it raises the centre of mass by 1.27 m, more than people can
JOIN_S = 1.0  # nearer faults of one kind are listed as one

Kind = Literal[
    "balance",
    "free fall",
    "angular momentum",
    "friction",
    "joint range",
    "too long in the air",
    "unsupported",
    "foot skate",
    "sinking",
    "floor tilt",
    "spike",
    "collision",
    "inside a partner",
    "prop in the body",
    PropKind,
]


@dataclass(frozen=True)
class Fault:
    kind: Kind
    frames: slice
    size: float
    """In SI units."""
    tolerance: float

    @property
    def excess(self) -> float:
        """How bad it is: its frames, times how many tolerances it is beyond the tolerance."""
        return int(self.frames.stop - self.frames.start) * (self.size / self.tolerance - 1)

    def overlaps(self, frames: slice) -> bool:
        return bool(self.frames.start < frames.stop and frames.start < self.frames.stop)


def find_faults(check: Check, limits: Mapping[int, float] | None = None) -> list[Fault]:
    """List a motion's faults in order of time. `limits` are the most that some joints may bend."""
    found = [*_on_the_ground(check), *_in_the_air(check), *_of_contact(check)]
    motion = check.motion
    for side in SIDES:
        found += _peaks(check.motion, "joint range", -limb_bend(motion, side, LEG), KNEE_BACKWARDS)
    for joint, most in (limits or {}).items():
        found += _peaks(
            check.motion, "joint range", bend(motion, joint), most + OVER_LIMIT, trace=most
        )
    found += [Fault("spike", s.frames, s.size_m, s.tolerance_m) for s in check.spikes]
    found += _peaks(check.motion, "collision", check.depths.max(1), COLLISION_M)
    if check.partners:
        found += _peaks(check.motion, "inside a partner", check.partners.overlap, PARTNER_M)
    found += [fault for _, fault in faults_of_props([motion, *check.others], [0])[0]]
    faults = [fault for fault in found if fault.size > fault.tolerance]
    for lost in (fault for fault in _of_lost_margins(check) if fault.size > fault.tolerance):
        same = [f for f in faults if f.kind == "balance" and f.overlaps(lost.frames)]
        if lost.excess > sum(fault.excess for fault in same):  # one fault, by its worse reading
            faults = [*(fault for fault in faults if fault not in same), lost]
    return sorted(faults, key=lambda fault: fault.frames.start)


def faults_of_props(
    cast: Sequence[Motion], dancers: Sequence[int]
) -> list[list[tuple[Prop, Fault]]]:
    """Judge the props on a stage, whose cast has the same frames. List some dancers' faults.

    A prop's fault is that of the dancer who has it at the time, or whom it is inside.
    """
    found: list[list[tuple[Prop, Fault]]] = [[] for _ in dancers]
    for track in props_on_stage(cast):
        measures: list[Measure] = []
        for dancer, own in zip(dancers, found, strict=True):
            motion = cast[dancer]
            inside = ball_depth(motion, track.centres, track.prop.radius_m)
            faults = [*_peaks(motion, "prop in the body", inside, PROP_M)]
            if (has_it := own_frames(motion, track)).any():
                measures = measures or [*measures_of(track, cast)]
                for kind, values, tolerances in measures:
                    faults += _peaks(motion, kind, values * has_it, tolerances)
            own += [(track.prop, fault) for fault in faults]
    return found


def allowed_depths(depths: Array, tolerance: float) -> Array:
    """Return how far each pair of capsules may overlap after a correction, (frames, pairs).

    That is as far as it does now, or half the tolerance where the pair is at fault.
    """
    allowed = depths.copy()
    for pair in allowed.T:
        for deep in spans(pair > tolerance / 2):
            if pair[deep].max() > tolerance:
                pair[deep] = tolerance / 2
    return allowed


def _peaks(
    motion: Motion, kind: Kind, values: Array, tolerance: Array | float, trace: float | None = None
) -> Iterator[Fault]:
    allowed = np.broadcast_to(tolerance, values.shape)
    over = values > (allowed if trace is None else trace)
    for span in spans(debounce(over, motion.frames_in(JOIN_S), 0)):
        worst = span.start + int((values / allowed)[span].argmax())
        yield Fault(kind, span, float(values[worst]), float(allowed[worst]))


def _on_the_ground(check: Check) -> Iterator[Fault]:
    brief, lasting = check.imbalance(STEP_SIGMA_S), check.imbalance(PHRASE_SIGMA_S)
    size = blur(length(check.outside), check.motion.frame_time, PHRASE_SIGMA_S)
    scatter = np.maximum(size - lasting, 0)  # the part of the error that keeps changing direction
    for span in spans(brief > BALANCE_TRACE_M + SCATTER_SHARE * scatter):
        readings = (
            Fault("balance", span, float(brief[span].max()), STEP_BALANCE_M),
            Fault("balance", span, float(lasting[span].max()), BALANCE_M),
        )
        yield max(readings, key=lambda fault: fault.excess)
    grounded = check.judged & check.contacts.in_contact.any(1)
    slipping = blur(slip(check.ground.force) * grounded, check.motion.frame_time, STEP_SIGMA_S / 2)
    yield from _peaks(check.motion, "friction", slipping, SLIP_M_S2, trace=0)


def _of_lost_margins(check: Check) -> Iterator[Fault]:
    """Yield the spans in which edited frames have lost the balance that their source had.

    The wider tolerances are there to protect a captured record, which these frames are not.
    """
    if margins := check.margins:
        sway, imbalance = np.abs(check.sway), check.imbalance(PHRASE_SIGMA_S)
        if check.partners:  # a source is measured alone, so to bear a partner is no loss
            sway = np.minimum(sway, np.abs(check.alone.sway))
            imbalance = np.minimum(imbalance, check.alone.imbalance(PHRASE_SIGMA_S))
        runs = margins.edited & (check.contacts.travel_speed > RUNNING_M_S)
        yield from _peaks(check.motion, "balance", (sway - margins.sway) * runs, SWAY_M, SWAY_M / 2)
        lost = (imbalance - margins.imbalance) * margins.edited
        yield from _peaks(check.motion, "balance", lost, MARGIN_M, MARGIN_M / 2)


def _in_the_air(check: Check) -> Iterator[Fault]:
    unaided = check.alone.flights if check.partners else []
    for flight in check.flights:
        # A flight that is sound by itself needs no pull from a partner.
        readings = [flight, *(each for each in unaided if each.frames == flight.frames)]
        yield from min((_of_a_flight(check, each) for each in readings), key=_total_excess)


def _total_excess(faults: list[Fault]) -> float:
    return sum(max(fault.excess, 0) for fault in faults)


def _of_a_flight(check: Check, flight: Flight) -> list[Fault]:
    longest = 2 * FASTEST_TAKE_OFF_M_S / check.gravity
    seconds = (flight.frames.stop - flight.frames.start) * check.motion.frame_time
    if seconds > longest:
        return [Fault("too long in the air", flight.frames, seconds, longest)]
    sag = ARC_MISS * GRAVITY_SHARE * min(check.gravity, GRAVITY) * seconds**2
    drift = SPIN_M2_S + SPIN_SHARE * flight.momentum
    return [
        Fault("free fall", flight.frames, flight.off_parabola_m, ARC_M + sag),
        Fault("angular momentum", flight.frames, flight.momentum_drift, drift),
    ]


def _of_contact(check: Check) -> Iterator[Fault]:
    contacts, dt = check.contacts, check.motion.frame_time
    for span in spans(check.unsupported):
        yield Fault("unsupported", span, float(np.median(contacts.heights[span].min(1))), 1e-3)
    skate = blur(check.skate, dt, STEP_SIGMA_S)
    yield from _peaks(
        check.motion, "foot skate", skate, SKATE_M_S + SKATE_SHARE * contacts.travel_speed
    )
    depth = -contacts.heights[:, contacts.surface.of(*FEET)].min(1)
    yield from _peaks(check.motion, "sinking", depth, SINK_M)
    yield Fault("floor tilt", slice(0, len(check.motion)), contacts.floor.tilt, TILT)
