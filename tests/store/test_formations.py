"""Formations, halves and canons that are worked out from where the dancers stand."""

from uuid import uuid4

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from archive import ArchiveError, InvalidError
from archive.piece.blocking import blocking_of
from archive.piece.differences import differences
from archive.piece.fields import SequenceFields
from archive.piece.fitting import fitted
from archive.piece.layout import Layout
from archive.piece.sequence import Sequence
from archive.piece.sequence_toml import read_plan, write_plan
from archive.store.editing.staging.cautions import of_blocked_ways

PAIRS = {"split": "pairs", "wheel": 180, "facing": "partner"}


def piece(*formations, size=8, places=None, **fields):
    places = places or [(1.4 * (n - (size - 1) / 2), 0) for n in range(size)]
    dancers = [{"name": str(n), "position": place} for n, place in enumerate(places, 1)]
    sections = [{"counts": 16, "parts": ["run"], "formations": own} for own in formations]
    usual = {"name": "piece", "tempo": 96, "stage": (12, 9), "sections": sections}
    return Sequence.of({"id": uuid4(), "revision": 1, "dancers": dancers, **usual, **fields})


def ways(plan, index=-1):
    return blocking_of(plan)[index].routes[..., :2]


def nearest(plan, index=-1):
    return min(pdist(places).min() for places in ways(plan, index).swapaxes(0, 1))


def swept(way, centre):
    """Return the degrees that a way goes round a point, anticlockwise."""
    angles = np.unwrap(np.arctan2(*(way - centre).T))
    return round(np.degrees(angles[-1] - angles[0]))


def test_a_second_pair_gets_a_formation_of_its_own():
    plan = piece([], size=4).with_formation(0, who="1,2", wheel=180)
    plan = plan.with_formation(0, who="3,4", wheel=90).with_formation(0, who="4,3", wheel=-180)
    centres = np.repeat([(-1.4, 0), (1.4, 0)], 2, axis=0)
    assert [*map(swept, ways(plan), centres)] == [180, 180, -180, -180]
    assert [each.facing for each in plan.with_formation(0, facing=90).sections[0].formations] == [
        90,
        90,
    ]
    assert plan.without_formation(0, ["1", "2"]).sections[0].formation.who == ("3", "4")
    with pytest.raises(InvalidError, match="Say whose"):
        plan.with_formation(0, shape="line")


@pytest.mark.parametrize(
    ("formations", "reason"),
    [
        ([{"who": "1,2"}, {"who": "2,3"}], "dancer 2 is in two formations"),
        ([{"leader": "1"}], "a leader needs points"),
        ([{"leader": "3", "who": "1,2", "shape": "line"}], "'3' is not in the formation"),
        ([{"weave": 2, "wheel": 90}], "weaves takes no wheel"),
        ([{"half": "left", "marks": "0,0 1,1"}], "not for a half"),
    ],
)
def test_formations_that_contradict_themselves_are_refused(formations, reason):
    with pytest.raises(InvalidError, match=reason):
        piece(formations, size=4)


@pytest.mark.parametrize("size", [8, 7])
def test_two_rings_go_against_each_other(size):
    plan = piece("rings", {"split": "rings", "wheel": 90}, size=size)
    turns = [(round(np.hypot(*way[0])) > 1, swept(way, (0, 0))) for way in ways(plan)]
    assert sorted(turns) == [(False, -90)] * (size // 2) + [(True, 90)] * 4


def test_two_halves_form_circles_that_mirror_each_other():
    plan = piece({"shape": "circle", "split": "halves"}, {"split": "halves", "wheel": 90})
    right, left = ways(plan)[:4], ways(plan)[4:]
    assert {swept(way, left[:, 0].mean(0)) for way in left} == {90}
    assert {swept(way, right[:, 0].mean(0)) for way in right} == {-90}
    assert nearest(plan) > 1.4


def test_pairs_keep_their_partners_and_face_them():
    first, second = blocking_of(piece("circle", PAIRS, PAIRS))[1:]
    assert second.marks[:, :2] == pytest.approx(first.routes[:, 0, :2], abs=1e-3)
    ahead = np.stack([np.sin(first.marks[:, 2]), np.cos(first.marks[:, 2])], 1)
    assert first.marks[:, :2] + 1.5 * ahead == pytest.approx(first.routes[:, 0, :2], abs=1e-2)


def test_an_odd_dancer_turns_on_the_spot_among_the_pairs():
    blocking = blocking_of(piece(PAIRS | {"wheel": 360, "facing": 0}, size=7))[0]
    (alone,) = blocking.routes[blocking.metres == 0]
    assert alone[-1, 2] - alone[0, 2] == pytest.approx(2 * np.pi, abs=1e-3)


def test_a_file_treads_in_its_leader_s_track_and_outlasts_its_leader():
    plan = piece({"leader": "4", "via": "4,1.5 2,3 -3,3", "facing": "onwards"}, size=4)
    assert ways(plan)[::-1, -1, 0].round().tolist() == [-3, -2, 0, 1]
    for way in ways(plan):
        assert np.hypot(*(way - (4, 1.5)).T).min() < 0.25
    assert plan.without_dancer(3).sections[0].formation.leader == "3"


def test_a_file_keeps_its_order_into_a_ring():
    plan = piece({"leader": "1", "shape": "circle", "centre": "0,2.5"}, size=6)
    marks = ways(plan)[:, -1]
    assert np.hypot(*(marks - np.roll(marks, 1, 0)).T) == pytest.approx(1.5, abs=1e-3)
    assert nearest(plan) > 0.9


def test_a_line_weaves_to_the_other_end_and_a_ring_goes_both_ways():
    line = piece({"weave": 4}, size=4)
    assert ways(line)[:, -1] == pytest.approx(ways(line)[::-1, 0], abs=1e-3)
    first, second = ways(line)[:2, 8, 1]
    assert first < 0 < second  # going towards +x, the right shoulder is towards +z
    ring = piece("circle", {"weave": 4})
    assert sorted(swept(way, (0, 0)) for way in ways(ring)) == [-180] * 4 + [180] * 4
    assert min(nearest(line), nearest(ring)) > 0.95


def test_a_half_and_a_canon_follow_where_the_dancers_stand():
    plan = piece([], [], size=4).with_part(1, canon=1, canon_by="left-to-right")
    plan = plan.with_part(1, half="left", mirror=True)

    def danced(plan):
        mirrored = [name for name, p in plan.parts_in(plan.sections[1]).items() if p.mirror]
        return mirrored, blocking_of(plan)[1].counts[:, 0].tolist()

    assert danced(plan) == (["3", "4"], [3, 2, 1, 0])
    assert danced(plan.with_formation(0, wheel=180)) == (["1", "2"], [0, 1, 2, 3])
    assert danced(plan.without_dancer(3).without_dancer(2)) == (["2"], [1, 0])
    assert danced(plan.with_section_mirrored(1)) == (["3", "4"], [0, 1, 2, 3])
    assert differences(plan, plan.with_formation(0, wheel=180)) == ("section 1: formation added",)


@pytest.mark.parametrize(("way", "step"), [("anticlockwise", 72), ("clockwise", -72)])
def test_a_canon_goes_round_the_ring(way, step):
    plan = piece("circle", [], size=5).with_part(1, canon=1, canon_by=way)
    blocking = blocking_of(plan)[1]
    marks = blocking.marks[blocking.counts[:, 0].argsort(), :2]
    assert swept(marks, (0, 0)) == 4 * step and marks[0, 1] == marks[:, 1].max()


@pytest.mark.parametrize("is_shape", [True, False])
def test_a_ring_closes_when_a_dancer_leaves(is_shape):
    plan = piece("circle", {"wheel": 90}, size=6)
    if not is_shape:
        plan = plan.with_formation(0, marks=ways(plan, 0)[:, -1].tolist())
    assert np.ptp(np.sort(pdist(ways(plan.without_dancer(5))[:, -1]))[:5]) < 0.01


def test_mirrored_formations_leave_everyone_on_their_side():
    plan = piece([{"who": "1,2", "marks": "-3,2 -1,2"}, {"who": "3,4", "wheel": 180}], size=4)
    mirrored = plan.with_section_mirrored(0)
    assert ways(mirrored) == pytest.approx(ways(plan)[::-1] * (-1, 1), abs=1e-3)
    assert np.array_equal(ways(mirrored.with_section_mirrored(0)), ways(plan))


def test_a_wheel_through_standing_dancers_says_who_is_in_the_way():
    rows = [(x, z) for z in (-0.75, 0.75) for x in (-2.625, -1.125, 0.375, 1.875)]
    plan = piece({"who": "5,6", "centre": rows[1], "wheel": 360}, places=rows)
    said = [each.text for each in of_blocked_ways(blocking_of(plan), Layout.planned(plan))]
    assert any("dancer 6, who cannot get round: dancer 1, dancer 3" in each for each in said)
    assert np.abs(ways(plan)).max() < 4.5


def test_a_route_stays_on_the_stage():
    plan = piece({"who": "1", "marks": "3,4"}, places=[(-3, 4), (0, 3.8)])
    assert ways(plan)[..., 1].max() < 4.3 and nearest(plan) > 0.95
    assert ways(piece({"wheel": 180}, places=[(-5, 0), (5, 0)]))[..., 1].max() < 4.3


def test_a_route_goes_round_a_lantern_and_a_dancer_who_lies():
    plan = piece([], {"who": "1", "marks": "3,1.2"}, places=[(-3, 1.2), (0, 0)])
    assert np.ptp(ways(plan)[0, :, 1]) == 0
    lying = blocking_of(plan, lying={1: ("2",)})[1].routes[0, :, :2]
    assert np.hypot(*lying.T).min() > 1.45
    lit = plan.with_part(0, ["2"], prop="lantern", prop_size=1)
    assert np.hypot(*(ways(lit)[0] - (0, 0.76)).T).min() > 0.85


def test_a_queue_sets_off_on_whole_counts():
    plan = piece({"shape": "line", "via": "0,3"}, size=5)
    assert blocking_of(plan)[0].counts[:, 0].tolist() == [0, 1, 2, 3, 4]


def test_a_piece_is_fitted_to_a_smaller_stage_or_says_where_it_has_no_room():
    plan = piece("rings", PAIRS, {"who": "1", "marks": "7,0", "via": "3,3"})
    small = fitted(plan, "8x6")
    assert np.abs(ways(small, 1)).max((0, 1)).tolist() < [4, 3] and nearest(small, 1) > 0.9
    assert small.sections[2].formation.marks == ((5, 0),)
    assert small.sections[2].formation.via == ((2, 2),)
    assert pdist(ways(small, 0)[:, 0]).min() > 1
    with pytest.raises(ArchiveError, match="no room at the start"):
        fitted(plan, (3, 3))


def test_the_new_keys_survive_a_file_a_dump_and_the_database(stocked):
    plan = piece([{"half": "left", "weave": 2}, {"half": "right", **PAIRS}], size=4)
    before = plan.with_section(0, tempo=110, note="Softly")
    plan = before.with_part(0, half="left", note="Low", step_counts=2, first_foot="left")
    plan = plan.with_part(0, canon=1, canon_by="clockwise")
    fields = plan.model_dump(mode="json", exclude={"id", "revision"})
    assert b"who" not in write_plan(plan)
    assert read_plan(write_plan(plan), "", None) == SequenceFields.of(fields)
    saved = stocked.sequences.add(fields.pop("name"), **fields)
    assert write_plan(stocked.sequences.get("piece")) == write_plan(plan).replace(b"run", b"run@1")
    assert stocked.sequences.save(saved).revision == saved.revision
    changed = before.with_section(0, tempo=100, note="").with_part(0, first_foot="right")
    assert differences(before, changed.with_formation(0, half="right", wheel=90)) == (
        "section 1: tempo 110 to 100",
        "section 1: note Softly to none",
        "section 1, part 1: first foot none to right",
        "section 1, formation 2: wheel 180 to 90",
    )
