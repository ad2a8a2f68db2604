"""The figure's fingers in a hold."""

from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import hand_of
from archive.engine.kinematics.vectors import length
from archive.exports.drawing.actor import Actor
from archive.exports.figure import figure_for, figure_of
from archive.exports.figure.grasp import with_fingers_closed
from tests.motions import read, stand_in

pytestmark = pytest.mark.slow


def holding(motion):
    """Return one pose three times: free, with the left hand round a hand, and with it flat."""
    still = replace(
        motion[:3],
        rotations=motion.rotations[[0, 0, 0]],
        translations={joint: rows[[0, 0, 0]] for joint, rows in motion.translations.items()},
    )
    tracks = {"hold/left": np.array([[0.0], [1], [1]]), "palm/left": np.array([[0.0], [0], [1]])}
    return still, replace(still, tracks=tracks)


def assert_the_fingers_close(motion):
    free, held = holding(motion)
    figure, actor = figure_for(held), Actor(held)
    assert figure_for(free) is figure_of(motion.skeleton) and len(figure.names) <= 96
    skins = [actor.solids(frame * held.frame_time)[0].mesh.vertices for frame in range(3)]
    assert length(skins[0] - Actor(free).solids(0)[0].mesh.vertices).max() < 0.003
    wrist = held.world.positions[0, hand_of(held.skeleton, "left").palm]
    tip = figure.bones[:, 0] == figure.names.index("left middle 3")
    _, closed, flat = (length(skin[tip] - wrist).max() for skin in skins)
    assert closed < 0.85 * flat
    assert length(skins[1] - skins[0])[length(skins[0] - wrist) > 0.3].max() < 1e-6


def test_the_fingers_of_a_skeleton_that_has_none_close():
    assert_the_fingers_close(stand_in("greeting"))


@pytest.mark.parametrize("rig", ["cmu-asf-names", "mixamo", "axis-neuron", "openni"])
def test_the_fingers_of_real_rigs_close(captures, rig):
    assert_the_fingers_close(read(captures / "exporters" / f"{rig}.bvh"))


def test_a_character_closes_its_own_fingers_towards_its_palm(captures):
    _, held = holding(read(captures / "exporters" / "axis-neuron.bvh"))
    closed, hand = with_fingers_closed(held), hand_of(held.skeleton, "left")
    assert (
        quat.angle(quat.multiply(quat.inverse(held.rotations[0]), closed.rotations[0])).max() < 1e-6
    )
    tips = (
        closed.world.positions[:, hand.fingers["middle"].end] - closed.world.positions[:, hand.palm]
    )
    undo = quat.multiply(
        held.skeleton.t_pose[hand.palm], quat.inverse(closed.world.rotations[0, hand.palm])
    )
    assert quat.rotate(undo, tips[1] - tips[2])[1] < -0.02
