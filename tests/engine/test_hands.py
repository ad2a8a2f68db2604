from dataclasses import replace

import pytest

from archive.engine.kinematics.body.hands import hand_of
from archive.engine.kinematics.skeleton import FINGERS, SIDES
from tests.motions import read, stand_in


@pytest.mark.parametrize("side", SIDES)
def test_a_hand_with_no_fingers_lies_palm_down(side):
    hand = hand_of(stand_in("turn").skeleton, side)
    assert "thumb" not in hand.fingers
    assert hand.along == pytest.approx([1 if side == "left" else -1, 0, 0], abs=0.01)
    assert hand.thumbward == pytest.approx([0, 0, 1], abs=0.01)


@pytest.mark.parametrize("rig", ["mixamo", "axis-neuron", "rokoko", "unity"])
@pytest.mark.parametrize("side", SIDES)
def test_fingers_are_found_by_shape_as_they_are_named(captures, rig, side):
    skeleton = read(captures / f"exporters/{rig}.bvh").skeleton
    hand = hand_of(skeleton, side)
    assert tuple(hand.fingers) == FINGERS
    for name in ("thumb", "index", "ring"):
        assert name in skeleton.names[hand.fingers[name].joints[0]].lower()
    nameless = replace(skeleton, names=tuple(f"j{n}" for n in range(len(skeleton))))
    assert hand_of(nameless, side).fingers == hand.fingers
