"""`correct`: the whole-clip physics solver."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field

from archive.engine.edits.pose import turned_frames
from archive.engine.edits.prop_mending import with_props_mended
from archive.engine.kinematics.ground.contacts import (
    GRAVITY,
    GRAVITY_TRACK,
    find_contacts,
    gravity_of,
)
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import prop_positions
from archive.engine.kinematics.signals import interpolate, spans
from archive.engine.kinematics.timeline import marked
from archive.engine.kinematics.vectors import UNDECIDED
from archive.engine.operations import partnering
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.options.overrides import (
    ContactRequest,
    Override,
    overruled,
    resolve_overrides,
)
from archive.engine.operations.options.values import Frames, SpanRequest, resolve_span
from archive.engine.operations.reporting import findings, reports
from archive.engine.physics.check import Check, Margins, check_of
from archive.engine.physics.correct import Correction, correct
from archive.engine.physics.faults import find_faults
from archive.engine.physics.margins import margins_of
from archive.engine.physics.partners.cast import Member
from archive.engine.physics.partners.ties import has_slipped
from archive.engine.physics.problem import CorrectionOptions
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import Message, terms

MARGIN_STEP_S = 0.1
Degrees = Annotated[float, Field(ge=0, le=180)]
Limit = Annotated[
    tuple[str, Degrees], BeforeValidator(lambda v: v.rsplit("=", 1) if isinstance(v, str) else v)
]


class CheckRequest(ContactRequest):
    gravity: Annotated[float, Field(ge=0.5, le=30)] | None = None
    """In m/s². The Earth's, or what an earlier correction set, if not given."""


class CorrectRequest(SpanRequest, CheckRequest):
    calm: Annotated[float, Field(ge=0, le=1)] = 0
    """From 0 to 1: how much to reduce pitch and roll momentum on the ground."""
    keep: list[str] = Field(default_factory=list)
    """A joint whose rotation is to stay as it is. May be given several times."""
    limit: list[Limit] = Field(default_factory=list)
    """The most that a joint may bend, as left-knee=30. May be given several times."""


Request = TypeVar("Request", bound=CheckRequest)


class Margin(Frames):
    """Edited frames, with their sources' balance at even steps from the first to the last."""

    imbalance_mm: tuple[int, ...]
    sway_mm: tuple[int, ...]


class CorrectParameters(Record):
    span: Frames
    gravity: float
    contacts: tuple[Override, ...]
    calm: float
    keep: tuple[str, ...]
    limits_deg: dict[str, float]
    margins: tuple[Margin, ...] = ()
    synthetic: bool = False
    """Then a wrong fall says nothing about a frame rate or a unit."""
    touches: tuple[partnering.Touched, ...] = ()
    support: tuple[partnering.Support, ...] = ()
    """With `touches`, for a dancer who is corrected alone while others hold on to them."""


def under(motion: Motion, gravity: float, contacts: tuple[Override, ...]) -> Motion:
    """Write gravity and contacts into a motion, so that later edits and checks know them."""
    tracks = dict(overruled(motion, contacts).tracks)
    tracks[GRAVITY_TRACK] = np.full((len(motion), 1), gravity - GRAVITY)
    return replace(motion, tracks={name: rows for name, rows in tracks.items() if rows.any()})


def resolve(inputs: Inputs, request: CorrectRequest) -> CorrectParameters:
    motion, skeleton = inputs.motion, inputs.motion.skeleton
    keep = {skeleton.find(name) for name in request.keep}
    limits = {skeleton.find(name): degrees for name, degrees in request.limit}
    for joint in limits:
        if joint in keep or joint <= skeleton["pelvis"] or joint in skeleton.end_sites:
            raise ArchiveError(
                "joint-cannot-be-limited",
                "'{name}' cannot be limited. Name a joint of a limb or of the back, and do not "
                "also `keep` it.",
                name=skeleton.names[joint],
            )
    span = resolve_span(motion, request)
    gravity, contacts = request.gravity or gravity_of(motion), resolve_overrides(motion, request)
    member = inputs.member
    if member and (request.gravity or contacts):
        member = _member_under(member, gravity, contacts)
    return CorrectParameters(
        span=span,
        gravity=gravity,
        contacts=contacts,
        calm=request.calm,
        keep=tuple(skeleton.names[joint] for joint in sorted(keep)),
        limits_deg={skeleton.names[joint]: degrees for joint, degrees in limits.items()},
        margins=stored_margins(inputs),
        synthetic=inputs.synthetic,
        touches=partnering.stored_touches(member) if member else (),
        support=partnering.stored_support(member) if member else (),
    )


def _member_under(member: Member, gravity: float, contacts: tuple[Override, ...]) -> Member:
    """Put a whole cast under a gravity, and overrule this dancer's contacts."""
    motions = tuple(
        under(motion, gravity, contacts if dancer == member.dancer else ())
        for dancer, motion in enumerate(member.cast.motions)
    )
    return Member(replace(member.cast, motions=motions), member.dancer)


def stored_margins(inputs: Inputs) -> tuple[Margin, ...]:
    if not inputs.edited_spans or inputs.mass_model is None:
        return ()
    found = margins_of(len(inputs.motion), inputs.mass_model, inputs.edited_spans)
    stored = []
    for span in spans(found.edited):
        count = 2 + int((span.stop - span.start) * inputs.motion.frame_time / MARGIN_STEP_S)
        at = np.linspace(span.start, span.stop - 1, count)
        imbalance, sway = (
            np.rint(1000 * interpolate(v, at)).astype(int).tolist() for v in found[1:]
        )
        stored.append(
            Margin(first=span.start, last=span.stop - 1, imbalance_mm=imbalance, sway_mm=sway)
        )
    return tuple(stored)


def margins_from(stored: tuple[Margin, ...], frames: int) -> Margins | None:
    margins = Margins(np.zeros(frames, bool), np.zeros(frames), np.zeros(frames))
    for each in stored:
        at = np.linspace(0, len(each.sway_mm) - 1, each.last - each.first + 1)
        margins.edited[each.slice] = True
        margins.imbalance[each.slice] = interpolate(np.array(each.imbalance_mm) / 1000, at)
        margins.sway[each.slice] = interpolate(np.array(each.sway_mm) / 1000, at)
    return margins if stored else None


def apply(inputs: Inputs, p: CorrectParameters) -> Result:
    alone = check_before(inputs, p)
    anchors = tuple(partnering.anchors_of(inputs.motion, p.touches))
    options = replace(options_of(inputs.motion, p), anchors=anchors)
    before = partnering.supported(alone, p.support)
    mended = mended_check(alone, options)
    start = before if mended is alone else partnering.supported(mended, p.support)
    return result_of(inputs, p, options, before, correct(start, options))


def mended_check(check: Check, options: CorrectionOptions, others: Sequence[Motion] = ()) -> Check:
    """Return the check of a dancer whose props are mended, as far as the options allow."""
    motion = check.motion
    if options.follows or not motion.props:
        return check
    outside = np.ones(len(motion), bool)
    outside[options.span] = False

    def is_allowed(made: Motion) -> bool:
        turned = np.abs(made.rotations - motion.rotations) > UNDECIDED
        moved = [prop_positions(made, own) - prop_positions(motion, own) for own in motion.props]
        return not (
            turned[outside].any()
            or turned[:, [*options.keep]].any()
            or (np.abs(moved)[:, outside] > UNDECIDED).any()
            or any(has_slipped(each, motion, made, slice(None)) for each in options.anchors)
        )

    mended = with_props_mended(motion, others, is_allowed)
    return (
        check if mended is motion else replace(check, motion=mended, contacts=find_contacts(mended))
    )


def check_before(inputs: Inputs, p: CorrectParameters) -> Check:
    assert inputs.mass_model is not None
    motion = under(inputs.motion, p.gravity, p.contacts)
    return check_of(motion, inputs.mass_model, margins_from(p.margins, len(motion)))


def options_of(motion: Motion, p: CorrectParameters) -> CorrectionOptions:
    index = motion.skeleton.names.index
    limits = {index(name): math.radians(degrees) for name, degrees in p.limits_deg.items()}
    return CorrectionOptions(p.span.slice, p.calm, frozenset(map(index, p.keep)), limits)


def result_of(
    inputs: Inputs,
    p: CorrectParameters,
    options: CorrectionOptions,
    before: Check,
    done: Correction,
) -> Result:
    motion, limits = before.motion, options.limits
    tried = not options.follows
    left = [findings.fault_report(fault, done.after, tried) for fault in done.faults]
    report: dict[str, Any] = {
        "before": findings.figures(before) | {"faults": len(find_faults(before, limits))},
        "after": findings.figures(done.after) | {"faults": len(left)},
        "moved": reports.moved(motion, done.after.motion),
        "not_corrected": left,
    }
    if motion.props:
        report["dancer_kg"] = round(before.body.mass_kg, 1)
    as_captured = p.gravity == gravity_of(inputs.motion) and not p.synthetic
    warnings = findings.label_warnings(before) if as_captured else []
    if left and tried:
        kinds = terms(dict.fromkeys(fault["kind"] for fault in left))
        warnings.append(
            Message(
                "not-corrected",
                "Not corrected: {kinds}. The report gives the times, and what would help.",
                kinds=kinds,
            ).during(left[0]["from_s"], max(fault["to_s"] for fault in left))
        )
    if p.calm and tried and not done.changed:
        warnings.append(
            Message(
                "not-calmed", "Calming would have made the physics worse, so nothing was changed."
            )
        )
    time_map = in_place(motion, done.changed)
    if motion.props:  # mending one may move the body too
        time_map = marked(time_map, turned_frames(motion, done.after.motion))
    return Result(done.after.motion, time_map, report, warnings)


OPERATION = Operation(
    CorrectRequest,
    CorrectParameters,
    resolve,
    apply,
    takes_mass_model=True,
    takes_edited_spans=True,
)
