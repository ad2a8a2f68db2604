"""A part can be an ensemble, which each pair of dancers dances round its mark."""

import numpy as np
import pytest

from archive import ArchiveError
from archive.piece.sequence_toml import write_plan
from tests.joint_takes import written
from tests.motions import edit, placed, stand_in
from tests.operations.test_ensemble_edits import GRIP_M, distance, grip, hand_in_hand
from tests.render.test_cue_sheet import own_words, pages_of

pytestmark = pytest.mark.slow
MARKS = [(-3, 0), (-2.2, 0), (2, 1), (2, 1.8)]
TEMPO = 120


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def on_the_spot():
    return hand_in_hand("greeting")


def store(archive, name, couple):
    for number, motion in enumerate(couple, 1):
        path = written(f"{name}-{number}.bvh", motion)
        archive.versions.import_file(path, {"unit": "cm"}, performer=f"Performer {number}")
    archive.versions.derive("join", [f"{name}-1", f"{name}-2"], name=name)


def piece(archive, *sections, marks=MARKS):
    dancers = [{"name": str(number), "position": at} for number, at in enumerate(marks, 1)]
    fields = {"name": "piece", "tempo": TEMPO, "stage": "20,20", "dancers": dancers}
    return archive.sequences.add(**fields, sections=sections)


def previewed(archive, plan):
    preview = archive.sequences.preview(plan)
    return [part.figure and part.figure.motion for part in preview.parts], preview


def middle(couple, frame):
    return np.mean([motion.position("pelvis")[frame, ::2] for motion in couple], 0)


def test_each_pair_dances_the_couple_round_its_mark_and_it_replays(archive):
    store(archive, "couple", on_the_spot())
    archive.versions.import_file(written("tall.bvh", edit("retime", stand_in("turn"), fps=30), 1.1))
    piece(archive, {"counts": 24, "parts": [{"ref": "couple"}]})
    plan = archive.sequences.save(archive.sequences.get("piece").changed(body="tall"))
    assert plan.sections[0].parts[0].ref == "couple@1"
    assert b"ensemble" not in write_plan(plan)
    rendered = archive.sequences.render("piece")
    assert [made.version.dancer for made in rendered[4:]] == [1, 2]  # on the new body
    cast = [archive.versions.motion(f"piece-{number}") for number in "1234"]
    for couple, marks in ((cast[:2], MARKS[:2]), (cast[2:], MARKS[2:])):
        assert couple[0].duration == pytest.approx(12, abs=0.04)
        assert np.abs(grip(couple) - GRIP_M).max() < 0.025
        for frame in (0, -1):
            assert middle(couple, frame) == pytest.approx(np.mean(marks, 0), abs=0.05)
        assert np.linalg.norm(couple[0].position("pelvis")[0, ::2] - marks[0]) < 0.1
    performers = [archive.clips.get(f"piece-{number}").performer for number in "1234"]
    assert performers == ["Performer 1", "Performer 2"] * 2
    assert not previewed(archive, plan)[1].warnings
    assert not archive.audit.verify(replay=True).faults
    archive.versions.export(archive.sequences.get("piece"), "piece.html")


def test_a_formation_carries_a_couple_along_or_says_how_many_counts_that_takes(archive):
    store(archive, "couple", on_the_spot())
    walk = {"marks": [(-3, 1), (-2.2, 1)]}
    plan = piece(archive, {"counts": 16, "parts": ["couple"], "formation": walk}, marks=MARKS[:2])
    couple, _ = previewed(archive, plan)
    assert middle(couple, -1) == pytest.approx([-2.6, 1], abs=0.05)
    assert np.abs(grip(couple) - GRIP_M).max() < 0.025
    far = plan.with_section(0, formation={"marks": [(-3, 6), (-2.2, 6)]})
    (refusal,) = previewed(archive, far)[1].warnings
    assert refusal.code == "way-does-not-fit"
    longer = far.with_section(0, counts=refusal.values["needed"])
    assert middle(previewed(archive, longer)[0], -1) == pytest.approx([-2.6, 6], abs=0.05)


def test_a_travelling_couple_follows_its_way(archive):
    store(archive, "couple", hand_in_hand("run"))
    plan = piece(archive, {"counts": 6, "parts": ["couple"]}, marks=MARKS[:2])
    free, _ = previewed(archive, plan)
    x, z = middle(free, -1) - middle(free, 0)
    assert z > 3
    ahead = [(at + x + 1, z) for at, _ in MARKS[:2]]
    led, _ = previewed(archive, plan.with_section(0, formation={"marks": ahead}))
    assert middle(led, -1) == pytest.approx(np.mean(ahead, 0), abs=0.15)
    assert np.abs(distance(led) - distance(free)).max() < 0.03


def test_the_cue_sheet_says_where_the_dance_leaves_a_couple(archive):
    store(archive, "couple", hand_in_hand("run"))
    piece(archive, {"counts": 6, "parts": ["couple"]}, marks=MARKS[:2])
    archive.sequences.render("piece")
    ends_at = archive.versions.motion("piece-1").position("pelvis")[-1, 2]
    said = own_words(pages_of(archive, "piece"), "1")
    assert f"{ends_at:.1f} m downstage" in said and "on the same spot" not in said


def test_in_a_canon_each_couple_is_one_voice_and_the_next_section_starts_where_they_are(archive):
    store(archive, "couple", [placed(motion, 30, 1, 1) for motion in on_the_spot()])
    canon = {"counts": 16, "parts": [{"ref": "couple", "canon": 4, "mirror": True}]}
    plan = piece(archive, canon, {"counts": 8, "parts": ["couple/1"]})
    cast, preview = previewed(archive, plan)
    two_s = cast[0].frames_in(2)
    for couple in (cast[:2], cast[2:]):
        assert np.abs(grip(couple, ("right", "left")) - GRIP_M)[: 3 * two_s].max() < 0.03
    bows = [motion.position("head")[:, 1] for motion in cast]
    assert bows[2][two_s + 30 : 3 * two_s] == pytest.approx(bows[0][30 : 2 * two_s], abs=0.01)
    assert [*preview.layout.reached] == [0]


@pytest.mark.parametrize(
    ("section", "marks", "code"),
    [
        ({"counts": 8, "parts": ["couple"]}, MARKS[:3], "no-partner"),
        ({"counts": "own", "parts": ["couple"]}, MARKS, "ensemble-needs-counts"),
        ({"counts": 8, "parts": [{"ref": "couple", "prop": "fan"}]}, MARKS, "key-with-ensemble"),
        ({"counts": 8, "parts": ["couple"]}, [(0, 0), (3, 0)], "marks-do-not-suit-ensemble"),
    ],
)
def test_what_cannot_be_danced_as_a_couple_is_refused(archive, section, marks, code):
    store(archive, "couple", on_the_spot())
    piece(archive, {"counts": 8, "parts": ["couple-1"]}, section, marks=marks)
    with pytest.raises(ArchiveError) as refused:
        archive.sequences.render("piece")
    assert refused.value.message.code == code


def test_an_ensemble_is_no_step_in_a_list(archive):
    store(archive, "couple", on_the_spot())
    with pytest.raises(ArchiveError, match="couple@1 is an ensemble"):
        piece(archive, {"counts": 8, "parts": [{"steps": ["couple", "couple-1"]}]})
