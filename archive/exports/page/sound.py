"""Whether browsers can play a sound file, judged by its content and not by its name."""

import re

WAVE_CODECS = (1, 3, 6, 7)  # whole numbers, floats, A-law and μ-law
EXTENSIBLE = 0xFFFE
HEADERS = 2**16  # Ogg and Matroska name their codecs within this many bytes


def _is_plain_wave(data: bytes) -> bool:
    at = 12
    while at < len(data) and data[at : at + 4] != b"fmt ":
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        at += 8 + size + size % 2
    codec, within, bits = (int.from_bytes(data[at + n :][:2], "little") for n in (8, 32, 22))
    return (within if codec == EXTENSIBLE else codec) in WAVE_CODECS and bits <= 32


def _untagged(data: bytes) -> bytes:
    """Strip the leading ID3 tags, whose sizes are written seven bits to a byte."""
    while data.startswith(b"ID3"):
        size = sum(byte << 7 * place for place, byte in enumerate(data[9:5:-1]))
        data = data[10 + size :].lstrip(b"\0")
    return data


def media_type(data: bytes) -> str | None:
    """Return the media type of a sound file, or None if most browsers cannot play it.

    They cannot play AIFF, WMA or Apple Lossless, for example.
    """
    data = _untagged(data)
    if data[:4] in (b"RIFF", b"RF64") and data[8:12] == b"WAVE":
        return "audio/wav" if _is_plain_wave(data) else None
    if data.startswith(b"fLaC"):
        return "audio/flac"
    if data.startswith(b"OggS"):
        return "audio/ogg" if re.search(b"\1vorbis|OpusHead|\x7fFLAC", data[:HEADERS]) else None
    if data.startswith(b"\x1a\x45\xdf\xa3"):
        return "audio/webm" if re.search(b"A_(OPUS|VORBIS|AAC|FLAC)", data[:HEADERS]) else None
    if data[4:8] == b"ftyp":
        return "audio/mp4" if re.search(b"stsd.{12}(mp4a|Opus|fLaC)", data, re.S) else None
    if len(data) > 1 and data[0] == 0xFF and data[1] >= 0xE0:
        return {0: "audio/aac", 1: "audio/mpeg"}.get(data[1] >> 1 & 3)  # by the MPEG layer
    return None
