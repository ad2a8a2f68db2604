import pytest

from archive import ArchiveError
from tests.motions import edit, run, stand_in


def test_keys_are_met():
    text = "[[key]]\nat = 1\nLEFT_ARM = [90, 90, 0, 0]\nleft-foot = [0.3, 0.2, 0.2]"
    motion = edit("keyframes", file=text.encode())
    assert len(motion) == 61
    assert motion.position("left-toe")[-1] == pytest.approx([0.3, 0.215, 0.2], abs=1e-3)
    arm = motion.position("left-hand") - motion.position("left-shoulder")
    assert arm[-1] == pytest.approx([0, 0, 0.53], abs=1e-3)


def test_a_cycle_advances():
    at = stand_in("run").world.positions
    assert (at[84] - at[42]) == pytest.approx(at[0] * 0 + [0, 0, 2.1], abs=1e-3)


def test_a_foot_out_of_reach_is_reported():
    assert (
        "too short" in run("keyframes", file=b"[[key]]\nat = 1\nleft-foot = [2, 0, 0]").warnings[0]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[key]\n", "line 1"),
        ("fps = 30", "'key' is required"),
        ("[[key]]\nturn = 1", "Key 1: 'at' needs 1 number"),
        ("[[key]]\nat = 0\ntail = 1", "'tail' is unknown"),
        ("[[key]]\nat = 0\npelvis = [0, nan, 0]", "'pelvis' needs 3 numbers"),
        ("[[key]]\nat = 0\nturn = 1\n[[key]]\nat = 0\nturn = 2", "set twice"),
        ("[[key]]\nat = 0\nturn = 1\nTurn = 2", "comes twice"),
        ('[[key]]\nat = 0\n"turn\u200b" = 1', r"'turn\\u200b' is unknown"),
        ("[[key]]\nat = 99999", "over the limit"),
    ],
)
def test_a_bad_file_names_the_cause(text, message):
    with pytest.raises(ArchiveError, match=message):
        run("keyframes", file=text.encode())
