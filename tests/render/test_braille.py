import numpy as np

from archive.exports.drawing.braille import draw
from archive.exports.drawing.camera import Camera
from archive.exports.drawing.scene import Lines, scene_of
from tests.motions import stand_in


def picture(lines):
    rows = draw(
        [Lines("left", np.array([lines], float))],
        0,
        Camera(0, 0, np.zeros(3), 8),
        columns=4,
        rows=2,
    )
    return ["".join(text for text, _ in row) for row in rows]


def test_lines_land_on_their_dots_and_are_cut_at_the_edge():
    assert picture([[[-1e6, 3.5, 0], [1e6, 3.5, 0]]]) == ["⠉⠉⠉⠉", "    "]
    assert picture([[[0.5, -9, 0], [0.5, 9, 0]]]) == ["  ⡇ ", "  ⡇ "]
    assert picture([[[50, 0, 0], [60, 1, 0]], [[np.nan] * 3] * 2]) == ["    ", "    "]


def test_seen_from_the_front_the_dancer_s_left_is_on_our_right():
    scene = scene_of([stand_in("greeting")])
    rows = draw(scene.shapes, 1.5, Camera(0, 0, scene.focus[90], scene.size), 60, 20)
    styles = [[style for text, style in row for _ in text] for row in rows]
    assert (
        np.nonzero(np.equal(styles, "left"))[1].min()
        >= 30
        >= np.nonzero(np.equal(styles, "right"))[1].max()
    )
