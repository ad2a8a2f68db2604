"""Synthetic rigs in the manner of those that studios deliver, all dancing one stand-in."""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import REQUIRED_ROLES, Skeleton
from archive.engine.kinematics.vectors import unit
from tests.motions import stand_in

SIDES = {"Left": 1, "Right": -1}
BONES = {"Arm": "ForeArm", "ForeArm": "Hand", "UpLeg": "Leg", "Leg": "Foot"}


class Rigging:
    """Each joint has a parent, a place at rest, and a place and a rotation in the world."""

    def __init__(self, name="sway-step", legs=1.0, arms=1.0, still=False):
        motion = stand_in(name)[::8]
        skeleton, sizes = motion.skeleton, np.ones(len(motion.skeleton))
        for side in ("left", "right"):
            sizes[skeleton.carries[skeleton[f"{side}-knee"]]] = legs
            sizes[skeleton.carries[skeleton[f"{side}-elbow"]]] = arms
        skeleton = replace(skeleton, offsets=skeleton.offsets * sizes[:, None])
        stand = {0: np.array([[0, 0.04 + 0.9 * legs, 0]])}
        rest = skeleton.pose(quat.identity(1, len(skeleton)), stand)
        at, turns = rest if still else replace(motion, skeleton=skeleton).world
        self.frames, self.frame_time = len(at), motion.frame_time
        self.parents = {
            name: skeleton.names[parent] if parent >= 0 else None
            for name, parent in zip(skeleton.names, skeleton.parents, strict=True)
        }
        self.rest, self.at, self.turns = (
            dict(zip(skeleton.names, values, strict=True))
            for values in (rest.positions[0], at.swapaxes(0, 1), turns.swapaxes(0, 1))
        )
        self.body = {role: skeleton.names[skeleton[role]] for role in (*REQUIRED_ROLES, "head")}

    def add(self, name, parent, offset=(0, 0, 0), follows=None, turn=quat.IDENTITY):
        """At an offset from the joint that it follows, which is its parent unless given."""
        held, offset = follows or parent, np.array(offset, float)
        self.parents[name], self.rest[name] = parent, self.rest[held] + offset
        self.at[name] = self.at[held] + quat.rotate(self.turns[held], offset)
        self.turns[name] = quat.multiply(self.turns[held], turn)
        return name

    def chain(self, stem, parent, first, step, count, sway=0.0, axis=(1, 0, 0)):
        angles = sway * np.sin(np.arange(self.frames) * self.frame_time * 4)
        turn = quat.about(unit(np.array(axis, float)), angles)
        for link in range(count):
            parent = self.add(f"{stem}{link}", parent, step if link else first, turn=turn)
        self.add(f"{parent}.end", parent, step)

    def root(self, name="root"):
        """On the floor, where it stays."""
        self.parents = {name: None} | {k: parent or name for k, parent in self.parents.items()}
        self.rest[name], self.at[name] = np.zeros(3), np.zeros((self.frames, 3))
        self.turns[name] = quat.identity(self.frames)

    def twists(self, in_chain, word="Twist"):
        for side in SIDES:
            for upper, lower in BONES.items():
                half = (self.rest[side + lower] - self.rest[side + upper]) / 2
                twist = self.add(side + upper + word, side + upper, half)
                if in_chain:
                    self.parents[side + lower] = twist

    def fingers(self):
        for side, x in SIDES.items():
            del self.parents[f"{side}Hand.end"]
            for i, finger in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky")):
                first = (x * (0.09 if i else 0.03), 0, 0.04 - 0.018 * i)
                self.chain(f"{side}Hand{finger}", f"{side}Hand", first, (x * 0.027, 0, 0), 3, 0.3)

    def ik_helpers(self):
        for part in ("Foot", "Hand"):
            top = self.add(f"ik_{part.lower()}_root", "root")
            for side in SIDES:
                self.add(f"ik_{part.lower()}_{side[0].lower()}", top, follows=side + part)

    def skirt(self, strands=8, links=4, step=0.2, sway=0.08):
        for k, angle in enumerate(np.linspace(0, 2 * np.pi, strands, endpoint=False)):
            out = np.array([np.sin(angle), 0, np.cos(angle)])
            self.chain(f"Skirt{k}_", "Hips", 0.13 * out, 0.03 * out - [0, step, 0], links, sway)

    def pair(self, stem, parent, first, step, count, sway=0.1, axis=(1, 0, 0)):
        for side, x in SIDES.items():
            own = parent if parent in self.parents else side + parent
            place, link = (np.multiply(v, (x, 1, 1)) for v in (first, step))
            self.chain(side + stem, own, place, link, count, sway, np.multiply(axis, (1, x, x)))

    def motion(self, rename=str):
        order, waiting = [], [next(k for k, parent in self.parents.items() if parent is None)]
        while waiting:
            order.append(waiting.pop())
            waiting += [k for k, parent in self.parents.items() if parent == order[-1]][::-1]
        parents = [order.index(self.parents[k]) if self.parents[k] else -1 for k in order]
        rest, at, turns = (
            np.stack([v[k] for k in order], -2) for v in (self.rest, self.at, self.turns)
        )
        ends = frozenset(j for j, k in enumerate(order) if k.endswith(".end") and j not in parents)
        skeleton = Skeleton(tuple(map(rename, order)), tuple(parents), rest - rest[parents], ends)
        shifts = quat.rotate(quat.inverse(turns[:, parents]), at - at[:, parents])
        shifts[:, 0] = at[:, 0]
        return Motion(
            skeleton, self.frame_time, skeleton.local(turns), dict(enumerate(shifts.swapaxes(0, 1)))
        )


def unreal(rig):
    rig.root()
    rig.twists(in_chain=False)
    rig.fingers()
    rig.ik_helpers()
    rig.add("center_of_mass", "root", follows="Hips")
    rig.chain("Sword", "RightHand", (-0.08, 0, 0), (0, 0, 0.45), 2)


def costumed(rig):
    rig.twists(in_chain=True, word="Roll")
    rig.skirt()
    rig.pair("Pigtail", "Head", (0.11, 0.1, -0.03), (0.03, -0.27, 0), 3)
    rig.pair("Sleeve", "ForeArm", (0.15, -0.03, 0), (0.25, 0, 0), 5, 0.2, (0, 0, 1))
    rig.chain("Tail", "Hips", (0, 0, -0.1), (0, -0.1, -0.2), 5, 0.2)
    rig.chain("Hat", "Head", (0, 0.2, 0), (0, 0.2, 0), 2)


def feet_on_the_root(rig):
    rig.root()
    for side in SIDES:
        rig.add(f"{side}Leg.end", f"{side}Leg", follows=f"{side}Foot")
        rig.add(f"{side}Pole", "root", (0, 0, 0.5), follows=f"{side}Leg")
        rig.parents[f"{side}Foot"] = "root"


def limbs_on_the_root(rig):
    """As Rigify's deform bones are, when they are exported without the others."""
    rig.root()
    rig.twists(in_chain=True, word=".001")
    for side in SIDES:
        rig.parents |= {side + part: "root" for part in ("UpLeg", "Shoulder", "Arm")}


def mmd(rig):
    rig.add("Centre", None, (0, -0.35, 0), follows="Hips")
    rig.turns["Centre"], rig.at["Centre"] = quat.identity(rig.frames), rig.at["Hips"] - [0, 0.35, 0]
    rig.add("Upper", "Centre", follows="Hips")
    rig.parents |= {"Hips": "Centre", "Spine": "Upper"}
    rig.root()
    rig.ik_helpers()
    rig.skirt(12, 5, 0.08)
    rig.pair("Pigtail", "Head", (0.11, 0.1, -0.03), (0.03, -0.18, 0), 7)


def doubled(rig, prefixes=("MCH-", "DEF-")):
    """Rigify's copies of each limb."""
    for prefix in prefixes:
        for side in SIDES:
            for limb in (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot", "ToeBase")):
                parent = rig.parents[side + limb[0]]
                for part in limb:
                    parent = rig.add(prefix + side + part, parent, follows=side + part)


def dressed_at_random(seed):
    """Any proportions, with chains anywhere, singly and in mirrored pairs."""
    random = np.random.default_rng(seed)
    dance = random.choice(["sway-step", "run", "greeting", "lunge"])
    legs = random.uniform(0.45, 1.15)
    rig = Rigging(str(dance), legs, random.uniform(0.8, 1.1) * legs**0.5, random.random() < 0.15)
    if random.random() < 0.4:
        rig.twists(in_chain=random.random() < 0.5)
    if random.random() < 0.4:
        rig.fingers()
    if random.random() < 0.4:
        rig.root()
        rig.ik_helpers()
    if random.random() < 0.4:
        rig.skirt(random.integers(2, 10), random.integers(2, 6), random.uniform(0.08, 0.4) * legs)
    for k in range(random.integers(1, 6)):
        parent = str(random.choice(["Hips", "Spine", "Spine1", "Neck", "Head", *BONES, "Hand"]))
        step = unit(random.normal(size=3) - [0, 1, 0]) * random.uniform(0.05, 0.45)
        shape = random.normal(0, 0.1, 3), step, random.integers(1, 8), random.uniform(0, 0.4)
        if random.random() < 0.6:
            rig.pair(f"Extra{k}_", parent, *shape, random.normal(size=3))
        else:
            own = parent if parent in rig.parents else f"Left{parent}"
            rig.chain(f"Extra{k}_", own, *shape, random.normal(size=3))
    names = {k: "".join(random.choice(list("abcdefgLRxyz_012"), 8)) for k in rig.parents}
    return rig, names
