from pathlib import Path

import numpy as np
import pytest

from archive import Archive, ArchiveError, InvalidError, NotFoundError
from archive.piece.blocking import blocking_of
from tests.conftest import stock

PIECE = """
name = "piece"
tempo = 96
stage = [10, 8]
body = "turn"
groups = { Stage_Right = ["1", "2"], part = ["3", "4"] }
dancers = [
    { name = "1", position = [-3, -2], facing = 90 },
    { name = "2", position = [-3, -1], facing = 90 },
    { name = "3", position = [3, -1], facing = -90 },
    { name = "4", position = [3, -2], facing = -90 },
]

[[sections]]
name = "entrance"
counts = 12
parts = [{ ref = "run", arms = "greeting", prop = "lantern", pick-up = true }]
formation = { marks = [[-2, 0], [-1, 1], [1, 1], [2, 0]], facing = 0, routes = { 1 = [[-3, 0]] } }

[[sections]]
name = "halves"
counts = 16
parts = [{ ref = "turn", who = "Stage_Right" }, { ref = "turn", who = "part", mirror = true }]

[[sections]]
counts = 24
parts = [{ ref = "run", canon = 1, from = "0.2s" }]
formation = { shape = "circle", facing = "centre", center = [1, 0], wheel = 90 }
"""


@pytest.fixture
def sequences(sqlite_places):
    with Archive(sqlite_places.new(stock)) as archive:
        yield archive.sequences


@pytest.fixture
def plan(sequences):
    Path("piece.toml").write_text(PIECE)
    return sequences.read_file("piece.toml")


def dancing(plan, index):
    parts = plan.parts_in(plan.sections[index])
    return {name: (part.ref, part.mirror) for name, part in parts.items()}


def counts(plan):
    return [section.counts for section in plan.sections]


def marks(plan):
    return np.array([blocking.marks for blocking in blocking_of(plan)])


def test_a_piece_goes_through_toml_with_its_versions_pinned(stocked):
    Path("piece.toml").write_text(PIECE)
    plan = stocked.sequences.read_file("piece.toml")
    assert (plan.body, plan.sections[0].parts[0].arms) == ("turn@1", "greeting@1")
    assert (counts(plan), [*plan.groups]) == ([12, 16, 24], ["Stage_Right", "part"])
    stocked.versions.derive("mirror", "turn", {})
    stocked.sequences.write_file("piece", "out.toml")
    copy, own = stocked.sequences.read_file("out.toml", name="copy"), {"id", "name"}
    assert copy.model_dump(exclude=own) == plan.model_dump(exclude=own)
    assert stocked.audit.verify().ok


@pytest.mark.parametrize(
    ("right", "wrong", "reason"),
    [
        ("tempo = 96", "", "needs a tempo"),
        ('who = "part"', 'who = "rest"', "Section 2: there is no group or dancer 'rest'"),
        (", [2, 0]]", "]", "Dancers: 4, marks: 3"),
        ("canon = 1", "cannon = 1", "cannon"),
        ("wheel = 90", "marks = [[0, 0]]", "either a shape or marks"),
    ],
)
def test_a_mistake_in_the_file_is_named(sequences, right, wrong, reason):
    Path("piece.toml").write_text(PIECE.replace(right, wrong))
    with pytest.raises(ArchiveError, match=reason):
        sequences.read_file("piece.toml")


def test_mirroring_or_moving_a_section_twice_gives_the_original(plan):
    for index in range(3):
        mirrored = plan.with_section_mirrored(index)
        assert mirrored != plan and mirrored.with_section_mirrored(index) == plan
    lopsided = plan.with_formation(0, marks="-2,0 -1,1 1,2 3,0").with_section_mirrored(0)
    assert lopsided.sections[0].formation.marks == ((-3, 0), (-1, 2), (1, 1), (2, 0))
    assert lopsided.sections[0].formation.routes == {"4": ((3, 0),)}
    assert counts(plan.with_section_moved(0, 2)) == [16, 24, 12]
    assert plan.with_section_moved(0, 2).with_section_moved(2, 0) == plan


def test_a_change_for_some_dancers_leaves_the_others_as_they_were(plan):
    changed = plan.with_part(1, ["2", "3"], ref="run")
    assert dancing(changed, 1) == dancing(plan, 1) | {"2": ("run", False), "3": ("run", True)}
    resting = changed.without_part(1, ["Stage_Right"])
    assert dancing(resting, 1) == {"3": ("run", True), "4": ("turn@1", True)}
    assert dancing(resting.with_part(1, ref="run"), 1).keys() == set("1234")
    assert dancing(changed.without_part(1), 1) == {}
    with pytest.raises(InvalidError, match="no part"):
        resting.with_part(1, ["1"], mirror=True)
    with pytest.raises(NotFoundError, match="no group or dancer"):
        plan.with_part(1, ["5"], mirror=True)


def test_groups_parts_and_marks_follow_the_cast(sequences, plan):
    renamed = plan.with_dancer(0, name="lead")
    assert renamed.groups["Stage_Right"] == ("lead", "2")
    assert [*renamed.sections[0].formation.routes] == ["lead"]
    assert plan.without_dancer(1).sections[0].formation.marks == ((-2, 0), (1, 1), (2, 0))
    assert sequences.with_cast_of(sequences.with_cast_of(plan, 7), 4) == plan
    pair = sequences.with_cast_of(plan, 2)
    assert ([*pair.groups], len(pair.sections[1].parts)) == (["Stage_Right"], 1)
    assert dancing(plan.with_group("part", []), 1) == dancing(plan, 1)
    with pytest.raises(InvalidError, match="one dancer at least"):
        sequences.with_cast_of(plan, 0)


def test_no_change_of_time_or_movement_moves_a_mark(sequences, plan):
    changed = plan.with_section(0, counts=20).with_part(0, ref="turn").changed(tempo=60)
    assert marks(changed) == pytest.approx(marks(plan))


def test_marks_move_singly_or_as_a_shape(sequences, plan):
    before = marks(plan)[..., :2]
    one = marks(sequences.with_marks_moved(plan, 2, ["2"], 0.5, 0))[..., :2] - before
    assert one[2, 1] == pytest.approx([0.5, 0], abs=1e-3) and np.abs(one).sum() < 0.51
    whole = sequences.with_marks_moved(plan, 2, [], 0, 1)
    assert whole.sections[2].formation.shape == "circle"
    assert marks(whole)[2, :, :2].mean(0) == pytest.approx([1, 1], abs=1e-3)
    assert plan.with_formation(0, shape="v").sections[0].formation.marks == ()


def test_a_step_that_is_appended_starts_a_section_with_no_counts(sequences, plan):
    sequences.append("piece", "turn")
    longer = sequences.append("piece", "greeting")
    assert counts(longer) == [*counts(plan), None]
    assert [step.ref for step in longer.sections[-1].parts[0].steps] == ["turn@1", "greeting@1"]
