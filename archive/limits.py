"""The largest input that the archive takes."""

from archive.errors import ArchiveError

FILE_BYTES = 512 * 2**20
JOINTS = 1_000
JOINT_FRAMES = 20_000_000
SEQUENCE_JOINT_FRAMES = 40_000_000  # of all dancers together; a render holds 60 bytes for each


def check_file_size(size: int) -> None:
    if size > FILE_BYTES:
        raise ArchiveError(
            f"The file is {size / 2**20:.0f} MiB, over the limit of {FILE_BYTES // 2**20} MiB "
            "a file. Split the take and import the parts."
        )


def check_motion_size(frames: float, joints: int) -> None:
    if joints > JOINTS:
        raise ArchiveError(
            f"The skeleton is over the limit of {JOINTS:,} joints. Export the body's joints alone."
        )
    if frames * joints > JOINT_FRAMES:
        raise ArchiveError(
            f"{frames:,.0f} frames of {joints} joints is over the limit of {JOINT_FRAMES:,} for "
            "frames times joints. Use a shorter motion or a lower frame rate."
        )


def check_sequence_size(joint_frames: int) -> None:
    if joint_frames > SEQUENCE_JOINT_FRAMES:
        raise ArchiveError(
            f"The dancers together have at least {joint_frames:,} frames times joints, over the "
            f"limit of {SEQUENCE_JOINT_FRAMES:,} for a sequence. Split it, or use fewer dancers, "
            "fewer repeats or a lower frame rate."
        )
