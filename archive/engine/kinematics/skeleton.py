"""A tree of joints, the body roles that they play, and forward kinematics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import Array, Mask, frozen, length
from archive.errors import ArchiveError
from archive.messages import listed

SIDES = ("left", "right")
LEG, ARM = ("hip", "knee", "foot"), ("shoulder", "elbow", "hand")
"""The three joints of a limb. The foot's joint is the ankle, and the hand's is the wrist."""

REQUIRED_ROLES = ("pelvis", *(f"{side}-{part}" for side in SIDES for part in LEG + ARM))
OPTIONAL_ROLES = (
    *("spine", "chest", "neck", "head", "head-top"),
    *(f"{side}-{part}" for side in SIDES for part in ("toe", "toe-tip", "fingertip")),
)
BODY_ROLES = REQUIRED_ROLES + OPTIONAL_ROLES
FINGERS = ("thumb", "index", "middle", "ring", "little")
FINGER_ROLES = tuple(f"{side}-{name}-{k}" for side in SIDES for name in FINGERS for k in (1, 2, 3))
"""A finger's joints count from the knuckle out, and a thumb's from the wrist."""
ROLES = BODY_ROLES + FINGER_ROLES

# Thigh, shank and hip-to-shoulder together, as a share of an adult's height (de Leva, 1996).
LEGS_AND_TRUNK_SHARE = 0.79


class Pose(NamedTuple):
    """Joints in the world: positions (..., joints, 3) and rotations (..., joints, 4)."""

    positions: Array
    rotations: Array


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints in depth-first order. End Sites are joints too, which never turn."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    """The root's parent is -1."""
    offsets: Array
    """(joints, 3): where each joint rests in its parent's frame."""
    end_sites: frozenset[int] = frozenset()
    roles: Mapping[str, int] = field(default_factory=dict)
    t_pose: Array = field(default_factory=lambda: quat.IDENTITY)
    """(joints, 4): each joint's world rotation when the body stands in a T-pose facing +Z."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "offsets", frozen(self.offsets))
        object.__setattr__(self, "t_pose", frozen(np.broadcast_to(self.t_pose, (len(self), 4))))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, role: str) -> int:
        """Return the joint that plays a role."""
        if role not in self.roles:
            raise ArchiveError(
                "role-missing",
                "This skeleton has no joint known as its {role}, and this needs a body with a "
                "pelvis, two arms and two legs. If it has one, name it when importing: "
                "`role={role}=JOINT`.",
                role=role,
            )
        return self.roles[role]

    @property
    def is_body(self) -> bool:
        return all(role in self.roles for role in REQUIRED_ROLES)

    @property
    def body_roles(self) -> dict[str, int]:
        """The roles without those of the fingers, which some stored versions lack."""
        return {role: joint for role, joint in self.roles.items() if role not in FINGER_ROLES}

    @cached_property
    def trunk_and_limbs(self) -> Mask:
        """Which joints play a body role or carry one, (joints,)."""
        return np.asarray(self.carries[:, list(self.body_roles.values())].any(1))

    def need_body(self) -> None:
        for role in REQUIRED_ROLES:
            self[role]

    @property
    def joint_count(self) -> int:
        """The number of joints, End Sites aside."""
        return len(self) - len(self.end_sites)

    def find(self, name: str) -> int:
        """Return the joint that a user means by a role or by the file's own name for it."""
        if name in self.names:
            return self.names.index(name)
        role = name.strip().lower().replace("_", "-").replace(" ", "-")
        role = role.replace("-wrist", "-hand").replace("-ankle", "-foot")
        alike = [j for j, known in enumerate(self.names) if known.casefold() == name.casefold()]
        if role in self.roles or len(alike) == 1:
            return self.roles[role] if role in self.roles else alike[0]
        own = [known for j, known in enumerate(self.names) if j not in self.end_sites]
        roles = [role for role, j in self.roles.items() if j not in self.end_sites]
        raise ArchiveError(
            "no-such-joint",
            "There is no joint '{name}'. Use a role ({roles}) or a name from the file ({own}).",
            name=name,
            roles=listed(roles),
            own=listed(own),
        )

    def limb(self, side: str, parts: tuple[str, str, str]) -> tuple[int, int, int]:
        upper, middle, end = (self[f"{side}-{part}"] for part in parts)
        return upper, middle, end

    def chain(self, joint: int) -> list[int]:
        """Return the joints from the root down to this one."""
        return [int(j) for j in np.flatnonzero(self.carries[:, joint])]

    @cached_property
    def carries(self) -> Mask:
        """Whether the first joint is the second or an ancestor of it, (joints, joints)."""
        table = np.eye(len(self), dtype=bool)
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                table[:, joint] |= table[:, parent]
        return table

    @cached_property
    def standing(self) -> Array:
        """The joints' positions in the T-pose, from the pelvis, (joints, 3)."""
        positions = np.zeros((len(self), 3))
        bones = quat.rotate(self.t_pose[list(self.parents)], self.offsets)
        for joint, parent in enumerate(self.parents[1:], 1):
            positions[joint] = positions[parent] + bones[joint]
        return frozen(positions - positions[self["pelvis"]])

    def midpoint(self, part: str) -> Array:
        """Return the point (3,) half way between the left and right of a part, in the T-pose."""
        return np.asarray(self.standing[[self[f"{side}-{part}"] for side in SIDES]].mean(0))

    @cached_property
    def leg_length(self) -> float:
        legs = self.standing[[list(self.limb(side, LEG)) for side in SIDES]]
        return float(length(np.diff(legs, axis=1)).sum() / 2)

    @cached_property
    def height(self) -> float:
        """The body's height, judged by its legs and trunk: files disagree about heads."""
        trunk = float(length(self.midpoint("shoulder") - self.midpoint("hip")))
        return (self.leg_length + trunk) / LEGS_AND_TRUNK_SHARE

    def matches(self, other: "Skeleton") -> bool:
        """Tell whether the same rotations pose both skeletons alike, to 0.5 mm a bone."""
        pelvis = self.roles.get("pelvis", 0)
        # What hangs beside the pelvis, such as an IK helper, rests elsewhere in each take.
        bones = np.flatnonzero(self.carries[pelvis])[1:]
        return (
            self.parents == other.parents
            and self.body_roles == other.body_roles
            and np.allclose(self.offsets[bones], other.offsets[bones], rtol=0, atol=5e-4)
        )

    def pose(self, rotations: Array, translations: Mapping[int, Array]) -> Pose:
        """Return the world pose for local rotations (frames, joints, 4), by forward kinematics."""
        # Joint, then component, then frame: every product below runs over contiguous memory.
        turns = np.array(rotations.transpose(1, 2, 0), order="C")
        places = np.empty((len(self), 3, len(rotations)))
        for joint, parent in enumerate(self.parents):
            shift = translations[joint].T if joint in translations else self.offsets[joint, :, None]
            if parent < 0:
                places[joint] = shift
                continue
            x, y, z, w = turns[parent]
            a, b, c = 2 * shift
            tx, ty, tz = y * c - z * b, z * a - x * c, x * b - y * a
            places[joint] = (
                w * tx + y * tz - z * ty,
                w * ty + z * tx - x * tz,
                w * tz + x * ty - y * tx,
            )
            places[joint] += places[parent] + shift
            if joint in self.end_sites:
                turns[joint] = turns[parent]
                continue
            a, b, c, d = turns[joint]
            turns[joint] = (
                w * a + x * d + y * c - z * b,
                w * b - x * c + y * d + z * a,
                w * c + x * b - y * a + z * d,
                w * d - x * a - y * b - z * c,
            )
        return Pose(frozen(places.transpose(2, 0, 1)), frozen(turns.transpose(2, 0, 1)))

    def local(self, world: Array) -> Array:
        """Convert world rotations to local ones, both (..., joints, 4)."""
        above = world[..., list(self.parents), :]
        above[..., 0, :] = quat.IDENTITY
        rotations = quat.multiply(quat.inverse(above), world)
        rotations[..., sorted(self.end_sites), :] = quat.IDENTITY
        return rotations


def other_side(name: str) -> str:
    """Return `left-hand` for `right-hand`, and the other way round. Other names stay."""
    side, dash, part = name.partition("-")
    return {"left": "right", "right": "left"}.get(side, side) + dash + part
