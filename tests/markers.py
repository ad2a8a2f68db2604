"""Synthetic takes of markers, and the files that hold them."""

import struct
from functools import cache

import numpy as np

from archive.engine.fitting.body import DOF_JOINT, HIGH, LOW, NAMES, Physique, Poses
from archive.engine.fitting.markers.sets import SETS
from archive.engine.kinematics import quaternions as quat

FPS = 60


def labels(middle, left):
    return (*middle.split(), *(label.replace("*", s) for s in "LR" for label in left.split()))


GAIT = labels(
    "C7 T10 CLAV STRN RBAK",
    "*FHD *BHD *SHO *UPA *ELB *FRM *WRA *WRB *FIN *ASI *PSI *THI *KNE *TIB *ANK *HEE *TOE",
)


def waving(frames, fps=FPS):
    """Every joint swings about the middle of its range, while the body travels and turns."""
    random, times = np.random.default_rng(1), np.arange(frames)[:, None] / fps
    swing = np.sin(random.uniform(2, 6, len(LOW)) * times + random.uniform(0, 6, len(LOW)))
    is_limb = np.array([NAMES[joint].endswith(("Arm", "Leg")) for joint in DOF_JOINT])
    angles = np.where(is_limb, 0.4 * (LOW + HIGH), 0) + (HIGH - LOW) * swing / np.where(
        is_limb, 9, 16
    )
    return Poses(times * [0.8, 0, 0.3] + [0, 0.88, 0], quat.yaw(1.5 * times[:, 0]), angles)


@cache
def take(names=GAIT, marker_set="Plug-in Gait", frames=90, fps=FPS):
    """Markers in metres with Y up, and the joints' true positions. Neither the bones nor the
    markers are quite where the fit expects them, and there is a millimetre of noise."""
    random, sites = np.random.default_rng(2), tuple(SETS[marker_set][name] for name in names)
    usual = Physique.usual(sites, 0.96)
    astray = random.normal(0, [[site.slack_m / 3] for site in sites], usual.offsets.shape)
    body = Physique(
        sites, usual.scales * random.normal(1, 0.03, len(usual.scales)), usual.offsets + astray
    )
    world = body.world(waving(frames, fps))
    points = body.site_positions(world) + random.normal(0, 0.001, (frames, len(sites), 3))
    points.flags.writeable = False
    return points, world.positions


def z_up(points):
    return points[..., [0, 2, 1]] * [1, -1, 1]


def trc(names, points, unit="mm", fps=FPS, gap=""):
    """`points` are in the file's unit."""
    rows = [
        "PathFileType\t4\t(X/Y/Z)\tsynthetic.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{fps}\t{fps}\t{len(points)}\t{len(names)}\t{unit}",
        "Frame#\tTime\t" + "\t\t\t".join(names) + "\t\t",
        "\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(names)) for axis in "XYZ"),
        "",
    ]
    for n, row in enumerate(points):
        cells = (gap if np.isnan(value) else f"{value:.5f}" for value in row.ravel())
        rows.append("\t".join([f"{n + 1}", f"{n / fps:.3f}", *cells]))
    return "\n".join([*rows, ""]).encode()


def c3d(names, points, processor="intel", scale=-1.0, analog=0, first=1, **parameters):
    """Packed here and not by the library that reads it. `points` are millimetres, and a negative
    `scale` stores floats. A gap keeps a position, with a negative residual."""
    order = ">" if processor == "mips" else "<"

    def words(values):
        return np.asarray(values).astype(order + "u2").tobytes()

    def floats(values):
        if processor != "dec":
            return np.asarray(values, order + "f4").tobytes()
        return (
            np.asarray(np.multiply(values, 4), "<f4")
            .reshape(-1)
            .view("<u2")
            .reshape(-1, 2)[:, ::-1]
            .tobytes()
        )

    def entry(name, group, body):
        return struct.pack("bb", len(name), group) + name.encode() + words(len(body) + 2) + body

    def packed(value):
        if isinstance(value, str):
            return struct.pack("bBB", -1, 1, len(value)) + value.encode()
        if isinstance(value, list):
            text = b"".join(label.encode().ljust(24) for label in value)
            return struct.pack("bBBB", -1, 2, 24, len(value)) + text
        if isinstance(value, tuple):
            return bytes([2, 1, len(value)]) + words(value)
        return b"\4\0" + floats(value) if isinstance(value, float) else b"\2\0" + words(value)

    own = {"USED": len(names), "SCALE": scale, "RATE": float(FPS), "UNITS": "mm"}
    own |= {"LABELS": list(names[:255]), **({"LABELS2": list(names[255:])} if names[255:] else {})}
    table = entry("POINT", -1, b"\0") + entry("TRIAL", -2, b"\0")
    for name, value in (own | parameters).items():
        table += entry(name, 2 if name.startswith("ACTUAL") else 1, packed(value) + b"\0")
    blocks = len(table) // 512 + 2
    table = bytes([1, 80, blocks, {"intel": 84, "dec": 85, "mips": 86}[processor]]) + table
    head = b"\2\x50" + words([len(names), analog, first, min(first + len(points) - 1, 65535), 0])
    head += floats(scale) + words([blocks + 2, 1]) + floats(FPS)
    rows = np.dstack([np.nan_to_num(points, nan=7) / abs(scale), -1.0 * np.isnan(points[..., 0])])
    rows = np.hstack([rows.reshape(len(points), -1), np.full((len(points), analog), 9)])
    data = floats(rows) if scale < 0 else rows.round().astype(order + "i2").tobytes()
    return (
        head.ljust(512, b"\0") + table.ljust(512 * blocks, b"\0") + data + bytes(-len(data) % 512)
    )
