"""The figures that operations and checks report, in the units that people use."""

from itertools import pairwise
from typing import Any

import numpy as np

from archive.engine.edits.gestures import lost_gestures
from archive.engine.kinematics.body.hands import hand_of
from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.footing import Footing
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Skeleton
from archive.engine.kinematics.vectors import dot, length, unit
from archive.errors import ArchiveError
from archive.messages import Message

NOTICEABLE_MISS_M, NOTICEABLE_DEPTH_M = 0.02, 0.012


def centimetres(metres: float | np.floating[Any]) -> float:
    return round(float(metres) * 100, 1)


def footing_report(footing: Footing) -> tuple[dict[str, Any], list[Message]]:
    """Report how well the feet kept their places, with a warning if one could not."""
    missed = centimetres(footing.missed_m)
    report = {"pelvis_lowered_cm": centimetres(footing.crouch_m), "foot_missed_cm": missed}
    if footing.missed_m < NOTICEABLE_MISS_M:
        return report, []
    return report, [
        Message(
            "leg-too-short",
            "A leg is too short by up to {missed_cm} cm, so that foot slides. Ask for less.",
            missed_cm=missed,
        )
    ]


def collision_warnings(made: Motion, *sources: Motion) -> list[Message]:
    """Warn of a limb that is deeper in the body than the sources have any."""
    deepest, usual = depths(made).max(1), max(depths(source).max() for source in sources)
    if deepest.max() < usual + NOTICEABLE_DEPTH_M:
        return []
    at_s = deepest.argmax() * made.frame_time
    return [
        Message(
            "limb-inside-body",
            "At {at_s:.2f} s a limb is inside the body by {depth_cm} cm, where the sources have "
            "{source_depth_cm}. Move it with 'pose' or 'drag'.",
            at_s=at_s,
            depth_cm=centimetres(deepest.max()),
            source_depth_cm=centimetres(usual),
        ).during(at_s)
    ]


def finger_warnings(motion: Motion, skeleton: Skeleton) -> list[Message]:
    """Warn of gestures that a skeleton has too few fingers to make."""
    if not (lost := lost_gestures(motion, skeleton)):
        return []
    has, had = (
        min(len(hand_of(body, side).fingers) for side in lost)
        for body in (skeleton, motion.skeleton)
    )
    if not has:
        return [
            Message(
                "fingers-lost",
                "The target skeleton has no fingers, so the hand gestures are lost. To keep them, "
                "use a skeleton with fingers.",
            )
        ]
    return [
        Message(
            "fingers-lost",
            "The target skeleton has {target_fingers} fingers on a hand where the clip has "
            "{clip_fingers}, so some of the hand gestures are lost.",
            target_fingers=has,
            clip_fingers=had,
        )
    ]


def refuse_a_slide(footing: Footing, advice: str) -> None:
    if footing.missed_m > 2 * NOTICEABLE_MISS_M:
        raise ArchiveError(
            "foot-out-of-reach",
            "A planted foot would be out of reach by {missed_cm} cm. {advice}",
            missed_cm=centimetres(footing.missed_m),
            advice=advice,
        )


def limb_error_deg(a: Motion, b: Motion) -> float:
    """Return the mean angle between two bodies' upper arms, forearms, thighs and shanks."""
    bones = [
        (f"{s}-{x}", f"{s}-{y}") for s in SIDES for limb in (LEG, ARM) for x, y in pairwise(limb)
    ]
    first, second = (
        unit(np.array([m.position(y) - m.position(x) for x, y in bones])) for m in (a, b)
    )
    return round(float(np.degrees(np.arccos(np.clip(dot(first, second), -1, 1))).mean()), 2)


def moved(before: Motion, after: Motion) -> dict[str, float]:
    apart = length(after.world.positions - before.world.positions)
    return {"mean_cm": centimetres(apart.mean()), "most_cm": centimetres(apart.max())}
