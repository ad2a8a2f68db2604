from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from archive.exports.drawing.camera import Camera, Pinhole
from archive.exports.drawing.picture import Solid, draw
from archive.exports.drawing.raster import facing, fragments
from archive.exports.figure.mesh import ellipsoid

LENS = Pinhole.looking(np.array([0, 0, 4.0]), np.zeros(3), 2 * np.arctan(0.5))


def ball(centre, radius, colour="#ff0000"):
    return Solid(ellipsoid(np.array(centre, float), radius * np.eye(3), 0, 48, 24), [colour])


def drawn(camera, *solids, floor=None):
    picture = Image.new("RGBA", (300, 200))
    draw(picture, camera, solids, floor)
    return np.asarray(picture, float) / 255


def test_a_triangle_covers_the_pixels_whose_centres_are_in_it():
    random = np.random.default_rng(1)
    centres = np.stack([*np.mgrid[:30, :40][::-1] + 0.5, np.ones((30, 40))]).reshape(3, -1)
    for x, y, value in random.uniform(-15, 55, (50, 3, 3)):
        both = np.array([[0, 1, 2], [0, 2, 1]])
        ((pixels, (values,)),) = fragments(x, y, [value], both[facing(x, y, both)], (40, 30))
        shares = np.linalg.solve([x, y, np.ones(3)], centres)
        assert sorted(pixels) == [*np.flatnonzero((shares > 0).all(0))]
        assert values == pytest.approx(value @ shares[:, pixels])


@pytest.mark.parametrize("camera", [LENS, Camera(0, 0, np.zeros(3), 4)])
def test_the_nearer_surface_shows_in_either_order(camera):
    small, large = ball([0, 0, 0.9], 0.3), ball([0, 0, 0], 1, "#0000ff")
    picture = drawn(camera, small, large)
    assert np.array_equal(picture, drawn(camera, large, small))
    assert picture[100, 150, :3].argmax() == 0 and picture[100, 185, :3].argmax() == 2


@pytest.mark.parametrize("depth", [3, 6])
def test_a_pinhole_puts_a_ball_where_the_formula_does(depth):
    lens, centre = replace(LENS, principal_point=(0.4, 0.55)), np.array([0.3, 0.2, 4.0 - depth])
    cover = drawn(lens, ball(centre, 0.25))[..., 3]
    expected = [120 + 200 * 0.3 / depth, 110 - 200 * 0.2 / depth]
    middle = ((np.mgrid[:200, :300][::-1] + 0.5) * cover).sum((1, 2)) / cover.sum()
    assert middle == pytest.approx(expected, abs=0.3)
    assert lens.project(centre, 300, 200) == pytest.approx(expected)
    assert cover.sum() == pytest.approx(np.pi * (200 * 0.25 / depth) ** 2, rel=0.03)


@pytest.mark.parametrize("centre", [[0, 0, 6], [50, 0, 0], [0, 0, 4]])
def test_what_is_behind_beside_or_around_the_camera_is_not_drawn(centre):
    assert not drawn(LENS, ball(centre, 0.5), floor=-20).any()


def test_a_shadow_lies_on_the_floor():
    camera, high = Camera(0, 0.3, np.array([0, 0.5, 0]), 2), ball([0, 1, 0], 0.2)
    assert not drawn(camera, high)[100:].any()
    assert drawn(camera, high, floor=0)[100:, :, 3].max() == pytest.approx(0.2, abs=0.02)
