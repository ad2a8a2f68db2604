"""A wait is announced, and ends."""

import logging
import sqlite3
from contextlib import closing, contextmanager
from functools import partial

import psycopg
import pytest
from dask import config
from distributed import LocalCluster

from archive import Archive, Workers
from archive.store.db import waiting
from archive.store.db.database import UnavailableError
from archive.store.db.dialects import WRITE_LOCK
from archive.store.db.lock_watch import LockWatch
from archive.store.db.workers import run_all
from tests.conftest import Shell, stock
from tests.store.raw import counts

WRITER = ("BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
TABLE = ("BEGIN EXCLUSIVE", "LOCK TABLE clips")
READER = ("BEGIN; SELECT * FROM events", "LOCK TABLE events IN SHARE MODE")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setenv("ARCHIVE_WAIT", "1")
    monkeypatch.setattr(waiting, "NOTICE_AFTER_S", 0.05)


@contextmanager
def holding(location, lock):
    on_server = "://" in location
    connect = psycopg.connect if on_server else partial(sqlite3.connect, check_same_thread=False)
    with closing(connect(location)) as holder:
        for statement in lock[on_server].split(";"):
            holder.execute(statement).close()
        yield holder


@pytest.mark.parametrize(
    ("lock", "words"), [(WRITER, "set add x"), (TABLE, "list"), (READER, "set add x")]
)
@pytest.mark.slow
def test_a_command_says_what_it_waits_for_and_gives_up(location, lock, words):
    before = counts(location)
    with holding(location, lock) as holder:
        done = Shell(location)(*words.split(), "--json", status=1)
        notice, error = done.stderr.splitlines()
        if "://" in location:
            who = f"admin (server process {holder.info.backend_pid}, since 2"
            assert who in notice and who in error
    assert notice.startswith("Waiting up to 1 s for") and "ARCHIVE_WAIT" in error
    assert counts(location) == before


def test_the_holder_is_named_though_the_last_look_finds_no_one(postgresql_places, monkeypatch):
    looks = iter(["someone"])
    monkeypatch.setattr(LockWatch, "_find_holder", lambda _: next(looks, None))
    with holding(location := postgresql_places.new(), WRITER):
        assert "It is held by someone" in Shell(location)("set", "add", "x", status=1).stderr


@pytest.mark.parametrize("lock", [WRITER, READER])
def test_a_writer_goes_on_once_the_lock_is_free(archive, location, lock, monkeypatch):
    monkeypatch.setenv("ARCHIVE_WAIT", "30")
    with holding(location, lock) as holder:
        release = logging.Handler()
        release.emit = lambda _: holder.rollback()
        monkeypatch.setattr(waiting.logger, "handlers", [release])
        archive.sets.add("x")
    assert archive.sets.get("x") and archive.audit.verify().ok


@pytest.mark.parametrize("limit", ["soon", "-1", "nan", "inf"])
def test_a_bad_limit_is_refused(location, limit, monkeypatch):
    monkeypatch.setenv("ARCHIVE_WAIT", limit)
    assert "ARCHIVE_WAIT" in Shell(location)("list", status=2).stderr


@pytest.mark.slow
def test_a_cluster_whose_workers_or_scheduler_are_gone(postgresql_places, caplog, monkeypatch):
    location = postgresql_places.new(stock)
    local = {
        "processes": False,
        "dashboard_address": None,
        "host": "127.0.0.1",
        "protocol": "tcp",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        Archive(location) as archive,
        config.set({"distributed.comm.timeouts.connect": "2s"}),  # closing calls the scheduler
        LocalCluster(n_workers=1, threads_per_worker=1, **local) as dask,
    ):
        tasks = enumerate(partial(abs, n) for n in range(9))
        outcomes = run_all(archive._database, tasks, 9, Workers(scheduler=dask.scheduler_address))
        assert next(outcomes) == (0, 0)
        dask.scale(0)
        dask.sync(dask._correct_state)
        with pytest.raises(UnavailableError, match="no worker"):
            list(outcomes)
        assert "a worker to join" in caplog.text
        words = ("check", "--query", "", "--scheduler", dask.scheduler_address)
        answer = Shell(location).json(*words, status=1)
        assert answer["checks"] == [] and "no worker" in answer["error"]

        monkeypatch.setenv("ARCHIVE_WAIT", "30")
        monkeypatch.setattr("archive.store.db.workers.SCHEDULER_TIMEOUT_S", 2)
        stop = logging.Handler()
        stop.emit = lambda _: dask.sync(dask.scheduler.close)
        monkeypatch.setattr(waiting.logger, "handlers", [stop])
        assert "scheduler went away" in Shell(location)(*words, status=1).stderr
