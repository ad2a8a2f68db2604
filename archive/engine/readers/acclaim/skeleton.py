"""Reads an ASF file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from archive.engine import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import Array, unit
from archive.engine.readers.text import LARGEST_VALUE, number
from archive.errors import ArchiveError
from archive.messages import listed

INCH_M = 0.0254
DOFS = ("tx", "ty", "tz", "rx", "ry", "rz")
SPACE = re.compile(r"[()]|(?<!\d),|,(?!\d)")
"""Commas and brackets are white space. A comma between digits is left to `numbers`."""


@dataclass
class AsfBone:
    name: str = ""
    direction: Array = field(default_factory=lambda: np.zeros(3))
    length: float = 0.0
    axis: Array = field(default_factory=lambda: np.zeros(3))
    """The angles of the frame that its DOFs turn in."""
    axis_order: str = "XYZ"
    dofs: tuple[str, ...] = ()
    children: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Asf:
    bones: dict[str, AsfBone]
    root_position: Array
    root_orientation: Array
    """(4,): with the position, an offset to the whole motion."""
    unit_m: float
    radians_a_unit: float


def about_fixed_axes(order: str, angles: Array) -> Array:
    """Compose turns about the fixed axes, as Acclaim does.

    That is the same as about the moving axes in reverse order.
    """
    return quat.from_euler(order[::-1], angles[..., ::-1])


def in_order(order: str, xyz: Array) -> Array:
    """Return the rotation of angles that are written as X, Y and Z, and turn in `order`."""
    return about_fixed_axes(order, xyz[["XYZ".index(axis) for axis in order]])


def statements(text: str) -> Iterator[tuple[int, list[str]]]:
    for line, written in enumerate(text.split("\n"), 1):
        if words := SPACE.sub(" ", written.partition("#")[0]).split():
            yield line, words


def numbers(words: list[str], count: int, line: int) -> list[float]:
    """Read `count` numbers from a line's words, or refuse the line.

    A comma between digits parts two numbers, unless the count shows it to be a decimal one.
    """
    parted = words if len(words) == count else ",".join(words).split(",")
    values = [number(word) for word in parted]
    if len(values) != count or not all(abs(value) < LARGEST_VALUE for value in values):
        raise ArchiveError(
            "numbers-expected",
            "Line {line} needs {count} numbers, not '{words}'.",
            line=line,
            count=count,
            words=" ".join(words)[:60],
        )
    return values


def read_asf(text: str) -> Asf:
    root = bone = AsfBone("root")
    bones, links = [root], []
    section = ""
    scale = 1.0
    radians = np.pi / 180
    position, orientation = np.zeros(3), np.zeros(3)
    for line, (first, *rest) in statements(text):
        key = first.lower()
        if key.startswith(":"):
            section = key
        elif section == ":units" and key == "length":
            (scale,) = numbers(rest, 1, line)
        elif section == ":units" and key == "angle":
            radians = 1.0 if "".join(rest).lower().startswith("rad") else radians
        elif section == ":hierarchy" and key not in ("begin", "end"):
            links.append((line, first, rest))
        elif section == ":root" and key == "position":
            position = np.array(numbers(rest, 3, line))
        elif section == ":root" and key == "orientation":
            orientation = np.array(numbers(rest, 3, line))
        elif section == ":root" and key in ("order", "axis"):
            _set(root, key, rest, line)
        elif section == ":bonedata" and key == "begin":
            limits.check_motion_size(0, len(bones) + 1)
            bone = AsfBone()
            bones.append(bone)
        elif section == ":bonedata" and bone is not root:
            _set(bone, key, rest, line)
    named = {bone.name: bone for bone in bones}
    if not links or scale < 1e-6 or len(named) < len(bones) or "" in named:
        raise ArchiveError(
            "bad-skeleton-file",
            "An ASF file needs a :hierarchy, a length unit above zero, and a name of its own for "
            "each bone.",
        )
    placed = {"root"}
    for line, parent, children in links:
        for child in children:
            if parent not in named or child not in named or child in placed:
                raise ArchiveError(
                    "bad-parent",
                    "Line {line}: '{child}' cannot hang from '{parent}'. Both must be in "
                    ":bonedata, and a bone has one parent.",
                    line=line,
                    child=child,
                    parent=parent,
                )
            placed.add(child)
            named[parent].children.append(child)
    turn = in_order(root.axis_order, orientation * radians)
    return Asf(named, position, turn, INCH_M / scale, radians)


def _set(bone: AsfBone, key: str, words: list[str], line: int) -> None:
    if key == "name":
        bone.name = " ".join(words)
    elif key == "direction":
        bone.direction = unit(np.array(numbers(words, 3, line)))
    elif key == "length":
        (bone.length,) = numbers(words, 1, line)
    elif key == "axis":
        bone.axis_order = "".join(words[-1:]).upper()
        if sorted(bone.axis_order) != ["X", "Y", "Z"]:
            raise ArchiveError(
                "axis-without-order",
                "Line {line}: an axis ends with its order, such as XYZ.",
                line=line,
            )
        if words[:-1]:
            bone.axis = np.array(numbers(words[:-1], 3, line))
    elif key in ("dof", "order"):
        bone.dofs = tuple(word.lower() for word in words)
        if not set(bone.dofs) <= set(DOFS):
            raise ArchiveError(
                "unknown-dof",
                "Line {line}: the DOFs we read are {dofs}.",
                line=line,
                dofs=listed(DOFS),
            )
