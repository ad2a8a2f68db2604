"""A body as 16 rigid segments, and where those sit on a skeleton."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.surface import body_surface, head_centre
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES, Skeleton
from archive.engine.kinematics.vectors import (
    FORWARD,
    LEFT,
    UP,
    Array,
    Indices,
    length,
    lerp,
    summed_cross,
)
from archive.engine.physics.props.loads import Load, loads_on
from archive.errors import ArchiveError
from archive.messages import listed

TRUNK = ("head", "upper-trunk", "mid-trunk", "lower-trunk")
PAIRED = ("upper-arm", "forearm", "hand", "thigh", "shank", "foot")
SEGMENTS = (*TRUNK, *(f"{side}-{name}" for side in SIDES for name in PAIRED))

# Landmarks that no skeleton has, from de Leva's (1996) male lengths. First as shares of the way
# from hips to shoulders, then as shares of the body's height.
NAVEL, XIPHOID, C7 = 0.283, 0.701, 1.170
LENGTHS = dict(
    zip(
        TRUNK + PAIRED,
        (0.14, 0.139, 0.124, 0.084, 0.162, 0.154, 0.108, 0.243, 0.253, 0.148),
        strict=True,
    )
)
ANKLE_ALONG_FOOT = 0.22


@dataclass(frozen=True)
class Segment:
    mass_kg: float
    centre: float
    """A share of the length, from the top of the head or trunk, a limb's root, or the heel."""
    radii: tuple[float, float, float]
    """Of gyration, as shares of the length: about the sagittal, transverse and long axes."""


@dataclass(frozen=True)
class MassModel:
    segments: Mapping[str, Segment]

    def __post_init__(self) -> None:
        if missing := [name for name in SEGMENTS if name not in self.segments]:
            raise ArchiveError(
                "segments-missing",
                "The mass model lacks these segments: {missing}.",
                missing=listed(missing),
            )
        for name, segment in self.segments.items():
            shares = (segment.centre, *segment.radii)
            if not (0 < segment.mass_kg < 1000 and all(0 <= share <= 1 for share in shares)):
                raise ArchiveError(
                    "bad-segment",
                    "The segment {name} needs a mass above zero, and a centre and radii between 0 "
                    "and 100% of its length.",
                    name=name,
                )

    @property
    def masses(self) -> Array:
        return np.array([self.segments[name].mass_kg for name in SEGMENTS])

    @property
    def mass_kg(self) -> float:
        return float(self.masses.sum())

    def scaled_to(self, mass_kg: float) -> "MassModel":
        factor = mass_kg / self.mass_kg
        return MassModel(
            {n: replace(s, mass_kg=s.mass_kg * factor) for n, s in self.segments.items()}
        )


@dataclass(frozen=True)
class Links:
    """Rigid links in motion: the segments, and what they carry. All that physics needs."""

    shares: Array
    """(frames, masses): each mass as a share of the dancer's."""
    centres: Array
    """(frames, masses, 3)."""
    spokes: Array
    """(frames, masses, 3, 3): three principal axes, each as long as the spread of mass along it.

    A mass then turns exactly as three points would, so one formula serves travel and turning.
    """

    @cached_property
    def centre(self) -> Array:
        """The centre of mass, (frames, 3)."""
        weights = self.shares / self.shares.sum(1, keepdims=True)
        return np.asarray(weights[:, None] @ self.centres)[:, 0]

    @cached_property
    def swept(self) -> Array:
        """The angular momentum about the centre of mass times the time step, (frames - 1, 3)."""
        arms = self.centres - self.centre[:, None]
        shares = self.shares[:-1, :, None]
        spokes = shares[..., None] * self.spokes[:-1]
        flat = (len(shares), 3 * shares.shape[1], 3)
        turning = summed_cross(spokes.reshape(flat), self.spokes[1:].reshape(flat))
        return summed_cross(shares * arms[:-1], arms[1:]) + turning

    def __getitem__(self, which: Any) -> "Links":
        return Links(self.shares[:, which], self.centres[:, which], self.spokes[:, which])


@dataclass(frozen=True)
class LinkedBody:
    """A mass model fitted to one skeleton. Each segment is fixed in the frame of one joint."""

    mass_kg: float
    segment_joints: Indices
    shares: Array
    centres: Array
    spokes: Array

    def links(self, motion: Motion, loads: Sequence[Load] | None = None) -> Links:
        """Return the links in motion: the segments, and then each prop once for each carrier.

        The solver gives the `loads` of the motion that it displaces.
        """
        at, turns = (part[:, self.segment_joints] for part in motion.world)
        # For each joint, one product over all frames: its rows are the centre and three spokes.
        own = np.concatenate([self.centres[:, None], self.spokes], 1)
        matrices = quat.to_matrix(turns.swapaxes(0, 1)).reshape(len(own), -1, 3)
        turned = (matrices @ own.swapaxes(1, 2)).reshape(len(own), -1, 3, 4).transpose(1, 0, 3, 2)
        shares: list[Array] = [np.broadcast_to(self.shares, at.shape[:2])]
        centres: list[Array] = [at + turned[:, :, 0]]
        spokes: list[Array] = [turned[:, :, 1:]]
        for load in loads_on(motion) if loads is None else loads:
            shares.append(load.shares[:, None] * load.prop.mass_kg / self.mass_kg)
            centres.append(load.centres(motion)[:, None])
            spokes.append(load.spokes(motion)[:, None])
        return Links(
            *(np.ascontiguousarray(np.concatenate(parts, 1)) for parts in (shares, centres, spokes))
        )

    def joints(self, loads: Sequence[Load]) -> Indices:
        """Return the joint that each link is fixed to."""
        return np.array([*self.segment_joints, *(load.joint for load in loads)])


def dimensions(model: MassModel, height_m: float) -> dict[str, dict[str, Any]]:
    """Return each segment's length and inertias, for this height and de Leva's proportions."""
    sizes = {}
    for name, segment in model.segments.items():
        metres = LENGTHS[name.removeprefix("left-").removeprefix("right-")] * height_m
        inertias = [segment.mass_kg * (radius * metres) ** 2 for radius in segment.radii]
        sizes[name] = {"length_m": metres, "inertia_kg_m2": inertias}
    return sizes


def fit_body(skeleton: Skeleton, model: MassModel) -> LinkedBody:
    joints, centres, spokes = [], [], []
    layout = _layout(skeleton)
    for name in SEGMENTS:
        segment, (joint, start, end, transverse) = model.segments[name], layout[name]
        centre = lerp(start, end, segment.centre)
        if joint is None:
            joint = _back_joint_under(skeleton, centre)
        about_sagittal, about_transverse, about_long = (
            np.square(segment.radii) * length(end - start) ** 2
        )
        inertia = np.array([about_transverse, about_long, about_sagittal])
        spread = np.sqrt(np.maximum(inertia.sum() / 2 - inertia, 0))
        into_joint = quat.inverse(skeleton.t_pose[joint])
        axes = quat.rotate(
            quat.multiply(into_joint, quat.from_axes(transverse, end - start)), np.eye(3)
        )
        joints.append(joint)
        centres.append(quat.rotate(into_joint, centre - skeleton.standing[joint]))
        spokes.append(axes * spread[:, None])
    shares = model.masses / model.mass_kg
    return LinkedBody(model.mass_kg, np.array(joints), shares, np.array(centres), np.array(spokes))


def _layout(skeleton: Skeleton) -> dict[str, tuple[int | None, Array, Array, Array]]:
    """Return each segment's joint, its two ends in the T-pose, and its transverse axis."""
    at, height = skeleton.standing, skeleton.height
    hips, shoulders = skeleton.midpoint("hip"), skeleton.midpoint("shoulder")
    navel, xiphoid, neck = (lerp(hips, shoulders, share) for share in (NAVEL, XIPHOID, C7))
    head, middle = head_centre(skeleton)
    half = UP * LENGTHS["head"] * height / 2
    layout: dict[str, tuple[int | None, Array, Array, Array]] = {
        "head": (head, middle + half, middle - half, LEFT),
        "upper-trunk": (None, neck, xiphoid, LEFT),
        "mid-trunk": (None, xiphoid, navel, LEFT),
        "lower-trunk": (skeleton["pelvis"], navel, hips, LEFT),
    }
    surface = body_surface(skeleton)
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        for name, first, second, transverse in (
            ("upper-arm", "shoulder", "elbow", UP),
            ("forearm", "elbow", "hand", UP),
            ("thigh", "hip", "knee", LEFT),
            ("shank", "knee", "foot", LEFT),
        ):
            a, b = skeleton[f"{side}-{first}"], skeleton[f"{side}-{second}"]
            layout[f"{side}-{name}"] = (a, at[a], at[b], transverse)
        wrist, ankle = skeleton[f"{side}-hand"], skeleton[f"{side}-foot"]
        fingertip = at[wrist] + outward * LENGTHS["hand"] * height
        layout[f"{side}-hand"] = (wrist, at[wrist], fingertip, FORWARD)
        foot = FORWARD * LENGTHS["foot"] * height
        ankle_height = surface.radii[surface.of(f"{side}-foot")][0]
        heel = at[ankle] - UP * ankle_height / 2 - foot * ANKLE_ALONG_FOOT
        layout[f"{side}-foot"] = (ankle, heel, heel + foot, LEFT)
    return layout


def _back_joint_under(skeleton: Skeleton, point: Array) -> int:
    """Return the highest joint of the back that is still below a point of the T-pose."""
    pelvis = skeleton["pelvis"]
    back = [j for j in skeleton.chain(skeleton.roles.get("chest", pelvis)) if j > pelvis]
    return max([pelvis, *(j for j in back if skeleton.standing[j, 1] <= point[1])])
