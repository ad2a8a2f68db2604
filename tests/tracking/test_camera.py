import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from archive.media.tracking.camera import CameraTracker

SIZE = (640, 360)


def scenery(seed):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(500, 900)), 2)
    return Image.fromarray((128 + 50 * noise / noise.std()).clip(0, 255).astype(np.uint8))


def view(scene, right=0.0, down=0.0, zoom=1.0):
    centre, half = np.array([400 + right, 230 + down]), np.divide(SIZE, 2 * zoom)
    return scene.resize(SIZE, box=(*(centre - half), *(centre + half)))


def watched(pictures):
    camera = CameraTracker(SIZE)
    for picture in pictures:
        camera.add(picture, [])
    return camera


def test_a_pan_is_measured_though_a_caption_stays_put():
    scene, caption = scenery(1), scenery(2).crop((0, 0, 300, 80))
    pictures = [view(scene, 5.3 * n, -0.4 * n) for n in range(20)]
    for picture in pictures:
        picture.paste(caption, (0, 280))
    camera = watched(pictures)
    assert camera.shifts() == pytest.approx(np.arange(20)[:, None] * [-5.3, 0.4], abs=2.5)
    assert camera.cuts() == ()


def test_a_zoom_is_measured_and_is_no_shift():
    scene, zooms = scenery(1), np.linspace(1, 1.15, 20)
    camera = watched(view(scene, zoom=zoom) for zoom in zooms)
    assert camera.zooms() == pytest.approx(zooms, abs=0.01)
    assert np.abs(camera.shifts()).max() < 1


def test_a_passing_figure_and_a_flash_are_no_motion_and_no_cut():
    still, figure = view(scenery(1)), scenery(2).crop((0, 0, 110, 300))
    pictures = [still.copy() for _ in range(20)]
    for n, picture in enumerate(pictures):
        picture.paste(figure, (100 + 8 * n, 30))
    pictures[9] = pictures[9].point(lambda level: min(255, level + 90))
    camera = watched(pictures)
    assert np.abs(camera.shifts()).max() < 0.5
    assert camera.cuts() == ()


def test_cuts_are_found_between_scenes_and_within_one_view():
    first, second = view(scenery(1)), view(scenery(2))
    later = second.copy()
    later.paste(0, (300, 60, 360, 320))
    camera = watched([first] * 6 + [second] * 6 + [later] * 6)
    assert camera.cuts() == (6, 12)
    assert np.abs(camera.shifts()).max() < 0.5
