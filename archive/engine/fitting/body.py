"""The skeleton that points are fitted to, and where on it each point sits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.skeleton import Pose, Skeleton
from archive.engine.kinematics.vectors import Array, Indices, frozen

Offset = tuple[float, float, float]
FREE = 1700.0  # degrees; so loose that a limb in a gap is bridged, and not drawn to the T-pose


class JointAxis(NamedTuple):
    """One component of a joint's rotation vector, in degrees, for the left side."""

    axis: int
    low: float
    high: float
    usual: float
    """How far from the T-pose it usually is. That settles what the points leave open."""


class Joint(NamedTuple):
    name: str
    parent: str
    offset: Offset
    """In a T-pose that faces +Z, for a body of 1.70 m."""
    measure: str
    """Bones of one measure are scaled together, as are left and right."""
    role: str = ""
    axes: tuple[JointAxis, ...] = ()


def _ball(*ranges: tuple[float, float, float]) -> tuple[JointAxis, ...]:
    return tuple(JointAxis(axis, *own) for axis, own in enumerate(ranges))


# The ranges are wider than a clinician's, as dancers are supple and markers ride on skin.
_BACK, _NECK = _ball((-50, 60, 15), (-45, 45, 10), (-40, 40, 10)), _ball(*[(-60, 60, 15)] * 3)
_HIP = _ball((-160, 70, FREE), (-80, 90, 35), (-50, 120, FREE))
_ANKLE = _ball((-50, 85, 30), (-50, 50, 15), (-45, 45, 8))
_COLLAR = JointAxis(1, -35, 35, 7), JointAxis(2, -20, 45, 7)
_SHOULDER = _ball((-140, 110, 90), (-160, 90, FREE), (-130, 130, FREE))
_WRIST = _ball((-150, 130, 60), (-55, 55, 20), (-95, 95, 30))
_TRUNK = (
    Joint("Hips", "", (0, 0, 0), "pelvis", "pelvis"),
    Joint("Spine", "Hips", (0, 0.07, -0.01), "back", "spine", _BACK),
    Joint("Spine1", "Spine", (0, 0.17, 0), "back", "chest", _BACK),
    Joint("Neck", "Spine1", (0, 0.22, 0), "back", "neck", _NECK),
    Joint("Head", "Neck", (0, 0.10, 0.01), "neck", "head", _NECK),
    Joint("Head.end", "Head", (0, 0.18, 0), "head", "head-top"),
)
_ARM = (
    Joint("Shoulder", "Spine1", (0.03, 0.19, 0.01), "back", "", _COLLAR),
    Joint("Arm", "Shoulder", (0.14, 0, 0), "collar", "shoulder", _SHOULDER),
    Joint("ForeArm", "Arm", (0.28, 0, 0), "upper arm", "elbow", (JointAxis(1, -160, 5, FREE),)),
    Joint("Hand", "ForeArm", (0.25, 0, 0), "forearm", "hand", _WRIST),
    Joint("Hand.end", "Hand", (0.17, 0, 0), "hand", "fingertip"),
)
_LEG = (
    Joint("UpLeg", "Hips", (0.088, -0.06, 0), "pelvis", "hip", _HIP),
    Joint("Leg", "UpLeg", (0, -0.42, 0), "thigh", "knee", (JointAxis(0, -5, 165, FREE),)),
    Joint("Foot", "Leg", (0, -0.41, 0), "shank", "foot", _ANKLE),
    Joint("ToeBase", "Foot", (0, -0.05, 0.135), "foot", "toe", (JointAxis(0, -70, 30, 15),)),
    Joint("ToeBase.end", "ToeBase", (0, 0, 0.06), "foot", "toe-tip"),
)


def _sided(limb: Sequence[Joint], side: str) -> list[Joint]:
    def axis(own: JointAxis) -> JointAxis:
        is_mirrored = side == "Right" and own.axis > 0
        return own._replace(low=-own.high, high=-own.low) if is_mirrored else own

    return [
        Joint(
            side + name,
            parent if number == 0 else side + parent,
            (x if side == "Left" else -x, y, z),
            measure,
            role and f"{side.lower()}-{role}",
            tuple(map(axis, axes)),
        )
        for number, (name, parent, (x, y, z), measure, role, axes) in enumerate(limb)
    ]


JOINTS = (
    *_TRUNK,
    *(j for limb in (_ARM, _LEG) for s in ("Left", "Right") for j in _sided(limb, s)),
)
NAMES = tuple(joint.name for joint in JOINTS)
MEASURES = tuple(dict.fromkeys(joint.measure for joint in JOINTS))
MEASURE_OF = np.array([MEASURES.index(joint.measure) for joint in JOINTS])
TEMPLATE = Skeleton(
    NAMES,
    tuple(NAMES.index(joint.parent) if joint.parent else -1 for joint in JOINTS),
    np.array([joint.offset for joint in JOINTS], float),
    frozenset(number for number, name in enumerate(NAMES) if name.endswith(".end")),
    {joint.role: number for number, joint in enumerate(JOINTS) if joint.role},
)
_AXES = [(number, *axis) for number, joint in enumerate(JOINTS) for axis in joint.axes]
DOF_JOINT, DOF_AXIS = (np.array([row[column] for row in _AXES]) for column in (0, 1))
LOW, HIGH, USUAL = (frozen(np.radians([row[column] for row in _AXES])) for column in (2, 3, 4))


class BodySite(NamedTuple):
    """Where a marker or a landmark sits on a body of 1.70 m."""

    at: str
    """The joint from whose centre it is measured."""
    offset: Offset = (0, 0, 0)
    """In the T-pose, palms down."""
    slack_m: float = 0.015
    """How far from there it may really be. It is measured from the take."""
    on_parent: bool = False
    """It turns with the bone that ends at that joint, as a knee's marker does with the thigh."""

    def mirrored(self) -> "BodySite":
        """Return the right side's twin of a site on the left."""
        x, y, z = self.offset
        return self._replace(at=self.at.replace("Left", "Right"), offset=(-x, y, z))


class Poses(NamedTuple):
    place: Array
    """(frames, 3): of the pelvis."""
    turn: Array
    """(frames, 4): of the pelvis."""
    angles: Array
    """(frames, dofs): of all other joints."""

    def cut(self, frames: slice | Indices) -> "Poses":
        return Poses(*(array[frames] for array in self))

    @property
    def vectors(self) -> Array:
        """(frames, joints, 3): local rotation vectors. The pelvis's is zero."""
        vectors = np.zeros((len(self.angles), len(JOINTS), 3))
        vectors[:, DOF_JOINT, DOF_AXIS] = self.angles
        return vectors

    @property
    def rotations(self) -> Array:
        rotations = quat.from_vector(self.vectors)
        rotations[:, 0] = self.turn
        return rotations


@dataclass(frozen=True, eq=False)
class Physique:
    """One dancer's bones, with the sites on them."""

    sites: tuple[BodySite, ...]
    scales: Array
    """(measures,): of the template's bones."""
    offsets: Array
    """(sites, 3)"""

    @classmethod
    def usual(cls, sites: Sequence[BodySite], scale: float = 1.0) -> "Physique":
        offsets = np.array([site.offset for site in sites], float)
        return cls(tuple(sites), np.full(len(MEASURES), scale), scale * offsets)

    @cached_property
    def skeleton(self) -> Skeleton:
        offsets = TEMPLATE.offsets * self.scales[MEASURE_OF, None]
        return Skeleton(NAMES, TEMPLATE.parents, offsets, TEMPLATE.end_sites, TEMPLATE.roles)

    @cached_property
    def anchors(self) -> list[int]:
        return [NAMES.index(site.at) for site in self.sites]

    @cached_property
    def carriers(self) -> list[int]:
        """The joint with which each site turns."""
        pairs = zip(self.sites, self.anchors, strict=True)
        return [TEMPLATE.parents[joint] if site.on_parent else joint for site, joint in pairs]

    def world(self, poses: Poses) -> Pose:
        return self.skeleton.pose(poses.rotations, {0: poses.place})

    def site_positions(self, world: Pose) -> Array:
        """Return where the sites are in the world, (frames, sites, 3)."""
        turned = quat.rotate(world.rotations[:, self.carriers], self.offsets)
        return world.positions[:, self.anchors] + turned
