"""What `correct` stores of a dancer's partners, so that it replays without their motions."""

from collections.abc import Iterator

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import interpolate, spans, widen
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.operations.options.values import Frames
from archive.engine.physics.check import Check, Partners
from archive.engine.physics.partners.cast import Member
from archive.engine.physics.partners.limits import only_pushes
from archive.engine.physics.partners.ties import RESTING, point_of, weights_during
from archive.engine.physics.partners.touches import held, stride_of
from archive.engine.physics.problem import Anchor

STEPS = 100  # stored for each m/s² of force, and each m²/s² of moment, per kilogram


class Touched(Frames):
    """A point of the body that is in touch with a partner."""

    joint: str
    offset_mm: tuple[int, int, int]
    is_held: bool
    """Whether a hand or a forearm of either holds on there. Otherwise the two only rest."""


class Support(Frames):
    """The force and moment from partners, at even steps from the first frame to the last."""

    wrenches: tuple[tuple[int, int, int, int, int, int], ...]


def stored_touches(member: Member) -> tuple[Touched, ...]:
    motion, found = member.cast.motions[member.dancer], []
    for touch in member.company.touches:
        for part in (part for part in touch.parts if part.dancer == member.dancer):
            point = point_of(touch, part, motion)
            found.append(
                Touched(
                    first=touch.frames.start,
                    last=touch.frames.stop - 1,
                    joint=motion.skeleton.names[point.joint],
                    offset_mm=np.rint(1000 * np.array(point.offset)).astype(int).tolist(),
                    is_held=not only_pushes(touch),
                )
            )
    return tuple(found)


def stored_support(member: Member) -> tuple[Support, ...]:
    given, stride = member.check.from_partners, stride_of(member.check.motion)
    wrenches = np.rint(STEPS * np.hstack([given.force, given.moment])[::stride]).astype(int)
    return tuple(
        Support(
            first=span.start * stride,
            last=(span.stop - 1) * stride,
            wrenches=wrenches[span].tolist(),
        )
        for span in spans(widen(np.any(wrenches, axis=1), 1))
    )


def supported(check: Check, stored: tuple[Support, ...]) -> Check:
    """Return a dancer's check with the support that was stored."""
    if not stored:
        return check
    count = len(check.motion)
    wrenches = np.zeros((count, 1, 6))
    for each in stored:
        at = np.linspace(0, len(each.wrenches) - 1, each.last - each.first + 1)
        wrenches[each.slice, 0] = interpolate(np.array(each.wrenches) / STEPS, at)
    partners = Partners(
        joints=np.array([check.motion.skeleton["pelvis"]]),
        forces=wrenches[..., :3],
        moments=wrenches[..., 3:],
        joined=np.asarray(wrenches.any((1, 2))),
        carried=np.zeros(count, bool),
        overlap=np.zeros(count),
    )
    return check.among(partners)


def anchors_of(motion: Motion, stored: tuple[Touched, ...]) -> Iterator[Anchor]:
    """Yield the points that must stay: each wrist in a staged hold, and all that is touched."""
    wrists = {motion.skeleton[f"{side}-hand"]: held(motion, side) for side in SIDES}
    for wrist, weights in wrists.items():
        if weights.any():
            yield Anchor(wrist, (0, 0, 0), np.clip(weights, 0, 1) ** 2)
    for each in stored:
        joint = motion.skeleton.names.index(each.joint)
        weights = weights_during(each.slice, motion) * (1 if each.is_held else RESTING)
        if joint in wrists:  # one point of a hand is enough
            weights = weights * (1 - np.clip(wrists[joint], 0, 1))
        x, y, z = (millimetres / 1000 for millimetres in each.offset_mm)
        yield Anchor(joint, (x, y, z), weights)
