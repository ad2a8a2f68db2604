import pytest

from archive import Archive, ConflictError, InvalidError, NotFoundError

SECTIONS = [
    {"name": "in", "counts": 8, "parts": ["run"]},
    {"name": "turn", "counts": 16, "parts": ["turn"], "formation": {"marks": "0,1 2,1"}},
    {"name": "bow", "counts": 16, "parts": ["greeting"]},
]


@pytest.fixture
def plan(stocked):
    cast = [{"name": "a"}, {"name": "b", "position": "2,0"}]
    return stocked.sequences.add("piece", tempo=96, dancers=cast, sections=SECTIONS)


def test_each_saved_change_is_a_state_in_words(stocked, plan):
    changes = {
        "section 3: 16 to 24 counts": lambda p: p.with_section(2, counts=24),
        "tempo 96 to 100": lambda p: p.changed(tempo=100),
        "section 1, part 1: run@1 to turn@1": lambda p: p.with_part(0, ref="turn"),
        "section 2, formation: 1 of 2 marks moved": lambda p: p.with_formation(1, marks="0,1 3,1"),
        "section 2: formation removed": lambda p: p.with_section(1, formation=None),
        "dancer 3 added": lambda p: p.with_new_dancer(),
        "section 1 (bow) moved here": lambda p: p.with_section_moved(2, 0),
        "section 2 (in) removed": lambda p: p.with_sections_at(slice(1, 2), []),
    }
    for change in changes.values():
        plan = stocked.sequences.save(stocked.sequences.save(change(plan)))
    states = stocked.sequences.states("piece")
    assert [state.changes for state in states] == [(words,) for words in ("started", *changes)]
    assert [(state.number, state.user) for state in states] == [(n, "tester") for n in range(1, 10)]
    assert stocked.sequences.compare("piece", 3, 1) == (
        "tempo 100 to 96",
        "section 3: 24 to 16 counts",
    )


def test_a_state_and_undo_outlast_the_program(stocked, plan, location):
    stocked.sequences.name_state("piece", "Monday")
    later = stocked.sequences.save(plan.with_section(0, counts=4).changed(name="new", body="turn"))
    stocked.versions.derive("mirror", "run", {})
    with Archive(location) as again:
        with pytest.raises(ConflictError):
            again.sequences.restore(plan, 1)
        back = again.sequences.restore("new", "monday")
        assert (back.name, back.body, back.sections) == ("new", None, plan.sections)
    with Archive(location) as again:
        assert again.sequences.undo("new").sections == later.sections
        assert again.sequences.redo("new").sections[0].parts[0].ref == "run@1"
        assert again.audit.verify().ok


def test_a_name_moves_to_the_state_that_was_last_given_it(stocked, plan):
    sequences = stocked.sequences
    sequences.save(plan.changed(tempo=80))
    assert sequences.name_state("piece", "best", 1).number == 1
    assert sequences.name_state("piece", "best").number == 2
    assert [state.name for state in sequences.states("piece")] == [None, "best"]
    with pytest.raises(NotFoundError, match="Use 1 to 2 or 'best'"):
        sequences.compare("piece", "worst")
    for name in ("12", " "):
        with pytest.raises(InvalidError):
            sequences.name_state("piece", name)
    assert stocked.audit.verify().ok


def test_a_render_is_no_new_state(stocked):
    stocked.sequences.add("solo", dancers=[{"steps": ["turn"]}])
    stocked.sequences.render("solo")
    assert len(stocked.sequences.states("solo")) == 1
