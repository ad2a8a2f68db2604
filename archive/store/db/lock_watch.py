"""Finds out whom a PostgreSQL transaction waits for. It cannot ask while it waits itself."""

from collections.abc import Callable
from threading import Event, Thread

import psycopg
from psycopg.pq import TransactionStatus

from archive.messages import Phrase, listed
from archive.store.db.waiting import announce, notice_after

# Those who are only ahead in the queue come last. Another login's times are null.
HOLDER = """
SELECT usename, pid, application_name,
    to_char(xact_start AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"')
FROM pg_stat_activity WHERE pid = ANY(pg_blocking_pids(%s))
ORDER BY cardinality(pg_blocking_pids(pid)) LIMIT 1
"""
SHORTEST_POLL_S = 0.05


class LockWatch(Thread):
    """It looks, on a connection of its own, only when a slow transaction is in a statement."""

    def __init__(
        self,
        watched: psycopg.Connection,
        pid: int,
        limit: float,
        connect: Callable[[], psycopg.Connection],
    ) -> None:
        super().__init__(daemon=True)
        self._watched, self._pid, self._limit, self._connect = watched, pid, limit, connect
        self.ended = Event()
        self.holder: Phrase | None = None

    def run(self) -> None:
        announced = False
        while not self.ended.wait(max(notice_after(self._limit), SHORTEST_POLL_S)):
            if self._watched.info.transaction_status != TransactionStatus.ACTIVE:
                announced = False
                continue
            try:
                holder = self._find_holder()
                self.holder = holder or self.holder  # a look just as the wait ends finds no one
                what = Phrase("a lock held by {holder}", holder=holder) if holder else None
            except psycopg.Error:
                what = Phrase("the server, which does not tell who holds it up")
            if what and not announced and not self.ended.is_set():
                announce(what, self._limit)
            announced = bool(what)

    def _find_holder(self) -> Phrase | None:
        with self._connect() as connection:
            row = connection.execute(HOLDER, [self._pid]).fetchone()
        if row is None:
            return None
        login, pid, program, since = row
        facts = [Phrase("server process {pid}", pid=pid), program]
        if since:
            facts.append(Phrase("since {time}", time=since))
        who = login or Phrase("the server")
        return Phrase("{name} ({facts})", name=who, facts=listed(filter(None, facts)))
