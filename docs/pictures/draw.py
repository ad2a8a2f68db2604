"""Makes the README's pictures from the demo: `make pictures`."""

import asyncio
import contextlib
import tempfile
from pathlib import Path

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from archive import Archive
from archive.exports.drawing.braille import BLANK, DOT_BITS
from archive.store.demo import GROUP, run_demo
from archive.tui.app import ArchiveApp

HERE = Path(__file__).resolve().parent
COLUMNS, ROWS, WIDE, HIGH = 132, 38, 18, 36


def picture_of(strips):
    """Braille is drawn dot by dot, since few fonts have it."""
    picture = Image.new("RGB", (COLUMNS * WIDE, ROWS * HIGH))
    pen, font = ImageDraw.Draw(picture), ImageFont.truetype(findfont("DejaVu Sans Mono"), 30)
    for row, strip in enumerate(strips):
        cells = [(letter, segment.style) for segment in strip for letter in segment.text]
        for column, (letter, style) in enumerate(cells):
            x, y = column * WIDE, row * HIGH
            ink, ground = (
                c.get_truecolor() if c else "#121212" for c in (style.color, style.bgcolor)
            )
            pen.rectangle((x, y, x + WIDE, y + HIGH), ground)
            if not 0 <= (dots := ord(letter) - BLANK) < 256:
                pen.text((x, y), letter, ink, font)
                continue
            for down, across in zip(*(DOT_BITS & dots).nonzero(), strict=True):
                pen.circle((x + (across + 0.5) * WIDE / 2, y + (down + 0.5) * HIGH / 4), 3.2, ink)
    return picture.reduce(2)


async def screenshot(archive):
    app = ArchiveApp(archive, "en")
    app.sequence_name = GROUP
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        for key in ("s", "space", "right", *["right_curly_bracket"] * 5):
            await pilot.press(key)
            await pilot.pause(0.3)
            while app.busy or app.background:
                await pilot.pause(0.05)
        picture_of(app.screen._compositor.render_strips()).save(HERE / "tui.png", optimize=True)


with (
    tempfile.TemporaryDirectory() as folder,
    contextlib.chdir(folder),
    Archive("demo.db", user="demo", create=True) as archive,
):
    list(run_demo(archive))
    archive.location = "demo.db"
    options = {"before": "stand-in-curve@1", "overlay": ["centre", "balance"], "width": 640}
    options |= {"view": "front", "fps": 15}
    archive.versions.export("stand-in-curve@2", HERE / "before-after.gif", options, force=True)
    options = {"from_": "26.5s", "to": "34.5s", "fps": 10, "width": 640}
    archive.versions.export(GROUP, HERE / "piece.gif", options, force=True)
    asyncio.run(screenshot(archive))
