"""Holds at the command line, from setting one to the sheet and the figure that show it."""

import json
import re

import pytest

from archive import Archive
from archive.engine.staging.holds.spacing import spacing_for
from archive.models.sequences import SequenceRow
from tests.conftest import Shell
from tests.motions import sketch_file
from tests.render.test_cue_sheet import own_words, pages_of


def stock(archive):
    archive.versions.import_file(sketch_file("sway-step"), operation="keyframes", name="sway-step")
    cast = [{"name": name, "position": (2 * x, 0)} for x, name in enumerate("abc", -1)]
    sections = [{"parts": ["sway-step"]}] * 3
    archive.sequences.add("piece", tempo=96, dancers=cast, sections=sections)


@pytest.fixture
def place(sqlite_places):
    return sqlite_places.new(stock)


@pytest.fixture
def piece(place):
    return lambda verb, *words: Shell(place).json("sequence", verb, "piece", *words)["sequence"]


def stored(place):
    with Archive(place) as archive, archive._database.read() as session:
        return json.dumps(session.query(SequenceRow).one().options)


def test_a_hold_is_set_listed_and_removed_without_a_trace(place, piece):
    piece("formation", 1, "--shape", "line")
    before = stored(place)
    sections = piece("hold", 2, "--by", "Elbows", "--who", "a,b")["sections"]
    assert sections[1]["holds"] == [
        {"by": "elbows", "who": ["a", "b"], "ring": False, "height": "low"}
    ]
    assert sections[0]["formation"]["spacing"] == spacing_for("elbows").usual
    assert "a, b: elbows linked" in Shell(place)("sequence", "show", "piece").stdout
    piece("hold", 2, "--remove")
    assert stored(place) == before and "holds" not in before and "spaced" not in before


@pytest.mark.slow
def test_a_stated_spacing_is_kept_until_it_is_cleared(piece):
    def spacing(*words):
        piece(*words)
        return piece("show")["sections"][0]["formation"]["spacing"]

    piece("hold", 1)
    usual = spacing_for("hands").usual
    assert spacing("formation", 1, "--shape", "line") == usual
    assert spacing("formation", 1, "--spacing", 1.5) == 1.5
    assert spacing("formation", 1, "--turn", 10) == 1.5
    assert spacing("formation", 1, "--spacing", "") == usual


@pytest.mark.slow
def test_the_cue_sheet_says_whose_hand_to_take_and_when_to_let_go(place, piece):
    piece("hold", 1, "--close-up", "--by", "hands")
    piece("hold", 2, "--height", "high")
    with Archive(place) as archive:
        archive.sequences.render("piece")
        pages = pages_of(archive, "piece")
        chinese = "".join("".join(pages_of(archive, "piece", lang="zh")).split())
    words = own_words(pages, "b")
    assert (
        "first eight, count 1 Take dancer a's left hand in your right hand. "
        "Take dancer c's right hand in your left hand."
    ) in words
    assert "second eight, count 1 Keep hold, and raise your hands." in words
    assert re.search("second eight, count 7 Let go of dancers a and c", words)
    assert "dancer c" not in own_words(pages, "a")
    assert any("Everyone: hand in hand, held high." in page for page in pages)
    assert "用你的右手拉住舞者a的左手。" in chinese and "松开舞者a和c。" in chinese
    english, chinese = (Shell(place)("--lang", to, "show", "piece-a").stdout for to in ("en", "zh"))
    assert "hands, left arm with dancer b's right arm, 0s to 10s" in english
    assert "拉手、左臂与舞者 b 的右臂相连" in chinese
    assert "piece, state 3" in chinese and not re.search("hands|left|low", chinese)
