"""Reads a sound file through ffmpeg, whole or not at all."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from archive.errors import ArchiveError
from archive.media import ffmpeg
from archive.media.cut_off import ENDS_EARLY, lacks_its_end
from archive.messages import Phrase

SOUND_FORMATS = "wav,mp3,ogg,flac,mov,aac,aiff,matroska,asf"  # none can point to another file
STATE_THEIR_LENGTH = ("mp3", "flac", "mov", "aiff")
SLACK_S = 0.5  # a stated length may include the encoder's padding
NO_FFMPEG = Phrase("Reading music needs ffmpeg, which is not installed. Install it.")


def convert_sound(
    name: str, data: bytes, output: Sequence[str], longest_s: float | None = None
) -> bytes:
    """Return what ffmpeg writes with the options `output`. Time 0 is the file's first sample."""
    with TemporaryDirectory() as folder:  # not a pipe, as an .m4a has its index at the end
        source, result = Path(folder, "music"), Path(folder, "result")
        source.write_bytes(data)
        words = [ffmpeg.program("ffmpeg", NO_FFMPEG), "-v", "error", *_source(source)]
        words += ["-map", "0:a:0", "-af", "asetpts=N/SR/TB", "-progress", "-", *output]
        words += ["-t", ffmpeg.decimal(longest_s)] if longest_s else []
        done = ffmpeg.run([*words, str(result)])
        progress = re.findall(rb"out_time_us=(\d+)", done.stdout)
        end = int(progress[-1]) / 1e6 if progress else 0.0
        if done.returncode or not end:
            if ENDS_EARLY.search(done.stderr) or lacks_its_end(source, ""):
                raise ArchiveError(
                    "cut-off", "'{name}' is cut off. Copy it again from its source.", name=name
                )
            raise ArchiveError(
                "no-sound",
                "ffmpeg found no sound in '{name}'. Use a .wav, .mp3, .m4a or .flac.",
                name=name,
            )
        is_limited = longest_s is not None and end > longest_s - SLACK_S
        if not is_limited and (ENDS_EARLY.search(done.stderr) or _should_last_longer(source, end)):
            raise ArchiveError(
                "cut-off",
                "'{name}' is cut off after {end:.1f} s. Copy it again from its source, or save "
                "what is left as a new file.",
                name=name,
                end=end,
            )
        return result.read_bytes()


def check_sound(name: str, data: bytes) -> None:
    """Refuse a file that has no sound or is cut off."""
    convert_sound(name, data, ["-f", "crc"])


def _source(path: Path) -> list[str]:
    return ["-format_whitelist", SOUND_FORMATS, "-i", str(path)]


def _should_last_longer(path: Path, end: float) -> bool:
    words = [ffmpeg.program("ffprobe", NO_FFMPEG), "-v", "warning", *_source(path), "-of", "json"]
    words += ["-select_streams", "a:0", "-show_entries", "stream=duration:format=format_name"]
    done = ffmpeg.run(words)
    if done.returncode:
        return True
    found = json.loads(done.stdout)
    container = found["format"]["format_name"].split(",")[0]
    if container in STATE_THEIR_LENGTH and b"Estimating duration" not in done.stderr:
        return end < float(found["streams"][0].get("duration", 0)) - SLACK_S
    return lacks_its_end(path, container)
