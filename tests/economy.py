"""Spares the tests work that none of them looks at."""

import os
import sqlite3

from sqlalchemy import Engine, event


def begin():
    keep_to_one_core()
    skip_waits_for_the_disk()


def keep_to_one_core():
    """The tests already run side by side. Those that want workers or threads say how many."""
    os.cpu_count = lambda: 1


def skip_waits_for_the_disk():
    """As the tests' PostgreSQL does. They only matter when the power is cut."""
    os.fsync = lambda file: None

    @event.listens_for(Engine, "connect")
    def _(connection, _record):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous = OFF")
