"""Warnings of a prop that does what no ball can, or that a hand has lost."""

from archive.engine.edits.props.keeping import KeptProps
from archive.engine.kinematics.motion import Prop
from archive.engine.physics.faults import PROP_M, Fault
from archive.messages import Message, Term


def of_a_prop(prop: Prop, fault: Fault, frame_time: float) -> Message:
    from_s, to_s = (round(f * frame_time, 2) for f in (fault.frames.start, fault.frames.stop - 1))
    name, size_cm = prop.name, 100 * fault.size
    if fault.kind == "prop floats":
        message = Message(
            "prop-floats",
            "The {name} floats from {from_s:g}s to {to_s:g}s: nothing bears it, and it does not "
            "fall.",
            name=name,
            from_s=from_s,
            to_s=to_s,
        )
    elif fault.kind == "prop slips":
        message = Message(
            "prop-slips",
            "The {name} slides on the floor, or speeds up with no one touching it, from "
            "{from_s:g}s to {to_s:g}s.",
            name=name,
            from_s=from_s,
            to_s=to_s,
        )
    elif fault.kind == "prop jumps":
        message = Message(
            "prop-jumps",
            "The {name} jumps by {size_cm:.0f} cm at {at_s:g}s.",
            name=name,
            size_cm=size_cm,
            at_s=from_s,
        )
    elif fault.kind == "prop in the floor":
        message = Message(
            "prop-in-floor",
            "The {name} is up to {size_cm:.0f} cm inside the floor, from {at_s:g}s.",
            name=name,
            size_cm=size_cm,
            at_s=from_s,
        )
    else:
        message = Message(
            "prop-inside-body",
            "The {name} is up to {size_cm:.0f} cm inside the dancer, from {at_s:g}s.",
            name=name,
            size_cm=size_cm,
            at_s=from_s,
        )
    return message.during(from_s, to_s)


def of_faults(faults: list[tuple[Prop, Fault]], frame_time: float) -> list[Message]:
    """Warn of each prop's worst fault of each kind."""
    worst = {(p, f.kind): (p, f) for p, f in sorted(faults, key=lambda each: each[1].excess)}
    in_order = sorted(worst.values(), key=lambda each: each[1].frames.start)
    return [of_a_prop(prop, fault, frame_time) for prop, fault in in_order]


def after_an_edit(kept: KeptProps) -> list[Message]:
    dt = kept.motion.frame_time
    warnings = of_faults(kept.faults, dt)
    for (prop, hand), misses in kept.misses.items():
        if misses.max() > PROP_M:
            at_s = int(misses.argmax()) * dt
            warning = Message(
                "hand-off-prop",
                "The {hand} is now up to {gap_cm:.0f} cm off the {name}, at {at_s:.2f}s.",
                hand=Term(hand),
                name=prop.name,
                gap_cm=100 * float(misses.max()),
                at_s=at_s,
            )
            warnings.append(warning.during(at_s))
    return warnings
