"""The largest input that the archive takes."""

from collections.abc import Callable
from contextvars import ContextVar

from archive.errors import ArchiveError

FILE_BYTES = 512 * 2**20
JOINTS = 1_000
JOINT_FRAMES = 20_000_000
SEQUENCE_JOINT_FRAMES = 40_000_000  # of all dancers together; a render holds 60 bytes for each

# Work that holds several copies of a motion has less room than JOINT_FRAMES in a small memory.
BASE_MEMORY_GB = 4
MEASURING = 10_000_000  # frames times joints in that memory, at up to 300 bytes for each
RESHAPING = 5_000_000  # at up to 600 bytes
FEWEST_JOINTS = 30  # contacts and physics take as much for a frame, however few the joints are

room_check: ContextVar[Callable[[float], None] | None] = ContextVar("room_check", default=None)
"""Set by `memory.within`, so that the engine need know nothing of the machine."""


def check_file_size(size: int) -> None:
    if size > FILE_BYTES:
        raise ArchiveError(
            "file-too-large",
            "The file is {size:.0f} MiB, over the limit of {file_bytes} MiB a file. Split the "
            "take and import the parts.",
            size=size / 2**20,
            file_bytes=FILE_BYTES // 2**20,
        )


def check_motion_size(frames: float, joints: int) -> None:
    if joints > JOINTS:
        raise ArchiveError(
            "too-many-joints",
            "The skeleton is over the limit of {joints:,} joints. Export the body's joints alone.",
            joints=JOINTS,
        )
    if frames * joints > JOINT_FRAMES:
        raise ArchiveError(
            "motion-too-large",
            "{frames:,.0f} frames of {joints} joints is over the limit of {joint_frames:,} for "
            "frames times joints. Use a shorter motion or a lower frame rate.",
            frames=frames,
            joints=joints,
            joint_frames=JOINT_FRAMES,
        )
    if check := room_check.get():
        check(size_of(frames, joints))


def check_sequence_size(joint_frames: int) -> None:
    if joint_frames > SEQUENCE_JOINT_FRAMES:
        raise ArchiveError(
            "sequence-too-large",
            "The dancers together have at least {joint_frames:,} frames times joints, over the "
            "limit of {sequence_joint_frames:,} for a sequence. Split it, or use fewer dancers, "
            "fewer repeats or a lower frame rate.",
            joint_frames=joint_frames,
            sequence_joint_frames=SEQUENCE_JOINT_FRAMES,
        )


def size_of(frames: float, joints: int) -> float:
    return frames * max(joints, FEWEST_JOINTS)
