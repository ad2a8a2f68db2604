"""Spares the tests work that none of them looks at."""

import os
import sqlite3

from sqlalchemy import Engine, event
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache
from textual._compositor import Compositor

RENDER = Compositor.render_update


def begin():
    share_compiled_statements()
    keep_to_one_core()
    skip_waits_for_the_disk()
    paint_only_when_asked()


def share_compiled_statements():
    """Each test opens its own engine, and SQLAlchemy caches by the engine's own dialect."""
    DefaultDialect.__eq__ = lambda one, other: type(one) is type(other)
    DefaultDialect.__hash__ = lambda dialect: hash(type(dialect))
    cache = LRUCache(5_000)
    event.listen(Engine, "engine_connect", lambda c: c.execution_options(compiled_cache=cache))


def keep_to_one_core():
    """The tests already run side by side. Those that want workers say how many."""
    os.cpu_count = lambda: 1


def skip_waits_for_the_disk():
    """As the tests' PostgreSQL does. They only matter when the power is cut."""
    os.fsync = lambda file: None

    @event.listens_for(Engine, "connect")
    def _(connection, _record):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous = OFF")


def paint_only_when_asked():
    """With no terminal, Textual would still paint each state on the way to the settled one."""
    Compositor.render_update = lambda compositor, full=False, **options: (
        RENDER(compositor, full, **options) if full else None
    )


def paint(app):
    """What has changed on the screen since the last time."""
    RENDER(app.screen._compositor, screen_stack=app._background_screens)
