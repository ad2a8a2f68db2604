"""A derivation may make several versions, and a dancer's steps become a part of a section."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

SEQUENCES = sa.table("sequences", sa.column("id", sa.Uuid()), sa.column("options", sa.JSON()))
DANCERS = sa.table(
    "sequence_dancers",
    sa.column("id", sa.Uuid()),
    sa.column("sequence_id", sa.Uuid()),
    sa.column("position", sa.Integer()),
    sa.column("name", sa.Text()),
    sa.column("options", sa.JSON()),
)
STEPS = sa.table(
    "sequence_steps",
    sa.column("dancer_id", sa.Uuid()),
    sa.column("position", sa.Integer()),
    sa.column("version_id", sa.Uuid()),
    sa.column("options", sa.JSON()),
)


def upgrade() -> None:
    _outputs()
    _steps_into_sections()
    op.drop_table("sequence_steps")


def _outputs() -> None:
    old, new = "uq_versions_derivation_id", "uq_versions_derivation_id_output"
    comment = "Which of its derivation's versions it is, from 0"
    op.add_column(
        "versions",
        sa.Column("output", sa.Integer(), nullable=False, server_default="0", comment=comment),
    )
    database = op.get_bind()
    if database.dialect.name != "sqlite":
        op.drop_constraint(op.f(old), "versions", type_="unique")
        op.create_unique_constraint(op.f(new), "versions", ["derivation_id", "output"])
        return
    # SQLite cannot alter a constraint, so the table is made again from its own definition, and then
    # its indexes and triggers. The keys that name it are checked at the commit.
    definitions = "SELECT sql FROM sqlite_master WHERE tbl_name = 'versions' AND sql IS NOT NULL"
    table, *others = database.scalars(sa.text(f"{definitions} ORDER BY type <> 'table', rowid"))
    same = "FROM versions WHERE derivation_id = NEW.derivation_id"  # in the guard against REPLACE
    others = [sql.replace(same, f"{same} AND output = NEW.output") for sql in others]
    for statement in (
        "PRAGMA defer_foreign_keys = ON",
        "CREATE TABLE versions_before AS SELECT * FROM versions ORDER BY rowid",
        "DROP TABLE versions",
        table.replace(f"{old} UNIQUE (derivation_id)", f"{new} UNIQUE (derivation_id, output)"),
        "INSERT INTO versions SELECT * FROM versions_before ORDER BY rowid",
        "DROP TABLE versions_before",
        *others,
    ):
        database.exec_driver_sql(statement)


def _steps_into_sections() -> None:
    """Give each sequence of steps one section with no counts, and each dancer a part in it."""
    database = op.get_bind()
    steps = defaultdict[Any, list[dict[str, Any]]](list)
    for step in database.execute(sa.select(STEPS).order_by(STEPS.c.position)):
        steps[step.dancer_id].append({**step.options, "ref": str(step.version_id)})
    parts = defaultdict[Any, list[dict[str, Any]]](list)
    for dancer in database.execute(sa.select(DANCERS).order_by(DANCERS.c.position)).all():
        options = dict(dancer.options)
        own = {key: options.pop(key, None) for key in ("delay", "path")}
        own["steps"] = steps[dancer.id]
        if stated := {key: value for key, value in own.items() if value}:
            parts[dancer.sequence_id].append({"who": [dancer.name], **stated})
        database.execute(DANCERS.update().where(DANCERS.c.id == dancer.id).values(options=options))
    for sequence in database.execute(sa.select(SEQUENCES)).all():
        if sequence.id in parts:
            section = {"name": "", "counts": None, "parts": parts[sequence.id], "formation": None}
            changed = SEQUENCES.update().where(SEQUENCES.c.id == sequence.id)
            database.execute(changed.values(options={**sequence.options, "sections": [section]}))
