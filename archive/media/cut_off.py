"""Tells a video or sound file that has lost its end, where ffmpeg would read it as a short one."""

import re
from pathlib import Path

ENDS_EARLY = re.compile(rb"moov atom not found|partial file|ended prematurely|Input/output error")
"""What ffmpeg says of an MP4 or Matroska file that is cut off, or of a disk that fails."""

ENDS = 2**17  # bytes to read at each end: more than an Ogg page or an ASF header's start
UNKNOWN_SIZE = 0x7FFF0000  # a program that writes to a pipe states a size above this
MISCOUNTED = 64  # bytes: some programs count their own header twice
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
TRANSPORT_PACKETS = (188, 204)  # from the sync byte to the packet's end
DV_FRAMES = (120_000, 144_000)  # NTSC and PAL


def lacks_its_end(path: Path, container: str) -> bool:
    """Check a file's size against its own structure. `container` is ffprobe's name for it."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(ENDS)
        file.seek(max(0, size - ENDS))
        tail = file.read()
    if head.startswith(b"RIFF"):
        return size + MISCOUNTED < int.from_bytes(head[4:8], "little") < UNKNOWN_SIZE
    if container == "asf":
        properties = head.partition(ASF_FILE_PROPERTIES)[2]
        return size + MISCOUNTED < int.from_bytes(properties[24:32], "little")
    if container == "mpegts":
        return not any(tail[-packet:].startswith(b"\x47") for packet in TRANSPORT_PACKETS)
    if container == "dv":
        return all(size % frame for frame in DV_FRAMES)
    if head.startswith(b"OggS"):
        return _is_part_of_a_page(tail[tail.rfind(b"OggS\0") :])
    return False


def _is_part_of_a_page(page: bytes) -> bool:
    """Measure an Ogg page, whose header of 27 bytes ends with the count of its segments' sizes."""
    if len(page) < 27:
        return True
    header = 27 + page[26]
    return len(page) < header + sum(page[27:header])
