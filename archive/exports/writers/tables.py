"""Joint positions and rotations for researchers, as CSV and as numpy's NPZ."""

import io
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.props import prop_positions, prop_rotations
from archive.exports.bundle import Bundle, Performance
from archive.office.sheets import write_csv

PARTS = ("x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")
ABOUT = ("dancer", "version", "origin", "credit", "licence", "frame", "time_s")


def _credits(bundle: Bundle, dancer: Performance) -> list[str]:
    """Return the bundle's credits, without those that are only a partner's."""
    partners = {each.billing.credit for each in bundle.performances if each.billing}
    partners -= {dancer.billing.credit} if dancer.billing else set()
    return [credit for credit in bundle.label["credits"] if credit not in partners]


def write_table(bundle: Bundle) -> bytes:
    """Return joint positions and rotations as CSV, with a row for each dancer and frame.

    A joint that a dancer lacks is left empty.
    """
    joints = [*dict.fromkeys(n for d in bundle.performances for n in d.motion.skeleton.names)]
    licences = "; ".join(bundle.label["licences"])

    def rows() -> Iterator[list[Any]]:
        yield [*ABOUT, *(f"{joint}.{part}" for joint in joints for part in PARTS)]
        for dancer in bundle.performances:
            motion, terms = dancer.motion, ["; ".join(_credits(bundle, dancer)), licences]
            values = np.concatenate([motion.world.positions, quat.continuous(motion.rotations)], 2)
            places = [joints.index(name) for name in motion.skeleton.names]
            row = np.full((len(joints), len(PARTS)), "", object)
            for frame, time in enumerate(motion.times.round(6).tolist()):
                row[places] = values[frame].round(6) + 0.0
                yield [dancer.name, dancer.id, dancer.origin, *terms, frame, time, *row.ravel()]

    return write_csv(rows())


def write_arrays(bundle: Bundle) -> bytes:
    """Return the motions as a NumPy .npz file.

    With several dancers, each one's keys start with their number and a slash.
    """
    arrays: dict[str, Any] = {"label": json.dumps(bundle.label, ensure_ascii=False)}
    for number, dancer in enumerate(bundle.performances, 1):
        motion = dancer.motion
        skeleton = dancer.motion.skeleton
        own = {
            "dancer": dancer.name,
            "frame_time": motion.frame_time,
            "names": skeleton.names,
            "parents": skeleton.parents,
            "offsets": skeleton.offsets,
            "positions": motion.world.positions,
            "rotations": quat.continuous(motion.rotations),
            "world_rotations": quat.continuous(motion.world.rotations),
            "prop_names": np.array([prop.name for prop in motion.props], str),
            "prop_positions": np.reshape(
                [prop_positions(motion, p) for p in motion.props], (-1, len(motion), 3)
            ),
            "prop_rotations": np.reshape(
                [prop_rotations(motion, p) for p in motion.props], (-1, len(motion), 4)
            ),
        }
        if billing := dancer.billing:
            own |= {"performers": np.array(billing.performers, str), "credit": billing.credit}
        prefix = f"{number}/" if len(bundle.performances) > 1 else ""
        arrays |= {prefix + key: value for key, value in own.items()}
    out = io.BytesIO()
    np.savez_compressed(out, allow_pickle=False, **arrays)
    return out.getvalue()
