"""A mistake of ours is one line for the user, with its traceback in a log."""

import asyncio
from functools import partial
from operator import getitem

import pytest
from sqlalchemy import text

from archive import Archive, ArchiveError, Workers
from archive.crashes import Crash
from archive.store.audit import chain
from archive.store.db.workers import run_all
from archive.tui.app import ArchiveApp
from archive.tui.screens.library import LibraryScreen
from tests.conftest import error_log
from tests.store.raw import sql
from tests.tui.pilots import User, WatchedApp


def broken(*_):
    raise TypeError("our mistake\nsecond line")


def assert_reported(message, function="broken"):
    assert "\n" not in message.strip() and "unexpected error" in message and "errors.log" in message
    assert f"in {function}" in error_log()


def test_on_the_command_line_and_never_as_a_corrupt_row(shell, monkeypatch):
    monkeypatch.setattr(chain, "row_faults", broken)
    assert_reported(shell("verify", status=1).stderr)
    assert "TypeError: our mistake" in shell.json("verify", status=1)["error"]


@pytest.mark.slow
def test_in_a_worker_process():
    tasks = [(n, partial(getitem, [0, 1, 2], n)) for n in range(4)]
    *sound, (_, error) = run_all(None, tasks, 4, Workers(2))
    assert sound == [(0, 0), (1, 1), (2, 2)]
    assert_reported(str(error), "_attempt")


def test_in_an_action_of_the_tui_which_goes_on(sqlite_places, monkeypatch):
    async def run(archive):
        async with WatchedApp(archive).run_test() as pilot:
            await (user := User(pilot)).press("o")
            assert_reported(user.notices)
            await user.press("G")
            assert user.screen.NAME == "Log"

    monkeypatch.setattr(LibraryScreen, "action_order", broken)
    with Archive(sqlite_places.new()) as archive:
        asyncio.run(run(archive))


def test_in_a_widget_of_the_tui(sqlite_places, monkeypatch):
    monkeypatch.setattr(LibraryScreen, "reload", broken)
    with Archive(sqlite_places.new()) as archive, pytest.raises(ArchiveError) as raised:
        ArchiveApp(archive).run_or_raise(headless=True)
    assert_reported(str(raised.value))
    assert "TypeError: our mistake" in str(raised.value)
    assert "locals" not in error_log()  # they could hold closed material


def test_a_wrong_query_gets_no_advice_by_its_words(archive):
    with pytest.raises(ArchiveError) as raised, archive._database.read() as session:
        session.execute(text("SELECT locked_password FROM clips"))
    assert_reported(str(raised.value), "do_execute")


def test_a_server_that_speaks_another_language_gets_the_same_advice(postgresql_places):
    sql(
        location := postgresql_places.new(),
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "RAISE insufficient_privilege USING MESSAGE = '权限不够'; END $$",
        "CREATE TRIGGER refuse BEFORE INSERT ON events EXECUTE FUNCTION refuse()",
    )
    with Archive(location) as archive, pytest.raises(ArchiveError, match="Your database role"):
        archive.sets.add("dance")


def test_no_password_is_shown_or_logged():
    error = Crash.of(ValueError("postgresql://me:se@cret@host/db?password=secret&x=1")).reported()
    assert "cret" not in f"{error} {error_log()}" and "me:***@host" in error_log()
