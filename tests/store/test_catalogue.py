from pathlib import Path

import pytest
from sqlalchemy import event

from archive import ArchiveError, ConflictError, InvalidError
from archive.store.catalog.entry.entries import ClipFields
from tests.motions import CLEAN, DIALECTS


def found(archive, query):
    return [listing.latest.clip for listing in archive.clips.search(query)]


def test_a_movement_pins_its_capture_and_edits_do_not_move_it(archive):
    archive.versions.import_file(CLEAN, set="Test set", movement="First", performer="Test subject")
    archive.versions.derive("correct", "clean")
    archive.versions.import_file(DIALECTS / "same/tabs.bvh", movement="First")
    assert archive.movements.get("Test set/First").reference == "clean@1"
    assert archive.clips.get("tabs").set == "Test set"
    assert archive.movements.update("First", reference="tabs").reference == "tabs@1"
    assert archive.audit.verify().ok


def test_a_stand_in_never_becomes_a_movement_s_record(stocked):
    stocked.clips.update("run", movement="关平捧印")
    assert stocked.movements.get("关平捧印").reference is None


def test_movements_keep_their_order(archive):
    archive.sets.add("Test set")
    for name, position in (("a", None), ("b", None), ("c", 1)):
        archive.movements.add(name, set="Test set", position=position)
    assert [(m.position, m.name) for m in archive.movements.list(set="Test set")] == [
        (1, "c"),
        (2, "a"),
        (3, "b"),
    ]


def test_an_entry_that_changed_meanwhile_is_not_overwritten(archive):
    mine = archive.performers.add("Test subject", height_m="1.6")
    archive.performers.update("Test subject", mass_kg=55)
    with pytest.raises(ConflictError, match="Someone else"):
        archive.performers.update(mine, height_m=1.7)
    with pytest.raises(ConflictError, match="already"):
        archive.performers.add(" Test subject ")
    with pytest.raises(InvalidError, match=r"height-m is '17'"):
        archive.performers.add("Other", height_m=17)
    assert (archive.performers.get("Test subject").height_m, archive.audit.verify().ok) == (
        1.6,
        True,
    )


def test_search_finds_words_of_the_clip_and_of_what_it_belongs_to(stocked):
    stocked.versions.import_file(CLEAN, name="ChânQuảTrám", set="Yuhang rolling lantern")
    for query in ("chanqua", "QUA tram", "滚灯", "杭滚", "lantern chan"):
        assert found(stocked, query) == ["ChânQuảTrám"], query
    assert found(stocked, "灯滚") == found(stocked, "' OR 1=1 --") == []
    stocked.sets.update("Yuhang rolling lantern", name="Renamed")
    stocked.clips.update("turn", retired=True)
    assert found(stocked, "renamed") == ["ChânQuảTrám"]
    assert found(stocked, "") == ["ChânQuảTrám", "greeting", "run"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2006-05-20",
        "2006/5/20",
        "2006年5月20日",
        "20.5.2006",
        "5/20/2006",
        "20 May 2006",
        "May 20th, 2006",
        "20060520",
        "2006-05-20 00:00:00",
    ],
)
def test_dates_as_people_write_them(spelling):
    assert ClipFields.of({"name": "a", "captured_on": spelling}).captured_on == "2006-05-20"


@pytest.mark.parametrize(
    ("spelling", "message"),
    [("01/02/2006", "ambiguous"), ("06-05-20", "four digits"), ("2006-02-30", "no such day")],
)
def test_a_doubtful_date_is_refused(spelling, message):
    with pytest.raises(InvalidError, match=message):
        ClipFields.of({"name": "a", "captured_on": spelling})


@pytest.mark.slow
def test_a_sequence_pins_versions_and_renders_into_its_own_clip(stocked):
    stocked.sequences.add("suite", dancers=[{"steps": ["greeting", "run"]}])
    stocked.versions.derive("path", "run", {"arc": 4})
    stocked.clips.update("greeting", name="bow")
    saved = stocked.sequences.append("suite", "turn")
    assert [step.ref for step in saved.dancers[0].steps] == ["bow@1", "run@1", "turn@1"]
    (first,) = stocked.sequences.render("suite")
    assert first.inputs == tuple(stocked.versions.get(ref).id for ref in ("bow", "run@1", "turn"))
    stocked.sequences.update("suite", dancers=[{"steps": ["turn"]}])
    assert [d.version.ref for d in stocked.sequences.render("suite", correct=True)] == [
        "suite@3",
        "suite@2",
    ]
    assert stocked.audit.verify(replay=True).ok
    with pytest.raises(ArchiveError, match="no steps"):
        stocked.sequences.render(stocked.sequences.add("empty"))


@pytest.mark.slow
def test_lists_and_the_sheet_take_no_more_queries_for_more_entries(archive):
    def add(n):
        links = {"set": f"s{n}", "movement": f"m{n}", "performer": f"p{n}"}
        Path("take.bvh").write_bytes(CLEAN.read_bytes() + b"\n" * n)
        archive.versions.import_file("take.bvh", name=f"c{n}", **links)
        archive.sequences.add(f"q{n}", dancers=[{"steps": [f"c{n}"]}])
        archive.sequences.set_music(f"q{n}", "take.bvh")

    def queries():
        sent.clear()
        for part in ("clips", "movements", "sequences", "attachments"):
            getattr(archive, part).list()
        archive.catalog.export("sheet.csv", force=True)
        return len(sent)

    sent = []
    event.listen(archive._database.backend.engine, "before_execute", lambda *_: sent.append(1))
    add(0)
    few = queries()
    for n in range(1, 5):
        add(n)
    assert queries() == few > 0
