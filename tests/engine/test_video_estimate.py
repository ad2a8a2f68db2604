"""From a synthetic tracker's landmarks back to the motion that was filmed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.fitting.body import TEMPLATE
from archive.engine.fitting.video.doubts import moving_camera
from archive.engine.fitting.video.estimate import estimate
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.vectors import FORWARD, length
from tests.engine.filming import filmed, on_template, with_frames
from tests.motions import edit, placed, stand_in


@cache
def dance(name):
    return placed(edit("level", on_template(stand_in(name))), 30, 0, -1)


def errors(found, truth):
    """The mean of a pose's from the pelvis, and the RMS of the travel's."""
    a, b = (motion.world.positions for motion in (found, truth))
    travel = length((a - a[:1] - b + b[:1])[:, 0])
    return length(a - a[:, :1] - b + b[:, :1]).mean(), np.sqrt((travel**2).mean())


@pytest.mark.parametrize("name", ["jump", "sway-step"])
def test_the_dance_comes_back_on_a_level_floor(name):
    truth = dance(name)
    found = estimate(filmed(truth), TEMPLATE.height)
    pose, travel = errors(found.motion, truth)
    assert pose < 0.05 and travel < 0.12
    assert found.motion.skeleton.height == pytest.approx(TEMPLATE.height)
    pitch = np.degrees(np.arcsin(quat.rotate(found.camera.rotation, -FORWARD)[1]))
    assert pitch == pytest.approx(-8, abs=3)
    contacts = find_contacts(found.motion)
    assert abs(contacts.flight.sum() - find_contacts(truth).flight.sum()) <= 2
    assert np.abs(contacts.floor.under(found.motion.position("pelvis"))).max() < 0.03
    assert (found.doubtful, found.lost, found.camera_moves) == ([], [], []) and found.error_px < 5


def test_a_loss_a_cut_a_pan_and_hidden_legs_are_named():
    seen = with_frames(filmed(dance("sway-step")), slice(20, 30), lambda points: np.nan)
    visibility, pan = seen.visibility.copy(), np.clip(np.arange(len(seen.image)) - 115, 0, 20) * 4.0
    visibility[80:95, 25:] = 0.1
    seen = replace(seen, visibility=visibility, cuts=(55,), camera_shift=np.outer(pan, [1, 0]))
    found = estimate(seen, TEMPLATE.height)
    doubted = {frame for span in found.doubtful for frame in range(span.start, span.stop)}
    assert found.lost == [slice(20, 30)] and found.motion.is_finite
    assert {55, 85, 125} <= doubted and not {5, 25, 70} & doubted
    assert [span.start < 125 < span.stop for span in found.camera_moves] == [True]


def test_legs_that_the_tracker_exchanged_are_given_back():
    truth, order = (
        dance("sway-step")[:60],
        [*range(25), *(n + 1 if n % 2 else n - 1 for n in range(25, 33))],
    )
    seen = filmed(truth)
    exchanged = with_frames(seen, slice(30, 36), lambda points: points[:, order])
    a, b = (estimate(each, TEMPLATE.height).motion for each in (seen, exchanged))
    assert errors(a, b)[0] < 1e-6


def test_a_glimpse_is_refused():
    seen = with_frames(filmed(dance("jump")), slice(3, None), lambda points: np.nan)
    with pytest.raises(ArchiveError, match="too few frames"):
        estimate(seen, 1.7)


def test_a_zoom_is_a_moving_camera():
    seen = filmed(dance("jump"))
    zoom = 1 + np.clip(np.arange(len(seen.image)) - 60, 0, 30) / 300
    moves = moving_camera(replace(seen, camera_zoom=zoom))
    assert moves[65:85].all() and not moves[:45].any()
