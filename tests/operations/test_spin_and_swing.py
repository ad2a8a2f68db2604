"""`spin` and `swing`, and the grip that they start from."""

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.edits.technique.holding import chest_axes
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.vectors import length
from tests.motions import apart, edit, faults, gripping, read, run, sharpest
from tests.operations.test_toss import assert_served, ball_of, holding

pytestmark = pytest.mark.slow
SPAN = {"from_": "0.2s", "to": "4.2s"}


def assert_back_in_the_grip(result, source):
    outside = (source.times < 0.2) | (source.times > 4.2)
    assert not apart(result.motion, source)[outside].any()
    assert length(ball_of(result.motion).centres - ball_of(source).centres)[outside].max() < 1e-9
    assert sharpest(result.motion) < max(60, 1.2 * sharpest(source))
    assert_served(result.motion, source)
    assert not result.warnings
    assert not [fault for fault in faults(result.motion) if fault.startswith("prop")]


@pytest.mark.parametrize("on", ["both-hands", "left-hand", "right-hand"])
def test_a_ball_spins_on_top_of_one_hand_at_its_rate(on):
    source = holding(on=on)
    result = run("spin", source, **SPAN, hand="left", rate=-2)
    ball, middle = ball_of(result.motion), source.frames_in(2.2)
    spin = turns_between(ball.rotations)[middle] / source.frame_time
    assert spin == pytest.approx([0, -4 * np.pi, 0], abs=1e-6)
    assert ball.holders["left-hand"][middle] == pytest.approx(1)
    assert (ball.centres - result.motion.position("left-hand"))[middle, 1] > 0.21
    assert_back_in_the_grip(result, source)


@pytest.mark.parametrize(
    ("hand", "plane", "axes"),
    [
        ("right", "vertical", [2, 1]),
        ("both", "vertical", [0, 1]),
        ("left", "horizontal", [2, 0]),
        ("both", "horizontal", [2, 0]),
    ],
)
def test_a_swing_makes_its_turns_in_its_plane_and_either_way(hand, plane, axes):
    source, went = holding(), []
    for reverse in (False, True):
        result = run("swing", source, **SPAN, hand=hand, plane=plane, turns=2, reverse=reverse)
        places = chest_axes(source).from_stage(ball_of(result.motion).centres)
        places = places[source.frames_in(1) : source.frames_in(3.4)]
        assert np.ptp(places[:, 3 - sum(axes)]) < 0.12
        assert np.ptp(places[:, axes], axis=0).min() > 0.6
        spokes = (places - (places.max(0) + places.min(0)) / 2)[:, axes] @ [1, 1j]
        went.append(np.diff(np.unwrap(np.angle(spokes))).sum() / (2 * np.pi))
        assert_back_in_the_grip(result, source)
    assert np.abs(went) == pytest.approx(2, abs=0.15)
    assert went[0] * went[1] < 0


def test_what_is_too_quick_is_refused_and_what_is_too_heavy_is_said():
    with pytest.raises(ArchiveError, match=r"at least 5\.1 s"):
        run("swing", holding(), **SPAN, turns=5)
    result = run("swing", holding(mass=50), **SPAN, hand="left")
    assert result.warnings[0].code == "technique-beyond-strength"


def test_a_ball_in_the_air_cannot_be_spun():
    with pytest.raises(ArchiveError, match=r"not in the dancer's grip at 1\.52 s"):
        run("spin", edit("toss", holding(), at="1.5s"), **SPAN)


@pytest.mark.parametrize("size", [0.3, 0.5])
def test_a_grip_leaves_the_face_clear(captures, size):
    made = gripping(read(captures / "vietnamese-dance/DangHoa.bvh"), size=size)
    head = capsules_of(made.skeleton).anchors(made.world)[:, -1]
    assert np.abs(ball_of(made).centres - head)[:, 1].min() > size / 2
