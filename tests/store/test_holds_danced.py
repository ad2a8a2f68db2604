"""A piece with holds, from its preview to its stored versions."""

import pytest

from archive import ArchiveError
from archive.engine.kinematics.vectors import length
from tests.motions import sketch_file

pytestmark = pytest.mark.slow
HANDS = {"counts": 6, "parts": ["sway-step"], "holds": ["hands"]}


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


@pytest.fixture
def add(archive):
    archive.versions.import_file(sketch_file("sway-step"), operation="keyframes", name="sway-step")

    def added(*sections, marks=((0, 0), (0.8, 0))):
        dancers = [{"name": name, "position": at} for name, at in zip("abc", marks, strict=False)]
        return archive.sequences.add("piece", tempo=120, dancers=dancers, sections=sections)

    return added


def test_a_corrected_render_keeps_hold_and_replays(archive, add):
    archive.sequences.render(add(HANDS, HANDS), correct=True)
    first, second = (archive.versions.motion(f"piece-{name}") for name in "ab")
    gap = length(first.position("left-hand") - second.position("right-hand"))
    assert gap[first.frames_in(1) :].max() < 0.15
    assert archive.audit.verify(replay=True).ok


def test_a_render_is_outdated_by_another_hold_but_not_by_a_name(archive, add, tmp_path):
    archive.sequences.render(add(HANDS))
    renamed = archive.sequences.save(archive.sequences.get("piece").with_section(0, name="sway"))
    archive.versions.export("piece", tmp_path / "renamed.bvh")
    assert (tmp_path / "renamed-a.bvh").exists()
    for holds in ([{"height": "high"}], []):
        renamed = archive.sequences.save(renamed.with_section(0, holds=holds))
        with pytest.raises(ArchiveError) as refusal:
            archive.versions.export("piece", tmp_path / "changed.bvh")
        assert refusal.value.code == "not-rendered"


def test_a_preview_shows_all_but_the_hold_that_is_refused(archive, add):
    parting = HANDS | {"counts": 16, "formation": {"shape": "line", "spacing": 1.9}}
    plan = add(HANDS, parting)
    preview = archive.sequences.preview(plan)
    (refused,) = (caution for caution in preview.cautions if caution.refused)
    assert refused.text.code == "hold-out-of-reach"
    assert (refused.section, refused.dancers) == (1, ("a", "b"))
    motion = preview.parts[0].figure.motion
    grip = motion.tracks["hold/left"][:, 0]
    assert grip[motion.frames_in(1.5)] == 1 and not grip[motion.frames_in(4) :].any()
    with pytest.raises(ArchiveError, match="Section 2: Dancers a and b"):
        archive.sequences.render(plan)


@pytest.mark.parametrize(("end", "is_warned"), [((0.6, 1.6), False), ((0.6, 0), True)])
def test_another_dancer_goes_round_a_hold_or_is_warned_of(archive, add, end, is_warned):
    section = {
        "counts": 40,
        "parts": ["sway-step"],
        "formation": {"who": "c", "marks": [end]},
        "holds": [{"who": "a,b"}],
    }
    preview = archive.sequences.preview(add(section, marks=[(0, 0), (1.2, 0), (0.6, -1.6)]))
    assert all(part.figure for part in preview.parts)
    assert ("through-a-hold" in [each.code for each in preview.warnings]) == is_warned
