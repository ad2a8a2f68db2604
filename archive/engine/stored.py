"""The layouts in which the archive keeps a motion and a mass model. See docs/storage.md."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import Array
from archive.engine.physics.mass import SEGMENTS, MassModel, Segment
from archive.errors import ArchiveError

MAGIC = b"dance-motion 1\n"
FLOAT = np.dtype("<f8")


def pack_motion(motion: Motion) -> bytes:
    return b"".join(packed_parts(motion))


def packed_parts(motion: Motion) -> list[memoryview]:
    """The header, then each array's bytes, which are not copied if they lie in order."""
    skeleton = motion.skeleton
    arrays = {
        "offsets": skeleton.offsets,
        "t_pose": skeleton.t_pose,
        "rotations": motion.rotations,
        **{f"translations/{joint}": rows for joint, rows in motion.translations.items()},
        **{f"tracks/{name}": rows for name, rows in motion.tracks.items()},
    }
    header = {
        "frame_time": motion.frame_time,
        "names": skeleton.names,
        "parents": skeleton.parents,
        "end_sites": sorted(skeleton.end_sites),
        "roles": dict(sorted(skeleton.roles.items())),
        "props": [asdict(prop) for prop in motion.props],
        "arrays": [[name, array.shape] for name, array in arrays.items()],
    }
    head = MAGIC + json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    padding = b" " * (-(len(head) + 1) % FLOAT.itemsize)
    numbers = (np.ascontiguousarray(array, FLOAT).ravel() for array in arrays.values())
    return [memoryview(head + padding + b"\n"), *(each.view("u1").data for each in numbers)]


def unpack_motion(data: bytes) -> Motion:
    if not data.startswith(MAGIC):
        raise ArchiveError(
            "newer-release", "This motion is in a layout from a newer release. Update the software."
        )
    position = data.index(b"\n", len(MAGIC)) + 1
    header = json.loads(data[len(MAGIC) : position])
    arrays = {}
    for name, shape in header["arrays"]:
        arrays[name] = np.frombuffer(data, FLOAT, math.prod(shape), position).reshape(shape)
        position += arrays[name].nbytes
    # Caches keep skeletons, and through a view each would keep its whole take.
    skeleton = Skeleton(
        names=tuple(header["names"]),
        parents=tuple(header["parents"]),
        offsets=arrays["offsets"].copy(),
        end_sites=frozenset(header["end_sites"]),
        roles=header["roles"],
        t_pose=arrays["t_pose"].copy(),
    )

    def named(kind: str) -> dict[str, Array]:
        return {
            key.removeprefix(kind): rows for key, rows in arrays.items() if key.startswith(kind)
        }

    return Motion(
        skeleton,
        header["frame_time"],
        arrays["rotations"],
        translations={int(joint): rows for joint, rows in named("translations/").items()},
        tracks=named("tracks/"),
        props=tuple(Prop(**prop) for prop in header["props"]),
    )


def model_to_json(model: MassModel) -> dict[str, Any]:
    return {name: asdict(model.segments[name]) for name in SEGMENTS}


def model_from_json(rows: dict[str, Any]) -> MassModel:
    return MassModel(
        {
            name: Segment(row["mass_kg"], row["centre"], tuple(row["radii"]))
            for name, row in rows.items()
        }
    )
