import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.edits.similarity import Drag, displacement
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import FORWARD, length
from tests.motions import apart, dragged, edit, run, sharpest, stand_in

T = np.linspace(0, 1, 61)
CURVE = np.stack([T, 0.2 * np.sin(5 * T), 0.1 * T**2], 1)


def test_every_point_keeps_its_triangle_similar():
    by = np.array([0.05, 0.1, -0.08])
    moved = CURVE + displacement(CURVE, Drag(0, 25, 60, by))
    assert moved[25] == pytest.approx(CURVE[25] + by)
    for anchor, points in ((0, slice(1, 25)), (60, slice(26, 60))):
        scale = length(moved[25] - CURVE[anchor]) / length(CURVE[25] - CURVE[anchor])
        for corner in (anchor, 25):
            assert length(moved[points] - moved[corner]) == pytest.approx(
                scale * length(CURVE[points] - CURVE[corner])
            )


def test_in_a_view_it_is_the_paper_s_complex_formula():
    moved = CURVE + displacement(CURVE, Drag(0, 60, 60, np.array([-0.1, 0.3, 0]), normal=FORWARD))
    b = CURVE[:, 0] + 1j * CURVE[:, 1]
    assert moved[:, 0] + 1j * moved[:, 1] == pytest.approx(
        b[0] + (b - b[0]) * (b[60] - 0.1 + 0.3j - b[0]) / (b[60] - b[0])
    )
    assert np.array_equal(moved[:, 2], CURVE[:, 2])


@pytest.mark.parametrize("sigma", [None, 8])
@pytest.mark.parametrize("size", [0, 1e-4, 0.3], ids=["still", "trembling", "closed loop"])
def test_a_still_hand_or_a_closed_loop_gets_a_plain_shift(size, sigma):
    loop = size * np.stack([np.cos(4 * np.pi * T), np.sin(4 * np.pi * T), T / 100], 1)
    by = np.array([0, 0, 0.1])
    move = displacement(loop, Drag(0, 30, 60, by, sigma))
    assert move[30] == pytest.approx(by) and not move[[0, 60]].any()
    assert length(move).max() < 0.1001 and length(np.diff(move, axis=0)).max() < 0.01


@pytest.mark.parametrize(
    ("part", "by"),
    [
        ("left-hand", (-0.05, 0.1, -0.05)),
        ("head", (0.1, -0.03, 0)),
        ("pelvis", (0.05, -0.1, 0)),
        ("right-elbow", (-0.07, 0.02, -0.03)),
        ("left-knee", (0.05, 0, 0)),
    ],
)
def test_each_part_arrives_and_the_feet_stay(part, by):
    clip = stand_in("greeting")
    edited = edit("drag", clip, joint=part, at="3s", by=by, sigma="0.4s")
    miss = length(edited.position(part)[180] - clip.position(part)[180] - by)
    assert miss < (0.03 if part.endswith(("elbow", "knee")) else 0.002)
    for toe in ("left-toe", "right-toe"):
        assert length(edited.position(toe) - clip.position(toe)).max() < 0.002
    assert sharpest(edited) < sharpest(clip) + 3


def test_a_planted_foot_moves_as_a_footprint_or_lifts_but_never_slides():
    step, standing = stand_in("sway-step"), stand_in("greeting")
    wider = edit("drag", step, joint="left-foot", at="2s", by="0.1,0,0", sigma="0.4s")
    assert (wider.position("left-toe") - step.position("left-toe"))[100:150] == pytest.approx(
        np.tile([0.1, 0, 0], (50, 1)), abs=0.003
    )
    assert dragged(wider) < dragged(step) + 0.01
    lifted = edit("drag", standing, joint="left-foot", at="2s", by="0,0.2,0.1", sigma="0.3s")
    assert lifted.position("left-toe")[120, 1] == pytest.approx(0.215, abs=0.002)
    with pytest.raises(ArchiveError, match="would slide"):
        run("drag", standing, joint="left-foot", at="2s", by="0.1,0,0", sigma="0.3s")


def test_an_unreachable_target_names_one_that_works():
    request = {"joint": "left-hand", "at": "2.4s", "sigma": "0.3s"}
    with pytest.raises(ArchiveError, match="cm short") as refusal:
        run("drag", stand_in("greeting"), by="2,0,0", **request)
    nearest = refusal.value.message.values["nearest"]
    assert f"'by'={nearest}." in str(refusal.value)
    assert run("drag", stand_in("greeting"), by=nearest, **request).report["missed_at_key_cm"] < 1


def test_a_dragged_hand_takes_few_passes_over_the_skeleton(monkeypatch):
    """The editor draws the result after each key, so each pass more is felt."""
    motion, passes, pose = stand_in("greeting"), [], Skeleton.pose
    request = {"joint": "left-hand", "at": "1s", "by": "0,0.03,0"}
    edit("drag", motion, **request)  # what is known of the source stays known
    monkeypatch.setattr(Skeleton, "pose", lambda *given: passes.append(1) or pose(*given))
    assert apart(edit("drag", motion, **request), motion).max() > 0.02
    assert len(passes) <= 2  # before and after what only rounding changed is put back
