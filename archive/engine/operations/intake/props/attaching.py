"""Puts a captured prop into its dancer's motion, with what bears it in each frame."""

from dataclasses import replace

import numpy as np

from archive.engine.fitting.markers.axes import with_y_up
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, with_prop
from archive.engine.kinematics.signals import blur, ease, interpolate, spans
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import TINY, Array, length, unit
from archive.engine.operations.base import Result
from archive.engine.operations.intake.props.settling import CapturedProp
from archive.engine.operations.reporting.reports import centimetres
from archive.engine.readers.take import RigidTrack
from archive.errors import ArchiveError
from archive.messages import Message

LONG_GAP_S = 0.3  # a ball changes its way within this, so a longer gap is not bridged
HAND_M, BODY_M, FLOOR_M = 0.12, 0.06, 0.04  # from the surface; it is let go at twice that
SETTLE_S = 0.02
BEARERS = {"trunk": "chest", "head": "head", "thigh": "hip", "shank": "knee"}
"""The role that carries each capsule."""


def with_captured_prop(
    made: Result, track: RigidTrack, prop: CapturedProp, unit_m: float, up: str
) -> Result:
    """Add a prop to an import's result. The track has all the file's frames, in its own axes."""
    motion, frames = made.motion, slice(int(made.time_map[0].source_first), None)
    motion.skeleton.need_body()
    rotations = track.rotations[frames].copy()
    rotations[:, :3] = with_y_up(rotations[:, :3], up)
    seen = with_y_up(track.centres[frames] * unit_m, up)
    centres, rotations = _bridged(seen, rotations, motion.frames_in(LONG_GAP_S))
    ball = Prop(prop.name.replace("/", "-") or "lantern", prop.mass_kg, prop.size_m / 2)
    holders = bearers_of(motion, centres, ball.radius_m)
    absent = np.isnan(centres[:, 0])
    report = {
        "prop": ball.name,
        "prop_size_cm": centimetres(prop.size_m),
        "prop_held_percent": round(100 * float(np.mean(sum(holders.values()))), 1),
    }
    warnings = [*made.warnings]
    if gaps := spans(absent):
        longest = max(gaps, key=lambda gap: gap.stop - gap.start)
        from_s, to_s = longest.start * motion.frame_time, (longest.stop - 1) * motion.frame_time
        warning = Message(
            "prop-unseen",
            "The prop is not seen for a while, and is absent there. The longest gap is from "
            "{from_s:.2f}s to {to_s:.2f}s.",
            from_s=from_s,
            to_s=to_s,
        )
        warnings.append(warning.during(from_s, to_s))
    motion = with_prop(motion, PropTrack(ball, centres, rotations, holders))
    return replace(made, motion=motion, report={**made.report, **report}, warnings=warnings)


def _bridged(centres: Array, rotations: Array, longest: int) -> tuple[Array, Array]:
    """Fill the short gaps between frames in which a prop is seen."""
    known = np.flatnonzero(~np.isnan(centres[:, 0]))
    if not len(known):
        raise ArchiveError("prop-never-seen", "The prop is seen in no frame of the take.")
    among_known = np.interp(np.arange(len(centres)), known, np.arange(len(known)))
    filled = interpolate(centres[known], among_known)
    for gap in spans(np.isnan(centres[:, 0])):
        if gap.stop - gap.start > longest or gap.start == 0 or gap.stop == len(centres):
            filled[gap] = np.nan
    return filled, unit(interpolate(quat.continuous(rotations[known]), among_known))


def bearers_of(motion: Motion, centres: Array, radius: float) -> dict[str, Array]:
    """Return each role's share of a ball's weight: the hands', or else what it rests against."""

    def touching(gaps: Array, within_m: float) -> Array:
        near = ease(2 - np.nan_to_num(gaps, nan=np.inf) / within_m)
        return blur(near, motion.frame_time, SETTLE_S) * ~np.isnan(centres[:, 0])

    floor = find_contacts(motion).floor.under(centres)
    left = 1 - touching(centres[:, 1] - radius - floor, FLOOR_M)
    hands = {
        f"{side}-hand": touching(length(motion.position(f"{side}-hand") - centres) - radius, HAND_M)
        for side in SIDES
    }
    capsules, body = capsules_of(motion.skeleton), {}
    balls, radii = capsules.spheres(motion.world)
    solid = [name for name in capsules.names if "forearm" not in name]
    gaps = (length(balls - centres[:, None]) - radii - radius).reshape(len(motion), len(solid), -1)
    for name, gap in zip(solid, gaps.min(2).T, strict=True):
        *side, part = name.split()
        role = "-".join([*side, BEARERS[part]])
        body[role if role in motion.skeleton.roles else "pelvis"] = touching(gap, BODY_M)
    shares: dict[str, Array] = {}
    for nearness in (hands, body):
        whole, most = sum(nearness.values()), np.max([*nearness.values()], 0)
        shares |= {role: left * most * own / (whole + TINY) for role, own in nearness.items()}
        left = left * (1 - most)
    return shares
