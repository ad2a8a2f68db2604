"""`drag`: move a body part at one moment, and let its trajectory follow."""

from typing import Annotated, Literal

import numpy as np

from archive.engine.edits.drag import DRAGGABLE, drag_part
from archive.engine.edits.similarity import Drag
from archive.engine.kinematics.vectors import FORWARD, LEFT, UP, length
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.options.spellings import Time, Vector
from archive.engine.operations.options.values import frame, seconds
from archive.engine.operations.reporting.reports import (
    NOTICEABLE_MISS_M,
    centimetres,
    footing_report,
    refuse_a_slide,
)
from archive.engine.records import AnyCase, Record
from archive.errors import ArchiveError
from archive.messages import Message, Phrase, Term, listed

Plane = Annotated[Literal["front", "side", "top"], AnyCase]
NORMALS = {"front": FORWARD, "side": LEFT, "top": UP}
SIGMAS_TO_ANCHOR = 3.5


class DragRequest(Record):
    joint: str
    """A hand, foot, elbow or knee, the head or the pelvis: by role or by the file's name."""
    at: Time
    """The moment to drag."""
    by: Vector
    """Metres along the stage's X, Y and Z."""
    sigma: Time | None = None
    """The width of the Gaussian falloff. Pure similarity if not given."""
    from_: Time | None = None
    """The first anchor. The clip's start, or 3.5 sigma before, if not given."""
    to: Time | None = None
    """The second anchor."""
    plane: Plane | None = None
    """Work in one view of the stage alone: front (X, Y), side (Z, Y) or top (X, Z)."""


class DragParameters(Record):
    role: str
    first: int
    key: int
    last: int
    by: Vector
    sigma_frames: float | None
    plane: Plane | None


def resolve(inputs: Inputs, request: DragRequest) -> DragParameters:
    motion, skeleton = inputs.motion, inputs.motion.skeleton
    joint = skeleton.find(request.joint)
    key = frame(motion, request.at)
    known = [role for role in DRAGGABLE if role in skeleton.roles]
    if not (roles := [role for role in known if skeleton[role] == joint]):
        raise ArchiveError(
            "joint-cannot-be-dragged",
            "'{joint}' cannot be dragged. Use {roles}, or 'pose'.",
            joint=request.joint,
            roles=listed(known),
        )
    sigma = max(seconds(motion, request.sigma) / motion.frame_time, 0.5) if request.sigma else None
    span = int(SIGMAS_TO_ANCHOR * sigma) if sigma else len(motion)
    first = frame(motion, request.from_) if request.from_ else max(key - span, 0)
    last = frame(motion, request.to) if request.to else min(key + span, len(motion) - 1)
    starts_before = first < key or key == first == 0
    ends_after = key < last or key == last == len(motion) - 1
    if not (starts_before and ends_after):
        raise ArchiveError(
            "anchors-misplaced",
            "The anchors must be on either side of `at`: `from` before, `to` after.",
        )
    if request.plane and NORMALS[request.plane] @ request.by:
        axis = "XYZ"[NORMALS[request.plane].argmax()]
        raise ArchiveError(
            "drag-off-plane",
            "The {plane} view cannot move along {axis}. Make that part 0.",
            plane=Term(request.plane),
            axis=axis,
        )
    return DragParameters(
        role=roles[0],
        first=first,
        key=key,
        last=last,
        by=request.by,
        sigma_frames=sigma,
        plane=request.plane,
    )


def apply(inputs: Inputs, p: DragParameters) -> Result:
    motion = inputs.motion
    by = np.array(p.by)
    drag = Drag(p.first, p.key, p.last, by, p.sigma_frames, NORMALS.get(p.plane or ""))
    dragged = drag_part(motion, p.role, drag)
    # An elbow or a knee moves on a sphere, so it nearly always misses by a little.
    slack = float(length(by)) / 2 if p.role.endswith(("elbow", "knee")) else 0
    if (missed := dragged.missed[p.key]) > NOTICEABLE_MISS_M + slack:
        nearest = dragged.footing.motion.position(p.role)[p.key] - motion.position(p.role)[p.key]
        raise ArchiveError(
            "drag-out-of-reach",
            "The {role} cannot get there: it stays {missed_cm} cm short. The nearest that it "
            "comes is `by`={nearest}.",
            role=Term(p.role),
            missed_cm=centimetres(missed),
            nearest=",".join(f"{value:z.2f}" for value in nearest),
        )
    refuse_a_slide(dragged.footing, Phrase("Drag it less far."))
    report, warnings = footing_report(dragged.footing)
    report |= {
        "missed_at_key_cm": centimetres(missed),
        "out_of_reach_cm": centimetres(dragged.missed.max()),
    }
    if dragged.missed.max() > NOTICEABLE_MISS_M:
        warnings.append(
            Message(
                "drag-falls-short",
                "The {role} stays up to {out_of_reach_cm} cm from its new curve.",
                role=Term(p.role),
                out_of_reach_cm=report["out_of_reach_cm"],
            )
        )
    time_map = in_place(motion, [slice(p.first, p.last + 1)])
    return Result(dragged.footing.motion, time_map, report, warnings)


OPERATION = Operation(DragRequest, DragParameters, resolve, apply, keeps_props=True, poses=True)
