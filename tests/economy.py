"""Spares the tests work that a user's process does once, and that each test would do again."""

from sqlalchemy import Engine, event
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache


def share_compiled_statements():
    """Each test opens its own engine, and SQLAlchemy caches by the engine's own dialect."""
    DefaultDialect.__eq__ = lambda one, other: type(one) is type(other)
    DefaultDialect.__hash__ = lambda dialect: hash(type(dialect))
    cache = LRUCache(5_000)
    event.listen(Engine, "engine_connect", lambda c: c.execution_options(compiled_cache=cache))
