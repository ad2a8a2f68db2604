"""The solver's terms. docs/architecture.md says how to add one."""

from functools import cache
from pkgutil import resolve_name

from archive.engine.physics.terms.base import BodyTerm

TERMS = (
    "fidelity:StayClose",
    "fidelity:StaySmooth",
    "fidelity:SteadyEnds",
    "path:KeepPath",
    "contact:KeepFootprints",
    "contact:KeepSteps",
    "contact:AboveFloor",
    "contact:FlatSoles",
    "contact:NoSlip",
    "effort:LittleEffort",
    "ranges:HingeRange",
    "ranges:BallRange",
    "calm:Calm",
    "calm:PitchRollBound",
    "flight:FreeFall",
    "flight:ConstantMomentum",
    "balance:Balance",
    "balance:ZmpDamping",
    "friction:Friction",
    "collision:NoCollision",
    "collision:HandsTogether",
    "props:KeepGrip",
    "props:PropOutside",
    "anchors:KeepAnchors",
    "torque:LeastTorque",
)


@cache
def term_types() -> tuple[type[BodyTerm], ...]:
    return tuple(resolve_name(f"{__name__}.{name}") for name in TERMS)


def correctable() -> set[str]:
    """Return the kinds of fault that some term corrects, of one body or between two."""
    return {"inside a partner", *(kind for term in term_types() for kind in term.corrects)}
