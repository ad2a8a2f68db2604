"""Saves a BVH file again as other programs do, with pybvh and none of our own code."""

import re
from pathlib import Path

import pybvh


def rounded(text, digits):
    head, frame_time, rows = re.split(r"(Frame Time:.*)", text)
    head, rows = (
        re.sub(r"-?\d+\.\d+", lambda number: f"{float(number[0]):.{digits}f}", part)
        for part in (head, rows)
    )
    return head + frame_time + rows


def renamed(text):
    numbers = iter(range(1000))
    return re.sub(r"(ROOT|JOINT) .*", lambda line: f"{line[1]} bone{next(numbers)}", text)


def with_other_ends(text):
    return re.sub(r"(End Site\s*{\s*OFFSET).*", r"\1 0.0 1.0 0.0", text)


def with_ends_as_joints(text):
    """Each End Site becomes a joint with no channels, and has an End Site of its own."""
    numbers = iter(range(1000))
    joint = "JOINT tip{}\n{{\n{}\nCHANNELS 0\nEnd Site\n{{\nOFFSET 0 0 0\n}}"
    return re.sub(r"End Site\s*{\s*(OFFSET.*)", lambda m: joint.format(next(numbers), m[1]), text)


def middle(bvh):
    return bvh[bvh.frame_count // 5 + 1 : bvh.frame_count * 4 // 5]


WAYS = {
    "windows": (None, lambda text: rounded(text, 4).replace("\t", "  ").replace("\n", "\r\n")),
    "one decimal": (None, lambda text: rounded(text, 1)),
    "euler order": (lambda bvh: bvh.change_euler_order("YXZ"), None),
    "metres": (lambda bvh: bvh.scale(0.01), lambda text: rounded(text, 3)),
    "z up": (lambda bvh: bvh.reorient_world_up("+z"), None),
    "turned": (lambda bvh: bvh.rotate_vertical(1.0), None),
    "renamed": (None, renamed),
    "other ends": (None, with_other_ends),
    "ends as joints": (None, with_ends_as_joints),
    "wrong rate": (None, lambda text: re.sub("Frame Time:.*", "Frame Time: 0.041667", text)),
    "new rate": (lambda bvh: bvh.resample(25), None),
    "cut": (middle, None),
    "all at once": (
        lambda bvh: middle(bvh).change_euler_order("XYZ").scale(10).reorient_world_up("+z"),
        lambda text: rounded(with_other_ends(renamed(text)), 2),
    ),
}
"""What each does to the motion, and then to the text."""


def save_again(path, way, target="again.bvh"):
    change, rewrite = WAYS[way]
    bvh = pybvh.read_bvh_file(str(path))
    (change(bvh) if change else bvh).write(str(target))
    if rewrite:
        Path(target).write_bytes(rewrite(Path(target).read_text()).encode())
    return Path(target)
