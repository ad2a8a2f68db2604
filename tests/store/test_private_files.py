"""Files that may hold personal details are for their owner alone, whatever the umask."""

import os
import stat
from pathlib import Path

import pytest

from archive import Archive
from archive.crashes import Crash, error_log_path
from archive.store.db.sqlite_busy import RetryingConnection
from archive.user_folders import KEEP_VIEWS_S, data_folder, new_view_folder, views_folder
from tests.motions import CLEAN


@pytest.fixture(autouse=True)
def open_umask():
    earlier = os.umask(0)
    yield
    os.umask(earlier)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_a_new_archive_and_the_data_folder_are_private():
    with Archive() as default, Archive("named.db", create=True):
        assert (mode(default.location), mode("named.db")) == (0o600, 0o600)
    assert mode(data_folder()) == 0o700


def test_an_archive_keeps_its_mode_and_its_copy_is_private_from_the_start(monkeypatch):
    Archive("shared.db", create=True).close()
    Path("shared.db").chmod(0o664)
    modes, backup = [], RetryingConnection.backup

    def watched(source, target):
        modes.extend(map(mode, Path().glob("*.partial")))
        backup(source, target)

    monkeypatch.setattr(RetryingConnection, "backup", watched, raising=False)
    with Archive("shared.db", create=True) as archive:
        modes.append(mode(archive._database.backend.back_up()))
    assert (modes, mode("shared.db")) == ([0o600, 0o600], 0o664)


def test_the_error_log_is_private():
    Crash.of(ValueError("a name")).log()
    assert (mode(error_log_path()), mode(error_log_path().parent)) == (0o600, 0o700)


def test_a_page_of_view_is_private(shell, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda _: True)
    shell("import", CLEAN)
    page = Path(shell.json("view", "clean")["files"][0]["path"])
    assert page.parent.parent == views_folder()
    assert [mode(path) for path in (page, *page.parents[:2])] == [0o600, 0o700, 0o700]
    assert os.umask(0) == 0


def test_a_view_deletes_those_of_more_than_a_day_ago():
    old, recent = new_view_folder(), new_view_folder()
    (old / "dance.html").touch()
    then = old.stat().st_mtime - 2 * KEEP_VIEWS_S
    os.utime(old, (then, then))
    new_view_folder()
    assert (old.exists(), recent.exists()) == (False, True)
