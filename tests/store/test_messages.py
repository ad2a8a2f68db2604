"""What the store says has a code, and comes out in Chinese with only users' own text left."""

import errno
import os
import pickle
import re
from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from archive.messages import Message, Phrase
from archive.messages.language import told, written_in
from archive.store.access import release
from archive.store.db.waiting import announce


@pytest.fixture
def office(sqlite_places):
    with Archive(sqlite_places.new()) as archive:
        yield archive


def english_left_in(message):
    """Return the Latin words of a message in Chinese, after it has crossed between processes."""
    with written_in("zh"):
        return set(re.findall("[A-Za-z]{2,}", told(pickle.loads(pickle.dumps(message)))))


def refusal_of(work, *arguments, **options):
    with pytest.raises(ArchiveError) as caught:
        work(*arguments, **options)
    return caught.value


def test_each_fault_of_a_sheet_keeps_its_place_in_either_language(office):
    Path("表.csv").write_text("姓名,身高,性别\n甲,高,男\n乙,1.7,某\n", "utf-8")
    error = refusal_of(office.catalog.import_file, "表.csv")
    assert error.code == "sheet-has-faults"
    assert str(error).splitlines()[1].startswith("Row 2, column B (身高): ")
    assert english_left_in(error) <= {"female", "male", "or"}  # pydantic's list of choices


def test_a_fault_names_the_earlier_row_about_the_same_entry(office):
    Path("表.csv").write_text("姓名,身高\n甲,1.6\n甲,1.7\n", "utf-8")
    error = refusal_of(office.catalog.import_file, "表.csv")
    assert "Row 3, column A (姓名): row 2 is about the same performer." in str(error)
    assert english_left_in(error) == set()


def test_the_notes_on_a_sheet_are_messages(office):
    Path("表.csv").write_text("姓名,出生年月,籍贯\n甲,1950.1,某地\n合计,1\n", "utf-8")
    notes = office.catalog.import_file("表.csv").notes
    assert {note.code for note in notes} == {
        "row-is-no-entry",
        "own-fields-kept",
        "month-is-january",
    }
    assert not any(map(english_left_in, notes))


def test_a_file_that_cannot_be_written_is_named_with_the_systems_reason(office, monkeypatch):
    def fail(path, *arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    monkeypatch.setattr(release, "write_new_file", fail)
    error = refusal_of(office.catalog.write, "表.csv")
    assert str(error).startswith("表.csv cannot be written: No space left on device.")
    assert english_left_in(error) == {"csv"}


def test_a_notice_is_one_message(caplog):
    announce(Phrase("a worker to join the Dask cluster"), 120)
    (record,) = caplog.records
    assert isinstance(record.msg, Message) and not record.args
    assert english_left_in(record.msg) == {"Dask"}


def test_a_batch_export_asks_for_the_placeholder_in_braces(office):
    error = refusal_of(office.batch.export, "", "out.glb")
    assert "as in out/{name}.glb" in str(error)
