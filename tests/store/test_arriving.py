"""Which steps would reach a section's marks."""

import re
from contextlib import contextmanager

import pytest

from archive import ArchiveError
from archive.store.db.database import Database
from tests.motions import sketch_file
from tests.tui.pilots import drive


@pytest.fixture
def far(stocked):
    stocked.versions.import_file(sketch_file("sway-step"), operation="keyframes", name="sway-step")
    section = {"counts": 8, "parts": ["sway-step"], "formation": {"marks": "0,6"}}
    dancers = [{"position": (0, -6)}]
    return stocked.sequences.add(
        "far", tempo=100, stage="14,14", dancers=dancers, sections=[section]
    )


def test_a_refusal_names_the_steps_that_would_arrive(stocked, far):
    with pytest.raises(ArchiveError, match=r"It needs \d+\. These would arrive: run\.") as refusal:
        stocked.sequences.render(far)
    assert refusal.value.code == "way-too-far"
    assert stocked.sequences.preview(far.with_part(0, ref="run")).parts[0].figure


def test_only_steps_of_the_same_dance_are_named(stocked, far):
    stocked.sets.add("first")
    stocked.clips.update("sway-step", set="first")
    (warning,) = stocked.sequences.preview(far).warnings
    assert "It needs" in warning and "run" not in warning


def test_it_holds_one_read_at_a_time_so_that_a_save_can_come_between(stocked, far, monkeypatch):
    read, opened = Database.read, []

    @contextmanager
    def alone(database):
        assert not opened
        with read(database) as session:
            opened.append(session)
            yield session
            opened.pop()

    monkeypatch.setattr(Database, "read", alone)
    assert stocked.sequences.would_arrive(far, 0, "run")


def test_nothing_is_said_where_nobody_travels(stocked, far):
    assert stocked.sequences.would_arrive(far.with_section(0, formation=None), 0, "run") is None


@pytest.mark.slow
def test_the_picker_shows_which_would_arrive(stocked, far):
    async def script(user):
        await user.press("s", "enter", "a")
        rows = user.sees.splitlines()
        assert any("run@1" in row and " arrives" in row for row in rows)
        assert any("greeting@1" in row and "falls short" in row for row in rows)

    drive(stocked, script, (140, 40))


@pytest.mark.slow
def test_real_steps_arrive_on_another_body_just_when_they_are_said_to(archive, captures):
    names = ["ChanChuChiNam", "ChanChuChiNu", "ChanDemGot", "ChanNuLech", "ChanQuaTram"]
    for name in names:
        archive.versions.import_file(captures / f"vietnamese-dance/{name}.bvh")
    archive.versions.import_file(captures / "cmu/02_01.bvh")
    section = {"counts": 16, "parts": ["02_01"], "formation": {"marks": "0,4"}}
    plan = archive.sequences.add("walk", tempo=96, body="02_01", sections=[section])
    said = [archive.sequences.would_arrive(plan, 0, name) for name in names]
    previews = (archive.sequences.preview(plan.with_part(0, ref=name)) for name in names)
    assert said == [bool(each.parts[0].figure) for each in previews] and set(said) == {True, False}


def test_the_advice_holds_for_all_who_share_the_step(stocked, far):
    dancers = [{"name": "a", "position": (-2, -4)}, {"name": "b", "position": (2, -6)}]
    section = {"counts": 8, "parts": ["sway-step"], "formation": {"marks": "-2,6 2,7"}}
    plan = stocked.sequences.save(far.changed(dancers=dancers, sections=[section], stage="9,16"))
    with pytest.raises(ArchiveError, match=r"Dancer a.*It needs") as refusal:
        stocked.sequences.render(plan)
    counts = int(re.search(r"It needs (\d+)", str(refusal.value))[1])
    preview = stocked.sequences.preview(plan.with_section(0, counts=counts))
    assert all(part.figure for part in preview.parts)


def test_a_render_is_no_step_even_when_its_dancer_has_left(stocked, far):
    dancers = [
        {"name": name, "steps": ["run"], "position": (x, 0)} for x, name in ((0, "a"), (3, "b"))
    ]
    two = stocked.sequences.add("two", dancers=dancers)
    stocked.sequences.render(two)
    stocked.sequences.save(stocked.sequences.get("two").without_dancer(1))
    assert stocked.sequences.preview(far).warnings[0].endswith("These would arrive: run.")
