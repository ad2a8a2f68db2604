"""What a physics check found, in the units that people use, with what would help."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from archive.engine.kinematics.vectors import FLAT, Array, length
from archive.engine.operations.reporting.reports import centimetres
from archive.engine.physics.check import Check
from archive.engine.physics.dynamics import FRICTION
from archive.engine.physics.faults import Fault
from archive.engine.physics.partners.company import Company
from archive.engine.physics.strength import peaks
from archive.messages import Message, Term

UNITS = {  # the rest are in centimetres
    "angular momentum": (1, "m²/s"),
    "friction": (1, "m/s²"),
    "joint range": (180 / math.pi, "°"),
    "floor tilt": (180 / math.pi, "°"),
    "too long in the air": (1, "s"),
    "foot skate": (100, "cm/s"),
    "prop floats": (1, "m/s²"),
    "prop slips": (100, "cm/s"),
}
MISLABELLED = 0.18  # sound captures' gravity is off by up to 15%


def figures(check: Check) -> dict[str, Any]:
    """Sum up a motion's physics in figures. A figure is None where no frame calls for it."""

    def mean(values: Array | list[float], scale: float, digits: int) -> float | None:
        return round(float(np.mean(values)) * scale, digits) if len(values) else None

    flights = check.flights
    return {
        "zmp_outside_cm": mean(length(check.outside)[check.loaded], 100, 2),
        "off_parabola_cm": mean([flight.off_parabola_m for flight in flights], 100, 2),
        "momentum_drift_m2_s": mean([flight.momentum_drift for flight in flights], 1, 3),
        "pitch_and_roll_m2_s": mean(length(check.momentum * FLAT)[check.loaded], 1, 4),
        "foot_skate_cm_s": mean(check.skate[check.loaded], 100, 1),
        "sink_cm": centimetres(max(0, -check.contacts.heights.min())),
    }


def figures_together(company: Company) -> dict[str, Any]:
    """Sum up how long any dancers are joined, and the balance of each group as one body."""
    motion = company.checks[0].motion
    is_joined = np.zeros(len(motion), bool)
    for group in company.groups:
        is_joined[group.frames] = True
    outside = np.concatenate([[], *(group.outside for group in company.groups)])
    deepest = max((depths.max() for depths in company.overlaps.values()), default=0.0)
    return {
        "joined_s": round(float(is_joined[1:].sum()) * motion.frame_time, 2),
        "group_zmp_outside_cm": round(100 * float(outside.mean()), 2) if len(outside) else None,
        "deepest_overlap_cm": centimetres(deepest),
    }


def joined(company: Company, names: Sequence[str], dancers: Sequence[int]) -> list[dict[str, Any]]:
    """List the touches of some dancers, each with the most force that it has to pass on."""
    dt = company.checks[0].motion.frame_time
    return [
        {
            "dancers": [names[dancer] for dancer in touch.dancers],
            "parts": [part.name.replace(" ", "-") for part in touch.parts],
            "from_s": round(touch.frames.start * dt, 2),
            "to_s": round((touch.frames.stop - 1) * dt, 2),
            "force_n": round(float(length(wrenches[:, :3]).max())),
        }
        for touch, wrenches in company.forces.items()
        if set(touch.dancers) & set(dancers)
    ]


def torques(check: Check) -> tuple[list[dict[str, Any]], list[Message]]:
    """Return each joint's peak torque, and a warning for each beyond a very strong person."""
    found = peaks(check)
    rows: list[dict[str, Any]] = [
        {
            "joint": peak.role,
            "peak_n_m": round(peak.torque, 1),
            "at_s": round(peak.frame * check.motion.frame_time, 2),
            "strength_n_m": round(peak.limit, 1),
        }
        for peak in found
    ]
    beyond = [row for row, peak in zip(rows, found, strict=True) if peak.is_beyond_strength]
    return rows, [_beyond_strength(row) for row in beyond]


def _beyond_strength(row: dict[str, Any]) -> Message:
    return Message(
        "beyond-strength",
        "The {joint} needs {peak_n_m:.0f} N·m at {at_s:g}s, which is beyond a person's strength: "
        "an athlete of this mass has {strength_n_m:.0f}.",
        joint=Term(row["joint"]),
        peak_n_m=row["peak_n_m"],
        at_s=row["at_s"],
        strength_n_m=row["strength_n_m"],
    ).during(row["at_s"])


def fault_report(fault: Fault, check: Check, tried: bool = False) -> dict[str, Any]:
    """Describe a fault and its cure. `tried` says that a correction has failed to remove it."""
    scale, unit = UNITS.get(fault.kind, (100, "cm"))
    start, stop = (
        round(f * check.motion.frame_time, 2) for f in (fault.frames.start, fault.frames.stop - 1)
    )
    return {
        "kind": fault.kind,
        "from_s": start,
        "to_s": stop,
        "size": float(f"{fault.size * scale:.3g}"),
        "tolerance": float(f"{fault.tolerance * scale:.3g}"),
        "unit": unit,
        "cure": _cure(fault, check, tried),
    }


def _cure(fault: Fault, check: Check, tried: bool) -> dict[str, Any]:
    """Return the operation that would help, with what it should be asked for."""
    dt = check.motion.frame_time
    first = fault.frames.start
    last = fault.frames.stop - 1

    def retimed(factor: float) -> dict[str, Any]:
        keys = [f"{first}f={first}f"] if first else []
        keys.append(f"{last}f={(first + (last - first) * factor) * dt:.2f}s")
        return {"operation": "retime", "key": keys, "correct": True}

    if fault.kind in ("foot skate", "sinking"):
        return {"operation": "plant"}
    if fault.kind.startswith("prop ") and tried:
        if not check.motion.props:  # it is a partner's
            return {"operation": "pose"}
        return {"operation": "prop", "grip": True}
    if fault.kind == "floor tilt":
        return {"operation": "level"}
    if fault.kind == "unsupported":
        return {"operation": "trim", "unless": "it-stands-on-something"}
    if fault.kind == "too long in the air" or (fault.kind == "free fall" and tried):
        # As long as a thrown body would take over the same arc.
        heights = check.centre[fault.frames, 1]
        seconds = sum(
            np.sqrt(2 * (heights.max() - end) / check.gravity) for end in heights[[0, -1]]
        )
        return retimed(max(float(seconds), 0.2) / ((last - first) * dt))
    if not tried:
        return {"operation": "correct"}
    if fault.kind in ("joint range", "collision", "inside a partner", "spike"):
        return {"operation": "pose"}
    sideways = length(check.ground.force[fault.frames] * FLAT).mean() / check.gravity
    if fault.kind == "angular momentum" or sideways < 0.1:
        return {"operation": "pose", "unless": "a-contact-was-missed"}
    return retimed(max(1.25, math.sqrt(sideways / (FRICTION / 2))))


def label_warnings(check: Check) -> list[Message]:
    """Warn of a wrong frame rate or unit, if the jumps do not fall as gravity has it."""
    if not check.flights:
        return []
    # A long arc tells gravity far better than a short one.
    weights = [(flight.frames.stop - flight.frames.start) ** 5 for flight in check.flights]
    measured = float(
        np.average([f.gravity for f in check.flights], weights=np.array(weights, float))
    )
    if measured <= 0 or abs(measured / check.gravity - 1) <= MISLABELLED:
        return []
    ratio, fps = check.gravity / measured, 1 / check.motion.frame_time
    return [
        Message(
            "gravity-is-off",
            "The jumps fall at {measured:.1f} m/s², not {gravity:.1f}. If this is a capture, "
            "its frame rate may be about {likely_fps:.0f} and not {fps:.0f}, or its unit "
            "{ratio:.2g} times what it was imported with.",
            measured=measured,
            gravity=check.gravity,
            likely_fps=fps * math.sqrt(ratio),
            fps=fps,
            ratio=ratio,
        )
    ]
