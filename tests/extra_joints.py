"""Hangs synthetic fingers, costumes and IK helpers on a stand-in."""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.skeleton import FINGERS, SIDES
from archive.engine.kinematics.vectors import FORWARD, dot, unit

OUTWARD = {"left": 1, "right": -1}
KNUCKLES = dict(zip(FINGERS, (0.035, 0.025, 0.005, -0.012, -0.03), strict=True))


def hung(motion, parent, name, first, step=(0, 0, 0.05), count=1, turn=quat.IDENTITY, shift=None):
    """With a chain NAME1, NAME2... as a joint's last child, or as a new root if it is -1."""
    s = motion.skeleton
    at = int(np.flatnonzero(s.carries[parent])[-1]) + 1 if parent >= 0 else 0
    names = [*(f"{name}{k + 1}" for k in range(count)), f"{name}.end"] if parent >= 0 else [name]
    new = len(names)

    def moved(joint):
        return joint + new * (joint >= at)

    parents = [moved(p) if p >= 0 or at else 0 for p in s.parents]
    skeleton = replace(
        s,
        names=(*s.names[:at], *names, *s.names[at:]),
        parents=(*parents[:at], parent, *range(at, at + new - 1), *parents[at:]),
        offsets=np.insert(s.offsets, at, [first, *[step] * (new - 1)], 0),
        end_sites=frozenset(map(moved, s.end_sites)) | ({at + count} if at else set()),
        roles={role: moved(joint) for role, joint in s.roles.items()},
        t_pose=np.insert(s.t_pose, at, [s.t_pose[max(parent, 0)]] * new, 0),
    )
    turns = quat.identity(len(motion), new)
    turns[:, :count] = np.reshape(turn, (-1, 1, 4))
    rotations = np.concatenate([motion.rotations[:, :at], turns, motion.rotations[:, at:]], 1)
    translations = {moved(joint): rows for joint, rows in motion.translations.items()}
    translations |= {} if shift is None else {at: shift}
    return replace(motion, skeleton=skeleton, rotations=rotations, translations=translations)


def fingered(motion, curled=(), stem="{side}_{name}", count=3, names=FINGERS):
    """With no finger roles. Each joint of a `curled` finger, such as `left-index`, bends by 40°."""
    for side, x in OUTWARD.items():
        for name in names:
            is_thumb = name == "thumb"
            first = (x * (0.03 if is_thumb else 0.09), 0, KNUCKLES[name])
            step = np.array([x * 0.08, 0, 0.05 * is_thumb]) / count
            bend = quat.about(FORWARD, -x * np.radians(40) * (f"{side}-{name}" in curled))
            label = stem.format(side=side, name=name, number=FINGERS.index(name))
            motion = hung(motion, motion.skeleton[f"{side}-hand"], label, first, step, count, bend)
    return motion


def curls(motion, stem="{side}_{name}", frame=-1, least=1):
    """For each finger that is bent, the degrees from the palm to its tip, seen from its knuckle."""
    found, names, (at, turns) = {}, motion.skeleton.names, motion.world
    for side, x in OUTWARD.items():
        along = quat.rotate(turns[frame, motion.skeleton[f"{side}-hand"]], np.array([x, 0, 0.0]))
        for number, name in enumerate(FINGERS[1:], 1):
            if (label := stem.format(side=side, name=name, number=number)) + "1" in names:
                knuckle, *_, tip = at[frame, motion.skeleton.carries[names.index(label + "1")]]
                degrees = np.degrees(np.arccos(min(dot(unit(tip - knuckle), along), 1)))
                found |= {f"{side}-{name}": round(degrees)} if degrees > least else {}
    return found


def sway(motion, degrees):
    return quat.about(FORWARD, np.radians(degrees) * (1.5 + np.sin(4 * motion.times)))


def costumed(motion):
    """A braid, two sleeves, a skirt, and a sword and a pouch that are no pair."""
    for role, name, first, step, count, degrees in [
        ("head", "braid", (0, 0.1, -0.1), (0, -0.1, 0), 3, 5),
        ("left-elbow", "left_sleeve", (0.15, -0.03, 0), (0.2, 0, 0), 3, 10),
        ("right-elbow", "right_sleeve", (-0.15, -0.03, 0), (-0.2, 0, 0), 3, 3),
        ("pelvis", "skirt", (0, 0, 0.15), (0, -0.2, 0), 2, 6),
        ("pelvis", "sword", (0.2, 0, 0), (0, -0.7, 0), 1, 8),
        ("pelvis", "pouch", (-0.2, 0, 0), (0, -0.1, 0), 1, 2),
    ]:
        motion = hung(
            motion, motion.skeleton[role], name, first, step, count, sway(motion, degrees)
        )
    return motion


def on_game_rig(motion, stem="ik_{part}_{side}_", baked=True):
    """Under a root on the floor, with a helper for each hand and foot. Those of the hands turn."""
    rigged = hung(motion, -1, "root", (0, 0, 0), shift=np.zeros((len(motion), 3)))
    for side in SIDES:
        for part in ("hand", "foot"):
            place, turn = (rows[:, motion.skeleton[f"{side}-{part}"]] for rows in motion.world)
            turn = turn if part == "hand" and baked else quat.IDENTITY
            name = stem.format(part=part, side=side)
            rigged = hung(rigged, 0, name, place[0], turn=turn, shift=place if baked else None)
    return rigged
