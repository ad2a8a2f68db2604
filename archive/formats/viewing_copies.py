"""Copies of photographs and video that any browser shows.

They carry none of the original's metadata, which can name a person, a device or a home.
"""

import io
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from archive.errors import ArchiveError
from archive.formats.video import check_room, need_ffmpeg

LONGEST_SIDE_PX = 1600
MOST_LINES = 1080
CONTAINERS = "mov,avi,matroska,mpeg,mpegvideo,mpegts,dv,mxf,asf,flv,rm,ogg"  # no playlists
ENCODE = (
    "-vf",
    f"yadif=deint=interlaced,scale=-2:'trunc(min(ih,{MOST_LINES})/2)*2'",
    *("-c:v", "libx264", "-preset", "veryfast", "-crf", "22", "-pix_fmt", "yuv420p"),
)


def photo_copy(data: bytes) -> bytes:
    """An upright JPEG."""
    try:
        with Image.open(io.BytesIO(data)) as original:
            photo = ImageOps.exif_transpose(original)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise ArchiveError("It cannot be read as a picture. Attach a JPEG or a PNG.") from None
    if photo.mode.startswith("I"):  # a scan with 16 bits, which `convert` would cut to white
        photo = photo.convert("I").point(lambda level: level * (1 / 256))
    photo = photo.convert("RGBA")
    photo.thumbnail((LONGEST_SIDE_PX, LONGEST_SIDE_PX))
    plain, out = Image.new("RGB", photo.size, "white"), io.BytesIO()
    plain.paste(photo, mask=photo)
    plain.save(out, "JPEG", quality=88)
    return out.getvalue()


def video_copy(data: bytes) -> bytes:
    """H.264 and AAC in MP4. A picture that is so already is not encoded again."""
    with TemporaryDirectory() as name:
        source, copy = Path(name, "source"), Path(name, "copy.mp4")
        source.write_bytes(data)
        read = [need_ffmpeg(), "-nostdin", "-format_whitelist", CONTAINERS, "-i", str(source)]
        found = subprocess.run(read, capture_output=True).stderr
        picture = re.search(rb"(?m)^ +Stream #.*?: Video: (.*)", found)
        plays = picture and re.match(rb"h264 .*yuvj?420p\([^)]*progressive", picture[1])
        words = [*read, "-map", "0:V:0", "-map", "0:a:0?", *(("-c:v", "copy") if plays else ENCODE)]
        words += ["-c:a", "aac", "-map_metadata", "-1", "-map_chapters", "-1"]
        done = subprocess.run([*words, "-movflags", "+faststart", str(copy)], capture_output=True)
        check_room(done.stderr)
        if done.returncode:
            raise ArchiveError("It cannot be read as a video. Attach an MP4.")
        return copy.read_bytes()
