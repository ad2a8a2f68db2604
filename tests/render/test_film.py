from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor

from archive import InvalidError
from archive.exports.bundle import Bundle, Cue, Performance
from archive.exports.figure import palette_for
from archive.exports.film import captions
from archive.exports.film.frames import frames
from archive.piece.pulse import Pulse
from tests.motions import MODEL, placed, stand_in
from tests.tui.pilots import drive


@pytest.fixture(scope="module")
def piece():
    dancers = tuple(
        Performance(name, name, "0" * 8, "synthetic", motion, MODEL, (Cue(0, 9, step),))
        for name, step, motion in (
            ("A", "turn", placed(stand_in("turn"), 0, -1.5, 0)),
            ("B", "run", placed(stand_in("run"), 90, 0, 0)),
        )
    )
    label, sections = {"origin": "synthetic", "access": "open"}, (Cue(0, 1, "in"), Cue(1, 9, "out"))
    return Bundle(
        "piece", dancers, label, stage=(30, 20), pulse=Pulse.steady(120), sections=sections
    )


def shirt(picture, dancer):
    """The columns and rows of the pixels that have the dancer's hue."""
    hue, saturation, _ = np.asarray(picture.convert("HSV"), int).T
    own = Image.new("RGB", (1, 1), palette_for(dancer)[0]).convert("HSV").getpixel((0, 0))
    return np.nonzero((abs(hue - own[0]) < 4) & (abs(saturation - own[1]) < 15))


def test_the_dancers_fill_the_frame_however_large_the_stage(piece):
    first, last = frames(piece, np.array([0, 1.5]), 640, "front", ())
    assert 0 < shirt(first, 0)[0].min() < 100 and 540 < shirt(last, 1)[0].max() < 639
    assert np.ptp(shirt(first, 0)[0]) > 20


def test_a_followed_dancer_stays_large_in_the_middle(piece):
    for picture in frames(piece, np.array([0, 0.8, 1.5]), 640, "front", (), follow=1):
        x, y = shirt(picture, 1)
        assert abs(np.median(x) - 320) < 80 and np.ptp(y) > 100


def test_a_name_stands_over_each_dancer(piece):
    (picture,) = frames(piece, np.zeros(1), 640, "front", ())
    renamed = replace(piece.performances[0], name="A longer name")
    other = replace(piece, performances=(renamed, piece.performances[1]))
    (longer,) = frames(other, np.zeros(1), 640, "front", ())
    rows, columns = np.nonzero((np.asarray(picture) != np.asarray(longer)).any(2))
    x, y = shirt(picture, 0)
    assert rows.max() < np.median(y) and columns.min() < np.median(x) < columns.max()


def test_the_band_tells_the_section_the_movements_and_the_count(piece):
    assert captions.heading_at(piece, piece.performances, 0.5) == ("in", "turn / run")
    assert captions.heading_at(piece, piece.performances[1:], 0.999) == ("out", "run")

    def marked(seconds):
        band = np.asarray(captions.band(("", ""), seconds, Pulse.steady(120), 640, 20))
        dark = (band == ImageColor.getrgb(captions.PAINT["ink"])).all(2).sum(0)
        return np.flatnonzero(dark > 22).mean()

    places = [marked(count / 2) for count in range(9)]
    assert (np.diff(places[:8]) > 20).all() and places[8] == places[0] == marked(0.4)


@pytest.mark.slow
def test_follow_names_a_dancer_of_a_sequence(troupe, shell):
    shell.location = troupe.location
    shell("export", "pair", "one.gif", "--to", "0.1s", "--follow", "=2")
    hues = [len(shirt(Image.open("one.gif").convert("RGB"), dancer)[0]) for dancer in (0, 1)]
    assert hues[1] > 5 * hues[0] + 1000
    with pytest.raises(InvalidError, match=r"no dancer 'Z'\. Use 1, =2"):
        troupe.versions.export("pair", "z.gif", {"follow": "Z"})
    with pytest.raises(InvalidError, match="needs an ensemble or a sequence"):
        troupe.versions.export("turn", "z.gif", {"follow": "1"})


@pytest.mark.slow
def test_the_export_form_follows_too(troupe):
    async def script(user):
        await user.press("s", "enter", "E")
        await user.fill(file="one.gif", to="0.1s", follow="Z")
        assert "There is no dancer 'Z'" in user.sees
        await user.fill(follow="1")
        assert len(shirt(Image.open("one.gif").convert("RGB"), 0)[0]) > 1000

    drive(troupe, script)
