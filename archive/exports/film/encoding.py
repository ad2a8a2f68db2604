"""GIF through Pillow, and MP4 through ffmpeg."""

import io
import json
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from archive.errors import ArchiveError
from archive.exports.bundle import Bundle
from archive.exports.film.soundtrack import Soundtrack
from archive.media.ffmpeg import check_not_stopped, check_room, decimal, program
from archive.messages import Message, Phrase

MOST_GIF_PIXELS = 120 * 20 * 640**2  # frames times width squared: two minutes, as it usually is


def write_gif(
    frames: Iterator[Image.Image], fps: float, bundle: Bundle, colours: Sequence[str]
) -> bytes:
    out = io.BytesIO()
    palette = Image.new("P", (1, 1))
    palette.putpalette(b"".join(bytes.fromhex(colour[1:]) for colour in colours))
    first, *others = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
    ends = [10 * round(100 * n / fps) for n in range(len(others) + 2)]  # it counts in hundredths
    lasts = [b - a for a, b in pairwise(ends)]
    label = json.dumps(bundle.label)
    first.save(
        out, "GIF", save_all=True, append_images=others, duration=lasts, loop=0, comment=label
    )
    return out.getvalue()


def need_ffmpeg() -> str:
    return program(
        "ffmpeg",
        Phrase("An .mp4 needs ffmpeg, which is not installed. Install it, or use .gif or .html."),
    )


def write_mp4(
    frames: Iterator[Image.Image], fps: float, bundle: Bundle, sound: Soundtrack
) -> bytes:
    words = [need_ffmpeg(), "-v", "error"]
    first = next(frames)
    words += f"-f rawvideo -pix_fmt rgb24 -s {first.width}x{first.height}".split()
    words += ["-r", decimal(fps), "-i", "-"]
    with TemporaryDirectory() as name, ThreadPoolExecutor(1) as listener:
        folder = Path(name)
        words += sound.ffmpeg_options(folder)
        about = {"title": bundle.title, "copyright": bundle.terms, "comment": bundle.ids}
        words += [word for key, text in about.items() for word in ("-metadata", f"{key}={text}")]
        words += ["-pix_fmt", "yuv420p", "-movflags", "+faststart", str(folder / "out.mp4")]
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg,
        ):
            assert ffmpeg.stdin and ffmpeg.stderr
            said = listener.submit(ffmpeg.stderr.read)  # not into a file, as the disk may be full
            try:
                with ffmpeg.stdin as pipe:
                    for frame in chain([first], frames):
                        pipe.write(frame.tobytes())
            finally:
                wait([said])
        check_room(said.result())
        check_not_stopped(ffmpeg.wait())
        if ffmpeg.returncode:
            cause = said.result().decode(errors="replace").strip().replace(f"{folder}/", "")
            failure = Message("ffmpeg-failed", "ffmpeg failed: {cause}", cause=cause[-300:])
            if music := sound.music:
                failure = failure.followed_by(Phrase("Is {name} a sound file?", name=music.name))
            raise ArchiveError(failure)
        return (folder / "out.mp4").read_bytes()
