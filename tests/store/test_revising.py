"""A change to one dancer leaves what was meant for the others."""

import pytest

from archive import ArchiveError
from archive.piece.blocking import blocking_of
from archive.piece.differences import differences


@pytest.fixture
def four(stocked):
    dancers = [{"name": name, "position": (1.6 * n - 2.4, -3)} for n, name in enumerate("abcd")]
    formation = {"shape": "line", "centre": "0,3", "via": "0,0"}
    section = {"counts": 24, "parts": ["run"], "formation": formation}
    return stocked.sequences.add("four", tempo=96, dancers=dancers, sections=[section])


def test_a_note_for_one_dancer_keeps_the_queue(four):
    for plan in (four, four.with_part(0, ["c"], note="smile")):
        assert blocking_of(plan)[0].counts[:, 0].tolist() == [0, 2, 4, 6]


def test_a_newcomer_has_room(four):
    x, _ = four.with_new_dancer().dancers[-1].position
    assert min(abs(x - dancer.position[0]) for dancer in four.dancers) >= 1


def test_a_file_takes_no_canon(four):
    with pytest.raises(ArchiveError, match="takes no canon"):
        four.with_formation(0, leader="a").with_part(0, canon=2)


def test_a_dancer_who_comes_back_renames_nobody(stocked, four):
    smaller = stocked.sequences.fitted(four, "8,7").without_dancer(0)
    said = differences(smaller, four)
    assert "dancer a added" in said and not any("name" in change for change in said)
