"""An ensemble is imported, played, edited and traced as one."""

from pathlib import Path

import numpy as np
import pytest

from tests.joint_takes import dancer, written
from tests.tui.pilots import drive

pytestmark = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


@pytest.fixture
def couple(archive):
    files = written("x.bvh", dancer(1)), written("y.bvh", dancer(2))
    archive.versions.import_together(files, "couple", performers=["first", "second"])
    return archive


def live(user):
    return user.screen.player.show.subject.bundle(user.app.archive)


def sides(bundle):
    return [[each.name for each in group] for group in bundle.groups]


def test_the_library_plays_and_exports_all_dancers_or_the_chosen_one(couple):
    async def script(user):
        assert all(words in user.sees for words in ("couple@1 ×2", "1 first", "2 second"))
        assert sides(live(user)) == [["first", "second"]]
        await user.press("E")
        await user.fill(file="both.bvh")
        await user.press("escape", "D", "D")
        assert "couple@1/2" in user.sees
        assert user.screen.player.show.motion is couple.versions.figure("couple/2").motion
        await user.press("E")
        await user.fill(file="one.bvh")
        await user.press("escape", "down")
        assert not user.screen.player.show.tags and "Ensemble" not in user.screen.groups

    drive(couple, script)
    assert len([*Path().glob("both*.bvh")]) == 2 and len([*Path().glob("one*.bvh")]) == 1


def test_a_drag_is_for_the_chosen_dancer_and_makes_a_version_for_both(couple):
    async def script(user):
        await user.press("e", "d")
        assert "Which dancer?" in user.sees
        await user.press("enter")
        await user.enter("left-hand")
        await user.press("up", "up", "up", "D")
        assert sides(live(user)) == [["first", "second"]] * 2
        await user.press("a", "ctrl+s")
        assert user.notices == "Stored couple@2."
        assert "couple@2/2" in user.sees

    drive(couple, script)
    motion = couple.versions.motion
    moved = [
        np.abs(motion(f"couple@2/{k}").world.positions - motion(f"couple@1/{k}").world.positions)
        for k in (1, 2)
    ]
    assert moved[0].max() < 0.001 and moved[1].max() > 0.04


def test_placing_moves_them_all_and_puts_the_chosen_one_on_the_spot(couple):
    async def script(user):
        await user.press("e", "D", "D")
        user.screen.action_act("operate('place')")
        await user.settle()
        await user.fill(position="5,5")
        await user.press("a", "ctrl+s")

    drive(couple, script)
    first, second = (couple.versions.motion(f"couple/{k}").position("pelvis")[0] for k in (1, 2))
    assert second[::2] == pytest.approx([5, 5])
    before = dancer(1).position("pelvis")[0] - dancer(2).position("pelvis")[0]
    assert first - second == pytest.approx(before, abs=1e-3)


def test_the_lineage_has_one_line_for_each_version_and_compares_dancer_by_dancer(couple):
    couple.versions.derive("mirror", "couple")

    async def script(user):
        await user.press("l")
        assert "couple@1/" not in user.sees and "y@1" in user.sees
        await user.press("d")
        assert "couple@1/2 → couple@2/2" in user.sees
        await user.press("escape", "m", "down")
        assert sides(live(user)) == [["first", "second"]] * 2
        await user.press("down", "down", "down")
        assert [each.ref for each in live(user).performances] == ["y@1", "couple@2/2"]

    drive(couple, script)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_files_are_imported_together_and_clips_are_joined(archive, language):
    Path("take").mkdir()
    for number in (1, 2, 3):
        written(f"take/{number}.bvh", dancer(number))

    async def script(user):
        await user.press("i", "ctrl+u", *f"{Path('take').absolute()}/", "enter")
        await user.fill(together="trio", performer="first; second; third")
        assert "trio@1" in user.sees
        await user.press("escape", "J")
        await user.enter("3@")
        await user.press("enter")
        await user.fill(name="pair")
        assert "pair@1" in user.sees

    drive(archive, script, language=language)
    assert [each.name for each in archive.versions.cast("trio")] == ["first", "second", "third"]
    assert [each.name for each in archive.versions.cast("pair")] == ["first", "third"]
