"""Reads an AMC file. Each bone becomes a joint at the bone's near end."""

import re

import numpy as np

from archive.engine import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import Array
from archive.engine.readers.acclaim.skeleton import (
    Asf,
    about_fixed_axes,
    in_order,
    numbers,
    read_asf,
    statements,
)
from archive.engine.readers.take import Take, distinct
from archive.engine.readers.text import decode
from archive.errors import ArchiveError
from archive.messages import Message, Phrase

FRAME_NUMBER = re.compile(r"\n[^\S\n]*\d+[^\S\n]*(#|$)", re.M)
USUAL_FPS = 120.0
UNSTATED_RATE = Message(
    "frame-rate-assumed",
    "The file does not state its frame rate, so {usual_fps:g} is assumed. Set `fps`.",
    usual_fps=USUAL_FPS,
)


def read_amc(data: bytes, skeleton_file: bytes, encoding: str = "utf-8") -> Take:
    try:
        asf = read_asf(decode(skeleton_file, encoding))
    except ArchiveError as error:
        raise error.within(Phrase("In its skeleton")) from None
    rows, fps, radians, warnings = _frames(decode(data, encoding), asf)
    frames = len(next(iter(rows.values())))
    names = list[str]()
    parents = list[int]()
    offsets = list[Array]()
    ends = set()
    rotations = []
    translations = dict[int, Array]()
    pending = [("root", -1, asf.root_position)]
    while pending:
        name, parent, offset = pending.pop()
        bone = asf.bones[name]
        joint = len(names)
        channels = dict(zip(bone.dofs, rows[name].T, strict=True)) if name in rows else {}
        frame = in_order(bone.axis_order, bone.axis * asf.radians_a_unit)
        outer = frame if joint else asf.root_orientation
        turn = quat.identity(frames)
        if order := [dof for dof in channels if dof[0] == "r"]:
            angles = np.stack([channels[dof] for dof in order], -1) * radians
            turn = about_fixed_axes("".join(dof[1] for dof in order).upper(), angles)
        if len(order) < len(channels):
            shift = np.stack([channels.get(f"t{a}", np.zeros(frames)) for a in "xyz"], -1)
            translations[joint] = offset + quat.rotate(outer, shift)
        names.append(name)
        parents.append(parent)
        offsets.append(offset)
        rotations.append(quat.multiply(outer, turn, quat.inverse(frame)))
        tip = bone.direction * bone.length
        pending += [(child, joint, tip) for child in reversed(bone.children)]
        if not bone.children:
            ends.add(joint + 1)
            names.append(f"{name}.end")
            parents.append(joint)
            offsets.append(tip)
            rotations.append(quat.identity(frames))
    if loose := sorted(set(rows) - set(names)):
        raise ArchiveError(
            "bone-not-in-hierarchy",
            "In its skeleton: '{bone}' moves, but is not in the :hierarchy.",
            bone=loose[0],
        )
    if quat.angle(asf.root_orientation) > 1e-6:
        warnings.append(
            Message(
                "root-orientation",
                "The skeleton's root has an orientation, which programs read differently. Here it "
                "turns the whole motion about the root's position.",
            )
        )
    skeleton = Skeleton(tuple(distinct(names)), tuple(parents), np.array(offsets), frozenset(ends))
    motion = Motion(skeleton, 1 / (fps or USUAL_FPS), np.stack(rotations, 1), translations)
    if not fps:
        warnings.append(UNSTATED_RATE)
    return Take(motion, tuple(warnings), unit_m=asf.unit_m)


def _frames(text: str, asf: Asf) -> tuple[dict[str, Array], float | None, float, list[Message]]:
    """Return each bone's values (frames, dofs), any frame rate, the angles' unit, and warnings."""
    limits.check_motion_size(sum(1 for _ in FRAME_NUMBER.finditer(f"\n{text}")), len(asf.bones))
    frames: list[tuple[int, dict[str, list[float]]]] = []
    fps = None
    radians = asf.radians_a_unit
    last = None
    for line, (first, *rest) in statements(text):
        if first.startswith(":"):
            radians = {":degrees": np.pi / 180, ":radians": 1.0}.get(first.lower(), radians)
            if first.lower() == ":samples-per-second":
                fps = max(numbers(rest, 1, line)[0], 0.1)
        elif not rest and first.isdecimal() and len(first) < 10:
            if last is not None and int(first) != last + 1:
                raise ArchiveError(
                    "frame-gap",
                    "Line {line}: frame {frame} follows frame {previous}. Mend the gap.",
                    line=line,
                    frame=first,
                    previous=last,
                )
            last = int(first)
            frames.append((line, {}))
        elif not frames or first not in asf.bones or first in frames[-1][1]:
            raise ArchiveError(
                "unknown-bone",
                "Line {line}: '{word}' is neither a frame's number nor a further bone of the "
                "skeleton. Check that `skeleton` names the right ASF file.",
                line=line,
                word=first[:40],
            )
        elif dofs := asf.bones[first].dofs:
            frames[-1][1][first] = numbers(rest, len(dofs), line)
        elif any(numbers(rest, len(rest), line)):
            raise ArchiveError(
                "bone-without-dofs",
                "Line {line}: '{bone}' moves, but its skeleton gives it no DOFs. Check that "
                "`skeleton` names the right ASF file.",
                line=line,
                bone=first[:40],
            )
    if not frames or not frames[0][1]:
        raise ArchiveError("no-frames", "The file has no frames. Export the take again.")
    moving = frames[0][1].keys()
    warnings = []
    if frames[-1][1].keys() < moving:
        warnings.append(
            Message(
                "last-frame-dropped",
                "The file is cut off in the frame at line {line}, now dropped.",
                line=frames.pop()[0],
            )
        )
    for line, values in frames:
        if odd := sorted(moving ^ values.keys()):
            raise ArchiveError(
                "frames-differ",
                "Line {line}: this frame and the first differ in the bone {bone}.",
                line=line,
                bone=odd[0],
            )
    rows = {name: np.array([values[name] for _, values in frames]) for name in moving}
    return rows, fps, radians, warnings
