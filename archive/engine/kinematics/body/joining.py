"""Checks that roles make one body, and says which joints need other parents for that."""

from collections.abc import Mapping
from itertools import pairwise

from archive.engine.kinematics.body.rig import STILL, JointTree
from archive.engine.kinematics.skeleton import ARM, LEG, REQUIRED_ROLES, SIDES
from archive.errors import ArchiveError
from archive.messages import Term


def needed_parents(rig: JointTree, roles: Mapping[str, str]) -> dict[str, str]:
    """Return the new parent of each joint that needs one, for these roles to be one body."""
    if not all(role in roles for role in REQUIRED_ROLES):
        return {}
    filed, true = rig.as_filed.skeleton, rig.skeleton
    limbs = [["pelvis", *(f"{s}-{part}" for part in parts)] for s in SIDES for parts in (LEG, ARM)]
    starts = {roles[limb[1]] for limb in limbs}
    if len(starts) < len(limbs):
        raise ArchiveError(
            "limbs-share-a-joint", "Two limbs start at one joint. Give `role` for both of them."
        )
    links = [link for limb in limbs for link in pairwise(limb)]
    upper_body = [("chest", role) for role in ("left-shoulder", "right-shoulder", "head")]
    optional = [*upper_body, ("pelvis", "chest"), *((f"{s}-foot", f"{s}-toe") for s in SIDES)]
    needed = dict[str, str]()
    at = rig.as_filed.world.positions[0]
    for above, below in [*links, *(link for link in optional if {*link} <= roles.keys())]:
        names = roles[above], roles[below]
        top, bottom = map(filed.names.index, names)
        is_bone = above == "pelvis" or (at[top] != at[bottom]).any()
        if is_bone and filed.carries[top, bottom]:
            continue
        chain = true.chain(true.names.index(names[1])) if names[1] in true.names else []
        path = [true.names[joint] for joint in chain]
        if is_bone and names[0] in path:
            between = path[path.index(names[0]) + 1 :]
            needed |= {name: rig.moved[name] for name in between if name in rig.moved}
        elif above == "pelvis" and (branch := _fixed_branch(rig, *names)):
            between = path[path.index(branch) + 1 :]
            needed |= {name: rig.moved[name] for name in between if name in rig.moved}
            needed[branch] = names[0]
        elif (above, below) in links:
            raise ArchiveError(
                "limb-is-broken",
                "The {below}, {name}, must hang from the {above}, {parent}, by a bone. Give `role` "
                "for the whole limb.",
                below=Term(below),
                name=names[1],
                above=Term(above),
                parent=names[0],
            )
    return needed


def _fixed_branch(rig: JointTree, pelvis_name: str, name: str) -> str | None:
    """Return the start of a joint's branch, if that is beside the pelvis and fixed to it."""
    names = rig.skeleton.names
    if pelvis_name not in names or name not in names:
        return None
    pelvis, joint = names.index(pelvis_name), names.index(name)
    if rig.carries[joint, pelvis] or rig.is_end[pelvis]:
        return None
    branch = rig.branch(joint, pelvis)
    return names[branch] if rig.strays(branch, pelvis) < STILL * rig.radius else None
