"""The motion of dancers who hold on to each other."""

from itertools import pairwise

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.between import gaps_between, parts_of
from archive.engine.kinematics.capsules import depths, overlaps_of
from archive.engine.kinematics.skeleton import ARM, SIDES
from archive.engine.kinematics.vectors import FLAT, length, lerp
from archive.engine.memo import Memo
from archive.engine.operations import operation
from archive.engine.operations.base import Inputs
from archive.engine.staging.formations import circle
from archive.engine.staging.holds.spacing import arm_joints, build_of, spacing_for
from archive.engine.staging.incidents import Held, incidents
from tests.motions import apart, bone_lengths, dragged, edit, run, sharpest, stand_in
from tests.operations.test_rounding import rounded_otherwise

SWAY = stand_in("sway-step")
BUILD = build_of(SWAY.skeleton)
COUNT_S = 0.5
SOLOS = Memo()  # most tests dance the same steps


def usual(by, stance="beside"):
    return spacing_for(by, stance, BUILD, BUILD).usual


def line(spacing, facings=(0, 0)):
    return [(spacing * place, 0, facing) for place, facing in enumerate(facings)]


def arms(by, first=0, last=0, dancers="01", sides=("left", "right"), **more):
    times = {"start": {"section": first}, "end": {"section": last, "after": None}}
    return {"by": by, "dancers": tuple(dancers), "sides": sides, **times, **more}


def danced(marks, holds, sections=(6, 2), clips=(SWAY,), **step):
    """Each dancer's result. They dance a clip in each section, on their marks."""
    dancers = []
    for number, (x, z, facing) in enumerate(marks):
        steps = [
            {"section": index, "on": 1 + sum(sections[:index]), "counts": counts}
            | {"route": [(x, z, np.radians(facing))], **step}
            for index, counts in enumerate(sections)
        ]
        cues = {"steps": steps, "tempo": 60 / COUNT_S, "rough": True}
        inputs = [number % len(clips)] * len(steps)
        dancers.append({"name": str(number), "cues": cues, "inputs": inputs})
    entry, inputs = operation("arrange"), Inputs(clips)
    request = entry.request.of({"dancers": dancers, "sections": sections, "holds": holds})
    with SOLOS.run():
        stored = entry.parameters.of(entry.resolve(inputs, request).model_dump(mode="json"))
        return [*entry.outputs(inputs, stored).values()]


def motions(*given, **more):
    return [result.motion for result in danced(*given, **more)]


def closed(motion, side="left"):
    return motion.tracks[f"hold/{side}"][:, 0] > 0.999


def wrist(motion, side):
    return motion.world.positions[:, arm_joints(motion.skeleton, side)[2]]


def overlap(first, second, frames):
    """How deep an arm, up to its cuff, is in an arm, the trunk or the head of the other dancer."""

    def parts(motion):
        found = {"trunk": (parts_of(motion).axes[:, 0], 0.09)}
        found["head"] = parts_of(motion).axes[:, 1], 0.08
        for side in SIDES:
            shoulder, elbow, hand = (motion.position(f"{side}-{joint}") for joint in ARM)
            found[f"{side} upper arm"] = np.stack([shoulder, elbow], 1), 0.035
            found[f"{side} forearm"] = np.stack([elbow, lerp(elbow, hand, 0.8)], 1), 0.03
        return found

    def holds(motion, name):
        return f"hold/{name.split()[0]}" in motion.tracks

    return max(
        overlaps_of(np.stack([a, b], 1)[frames], own_m + their_m).depth.max()
        for own, (a, own_m) in parts(first).items()
        for their, (b, their_m) in parts(second).items()
        if holds(first, own) and (holds(second, their) or "arm" not in their)
    )


def test_hands_are_taken_kept_and_let_go():
    marks = [*line(usual("hands")), (5, 0, 0)]
    (first, second, aside), alone = danced(marks, [arms("hands")]), danced(marks, [])
    grip, times = first.motion.tracks["hold/left"][:, 0], first.motion.times
    assert grip[0] < 0.05 and grip[-1] == 0
    within = (times >= 2 * COUNT_S) & (times <= 4 * COUNT_S)
    assert grip[within].min() == 1
    gap = length(wrist(first.motion, "left") - wrist(second.motion, "right"))[within]
    assert gap.min() > 0.06 and gap.max() < 0.14
    assert np.ptp(bone_lengths(first.motion), axis=0).max() < 1e-9
    assert np.array_equal(first.motion.rotations[-10:], alone[0].motion.rotations[-10:])
    assert np.array_equal(aside.motion.rotations, alone[2].motion.rotations)
    assert aside.report == alone[2].report and not aside.motion.tracks
    assert second.report["holds"] == [
        {"by": "hands", "side": "right", "with": "0", "their_side": "left", "from_s": 0, "to_s": 3}
    ]
    assert all(each.changed for each in first.time_map if each.first < len(times) / 2)


BOTH = [{"sides": ("left", "right")}, {"sides": ("right", "left")}]
BEHIND = [{"sides": (side, side), "one_way": True} for side in ("left", "right")]
STANDINGS = {
    "abreast": ("beside", (0, 0), [{}]),
    "opposed": ("beside", (0, 180), [{"sides": ("left", "left")}]),
    "facing": ("facing", (90, -90), BOTH),
    "in file": ("behind", (90, 90), BEHIND),
    "in a chain": ("behind", (90, 90), [{}]),
}


@pytest.mark.slow
@pytest.mark.parametrize("height", ["low", "high"])
@pytest.mark.parametrize(
    ("by", "standing"),
    [
        *(("hands", each) for each in ("abreast", "opposed", "in a chain")),
        ("both-hands", "facing"),
        *(("elbows", each) for each in ("abreast", "opposed")),
        *((by, each) for by in ("shoulders", "waist") for each in ("abreast", "facing", "in file")),
    ],
)
def test_each_hold_touches_smoothly_and_stays_out_of_the_bodies(by, standing, height):
    stance, facings, links = STANDINGS[standing]
    marks = line(usual(by, stance), facings)
    holds = [arms(by, 1, 1, height=height, **each) for each in links]
    first, second = motions(marks, holds, (2, 8, 2))
    alone, held = motions(marks, [], (2, 8, 2))[0], closed(first)
    assert held.sum() * first.frame_time > 4 * COUNT_S
    one, other = parts_of(first), parts_of(second)
    own = one.names.index("left forearm" if by == "elbows" else "left hand")
    pairs = np.array([(own, part) for part in range(len(other.names))])
    assert gaps_between(one, other, pairs, 1)[held].min(1).max() < 0.05
    assert overlap(first, second, held) < 0.025  # sleeves press on each other
    assert depths(first).max() < depths(alone).max() + 0.02
    assert max(map(sharpest, (first, second))) < max(60, 1.5 * sharpest(alone))


@pytest.mark.slow
def test_a_hold_is_raised_without_letting_go_and_changes_into_another():
    holds = [arms("hands"), arms("hands", 1, 1, height="high"), arms("shoulders", 2, 2)]
    first, second = danced(line(usual("shoulders")), holds, (6, 6, 6))
    motion = first.motion
    low, high = (motion.frames_in(seconds) for seconds in (2, 4.5))
    gap = length(wrist(motion, "left") - wrist(second.motion, "right"))
    assert gap[low:high].max() < 0.14 and closed(motion)[low:high].all()
    drop = (motion.position("left-shoulder") - wrist(motion, "left"))[:, 1]
    assert drop[low] > 0.3 and drop[high] < 0.15
    assert motion.tracks["hold/left"][high:].min() > 0.45
    assert closed(motion)[-1], "a piece that ends in a hold ends joined"
    said = [(hold["by"], hold["from_s"], hold["to_s"]) for hold in first.report["holds"]]
    assert said == [("hands", 0, 6), ("shoulders", 6, 9)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spacing", "code"), [(1.8, "hold-out-of-reach"), (0.35, "hold-too-tight")]
)
def test_a_refused_spacing_names_one_that_would_do(spacing, code):
    with pytest.raises(ArchiveError, match="Section 2: Dancers 0 and 1") as refusal:
        danced(line(spacing), [arms("hands", 1, 1)], (2, 6))
    assert refusal.value.code == code
    first, _ = motions(line(refusal.value.message.values["usual_m"]), [arms("hands", 1, 1)], (2, 6))
    assert closed(first).any()


@pytest.mark.slow
def test_a_hand_with_a_prop_is_refused_and_the_other_is_not():
    marks = line(usual("hands"))
    with pytest.raises(ArchiveError, match="lantern") as refusal:
        danced(marks, [arms("hands")], prop="lantern")
    assert refusal.value.code == "hold-hand-busy"
    holds = [arms("hands", sides=("left", "left"))]
    first, _ = motions(line(0.9, (0, 180)), holds, prop="lantern", prop_on="right-hand")
    assert closed(first).any()


@pytest.mark.slow
def test_a_step_that_spins_is_refused():
    spin = SWAY.moved(quat.yaw(np.linspace(0, 2 * np.pi, len(SWAY))), np.zeros(3))
    with pytest.raises(ArchiveError) as refusal:
        danced(line(usual("hands")), [arms("hands")], (round(spin.duration / COUNT_S), 2), (spin,))
    assert refusal.value.code == "hold-turned-away"


def test_a_hold_must_join_two_of_the_cast():
    for wrong in (arms("hands", dancers="00"), arms("hands", dancers="07"), arms("hands", 0, 5)):
        with pytest.raises(ArchiveError, match="joins two of the dancers"):
            danced(line(1), [wrong])


def ring_of(count, spacing):
    names = [*map(str, range(count)), "0"]
    holds = [arms("hands", dancers=pair, sides=("right", "left")) for pair in pairwise(names)]
    return circle(count, spacing, 180), holds


@pytest.mark.slow
def test_a_wandering_step_is_held_back_by_its_footprints(captures):
    clip = run("import", file=(captures / "vietnamese-dance/ChanQuaTram.bvh").read_bytes()).motion
    marks, holds = ring_of(6, 0.72)
    held = danced(marks, holds, (30, 2), (clip,))
    first, second = held[0].motion, held[1].motion
    alone = motions(marks, [], (30, 2), (clip,))

    def nearest(a, b):
        return length((a.position("pelvis") - b.position("pelvis")) * FLAT)[closed(first)].min()

    assert nearest(*alone[:2]) < 0.4 and nearest(first, second) > 0.55
    assert length(wrist(first, "right") - wrist(second, "left"))[closed(first)].max() < 0.14
    assert dragged(first) < dragged(alone[0]) + 0.1
    assert sharpest(first) < 1.2 * sharpest(alone[0])
    facing = [arms("both-hands", **each) for each in BOTH]
    pair = danced(line(0.7, (90, -90)), facing, (30, 2), (clip,))
    assert "steps-held-back" in [warning.code for warning in pair[0].warnings]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mixamo", "openni", "cmu-motionbuilder", "second-life", "amass"])
def test_palms_meet_on_any_rig(captures, name):
    body = run("import", file=(captures / f"exporters/{name}.bvh").read_bytes()).motion
    clip = edit("retarget", SWAY, body)
    first, second = motions(line(0.85), [arms("hands")], clips=(clip,))
    gap = length(wrist(first, "left") - wrist(second, "right"))[closed(first)]
    assert gap.min() > 0.04 and gap.max() < 0.16
    shoulder, elbow = first.position("left-shoulder"), first.position("left-elbow")
    assert (shoulder - elbow)[closed(first), 1].min() > 0.1
    assert np.ptp(bone_lengths(first), axis=0).max() < 1e-6


@pytest.mark.slow
def test_dancers_at_different_frame_rates_keep_their_own():
    slower = edit("retime", SWAY, fps=24)
    first, second = motions(line(usual("hands")), [arms("hands")], clips=(SWAY, slower))
    assert (first.frame_time, second.frame_time) == (SWAY.frame_time, slower.frame_time)
    for seconds in (1, 1.5, 2):
        left, right = wrist(first, "left"), wrist(second, "right")
        assert length(left[first.frames_in(seconds)] - right[second.frames_in(seconds)]) < 0.14


@pytest.mark.slow
@pytest.mark.parametrize("by", ["hands", "elbows", "shoulders", "waist"])
def test_rounding_decides_nothing_in_a_hold(by):
    marks, holds = ring_of(4, usual(by))
    holds = [hold | {"by": by} for hold in holds]
    here, there = (motions(marks, holds, clips=(c,)) for c in (SWAY, rounded_otherwise(SWAY)))
    assert max(apart(a, b).max() for a, b in zip(here, there, strict=True)) < 1e-6


@pytest.mark.slow
def test_a_touch_is_no_collision_but_a_dancer_in_the_way_is_seen():
    pair = motions(line(1.2), [arms("hands", 0, 1)])
    holds = [Held((0, 1), "left", 0, 4)]
    assert not incidents(pair, 10, 10, holds)
    (between,) = motions([(0.6, 0, 90)], [])
    assert (2, 0, 1) in [each.dancers for each in incidents([*pair, between], 10, 10, holds)]
    close = motions(line(0.44), [arms("waist", 0, 1)])
    assert incidents(close, 10, 10) and not incidents(close, 10, 10, holds)
