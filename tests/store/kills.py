"""Kills each kind of job at random moments, and checks what is left.

`python -m tests.store.kills KILLS [SOCKET_FOLDER]` runs on SQLite, or in that test cluster. It
needs a process of its own, with no threads, as each job is forked from it with everything loaded.
"""

import gc
import json
import os
import random
import select
import signal
import sqlite3
import sys
import time
import traceback
from collections import Counter, deque
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psycopg

from archive.store.db.dialects import WRITE_LOCK
from tests.postgres import Cluster
from tests.store.killed_jobs import WITHDRAWN, Databases, Files, jobs, opened
from tests.store.raw import sql

KILLS_IN_A_ROW = 8  # on one copy, before the job is let finish
OVERSHOOT = 1.1  # of a job's usual time, so that kills also reach the end of a slow run


def run(job, location, kill_after_s=None):
    """Returns whether the job reported that it was done, and how long it ran."""
    hear, tell = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(tell, b"s")
            job(location)
            os.write(tell, b"d")
            signal.pause()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(tell)
    try:
        os.read(hear, 1)
        start = time.perf_counter()
        select.select([hear], [], [], kill_after_s)
        took = time.perf_counter() - start
    finally:
        os.kill(child, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
    with os.fdopen(hear, "rb") as said:
        assert status == signal.SIGKILL, "the job failed by itself"
        return said.read() == b"d", took


def rows(location):
    """Every row of every table, and the schema's own, read with none of the archive's code."""
    on_server = "://" in location
    with closing((psycopg if on_server else sqlite3).connect(location)) as connection:
        if on_server:  # the server may still be committing for a client that is dead
            connection.execute(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
            names = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
            schema = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
        else:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            names = "SELECT name FROM sqlite_master WHERE type = 'table'"
            schema = "SELECT sql FROM sqlite_master"
        tables = {name: f"SELECT * FROM {name}" for (name,) in connection.execute(names).fetchall()}
        return {
            name: Counter(map(repr, connection.execute(query)))
            for name, query in (tables | {"schema": schema}).items()
        }


def outline(location):
    """What two whole runs of a job have in common. Their ids and times differ."""
    motions = sorted(map(repr, sql(location, "SELECT number, motion FROM versions")))
    return motions, {name: found.total() for name, found in rows(location).items()}


class Trials:
    """One job on one kind of database."""

    def __init__(self, name, start, job, places):
        self.name, self.start, self.job, self.places = name, start, job, places
        self.before, self.counts = rows(start), Counter()
        job(location := places.new(start))  # here, so that all it needs is loaded before a fork
        self.after, self.times = outline(location), deque(maxlen=5)
        assert rows(location) != self.before
        places.discard(location)

    def round(self, chance, most):
        """Kill the job on a new copy until it has happened, and at last let it finish."""
        location, whole, kills = self.places.new(self.start), False, 0
        if not self.times:
            self.times.append(run(self.job, spare := self.places.new(self.start))[1])
            self.places.discard(spare)
        while not whole and kills < most:
            wait = chance.uniform(0, OVERSHOOT * median(self.times))
            reported, _ = run(self.job, location, wait)
            whole, kills = self.check_after_kill(location), kills + 1
            assert whole or not reported, f"{self.name} was reported done, and is not there"
            self.counts.update(kills=1, inside=not reported, unreported=whole and not reported)
        if not whole:
            is_from_start = rows(location) == self.before
            reported, took = run(self.job, location)
            assert reported and outline(location) == self.after, f"{self.name} did not complete"
            self.times += [took] if is_from_start else []
        self.check_finished(location)
        self.places.discard(location)

    def check_after_kill(self, location):
        """Returns whether the job has happened wholly."""
        if self.name != "upgrade":
            with opened(location):  # so that it is the archive that meets a journal left behind
                pass
        if rows(location) == self.before:
            return False
        if (found := outline(location)) == self.after:
            return True
        assert self.name == "repack", f"{self.name} happened in part: {found}, not {self.after}"
        with opened(copy := self.places.new(location)) as archive:  # verifying adds an event
            assert found[0] == self.after[0] and archive.audit.verify().faults == ()
        self.places.discard(copy)
        return False

    def check_finished(self, location):
        with opened(location) as archive:
            assert archive.audit.verify().faults == ()
        if self.places.kind == "sqlite":
            for copy in Path(location).parent.glob("*.before-*[0-9]"):
                assert rows(str(copy)) == self.before, "the copy before an upgrade is not whole"
            if self.name == "withdrawal":
                assert sql(location, "PRAGMA freelist_count") == [(0,)], "it was not vacuumed"
                assert WITHDRAWN.encode() not in Path(location).read_bytes()


def trials(places, folder):
    found = [Trials(name, *entry, places) for name, entry in jobs(places, folder).items()]
    gc.freeze()  # or each child's collector would copy all the pages that it shares
    return found


def total(found):
    return sum((each.counts for each in found), Counter())


def kill_in_turn(found, kills, seed):
    """Shares the kills out evenly among the jobs, and yields after each round."""
    chance, share = random.Random(seed), -(-kills // len(found))
    while (left := kills - total(found)["kills"]) > 0:
        behind = min(found, key=lambda each: each.counts["kills"])
        behind.round(chance, min(KILLS_IN_A_ROW, left, share - behind.counts["kills"]))
        yield


def main(kills, socket_folder=None):
    with TemporaryDirectory() as name:
        folder = Path(name)
        places = Databases(Cluster(None, socket_folder)) if socket_folder else Files(folder)
        found = trials(places, folder)
        list(kill_in_turn(found, int(kills), seed=6))
        print(json.dumps({each.name: each.counts for each in found}))


if __name__ == "__main__":
    main(*sys.argv[1:])
