"""Makes, checks and upgrades an archive's schema."""

from pathlib import Path

from sqlalchemy import inspect, text
from sqlalchemy.orm import Session

from archive.bundled import bundled
from archive.errors import ArchiveError
from archive.store.database import Database

REVISIONS = ("0001",)
"""Every migration, oldest first. Listed here so that opening an archive need not load alembic."""


def _revision(database: Database, session: Session) -> str | None:
    """None for an empty database."""
    tables = inspect(session.connection()).get_table_names()
    if not tables:
        return None
    if not {"alembic_version", "events", "derivations"} <= set(tables):
        raise ArchiveError(
            f"{database.backend.name} holds other tables and is not an archive. "
            "Check --db and ARCHIVE_DB."
        )
    revision = str(session.scalar(text("SELECT version_num FROM alembic_version")))
    if revision not in REVISIONS:
        raise ArchiveError(
            f"{database.backend.name} has schema {revision}, from a newer release than this one. "
            "Update the software to open it."
        )
    return revision


def _migrate(session: Session) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": session.connection()})
    config.set_main_option("script_location", str(bundled("alembic")).replace("%", "%%"))
    command.upgrade(config, "head")


def ensure(database: Database, create: bool) -> bool:
    """Check that the archive is there and current. Returns whether it had to be made."""
    database.backend.prepare(create)
    with database.read() as session:
        revision = _revision(database, session)
    if revision is None and create:
        from archive.store.starter import add_starter_data

        with database.write() as writer:
            if _revision(database, writer.session) is None:  # unless another process was quicker
                _migrate(writer.session)
                add_starter_data(writer)
                return True
    elif revision is None:
        raise ArchiveError(f"{database.backend.name} is empty. Set it up with 'archive init'.")
    elif revision != REVISIONS[-1]:
        raise ArchiveError(
            f"{database.backend.name} has the older schema {revision}. Run 'archive upgrade'."
        )
    return False


def upgrade(database: Database) -> tuple[str, str, Path | None]:
    """Returns the schema before and after, and the copy that was made first, if any."""
    database.backend.prepare(create=False)
    with database.read() as session:
        revision = _revision(database, session)
    if revision is None:
        raise ArchiveError(f"{database.backend.name} is empty. Set it up with 'archive init'.")
    if revision == REVISIONS[-1]:
        return revision, revision, None
    copy = database.backend.back_up()
    with database.write() as writer:
        _migrate(writer.session)
        writer.log("upgrade", None, {"from": revision, "to": REVISIONS[-1]})
    return revision, REVISIONS[-1], copy
