"""Terms of access and their index, links among people, own fields, name keys, and estimates."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SORTED_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# Until now only a clip had terms. They bind its versions, all that was made from those, the clips
# that hold any of these, and the sequences that pin one.
BOUND_VERSIONS = """
    WITH RECURSIVE bound (id, source_id, access) AS (
        SELECT versions.id, clips.id, clips.access
        FROM versions JOIN clips ON clips.id = versions.clip_id WHERE clips.access <> 'open'
        UNION
        SELECT versions.id, bound.source_id, bound.access
        FROM bound
        JOIN derivation_inputs ON derivation_inputs.version_id = bound.id
        JOIN versions ON versions.derivation_id = derivation_inputs.derivation_id
    )
    INSERT INTO restrictions (subject_id, source_id, kind, access)
    SELECT id, source_id, 'version', access FROM bound
    UNION
    SELECT id, id, 'clip', access FROM clips WHERE access <> 'open'
    UNION
    SELECT clip_id, source_id, 'clip', access FROM bound JOIN versions ON versions.id = bound.id
    UNION
    SELECT sequence_id, source_id, 'sequence', access
    FROM bound
    JOIN sequence_steps ON sequence_steps.version_id = bound.id
    JOIN sequence_dancers ON sequence_dancers.id = sequence_steps.dancer_id
"""


def upgrade() -> None:
    # Columns are added in place: rebuilding a table would cost SQLite its triggers.
    for table in ("performers", "dance_sets", "attachments"):
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN access TEXT NOT NULL DEFAULT 'open' "
            f"CONSTRAINT ck_{table}_access CHECK (access IN ('open', 'internal', 'restricted'))"
        )
    for table in ("performers", "dance_sets", "attachments", "clips"):
        op.add_column(table, sa.Column("embargo_until", sa.Text()))
    op.add_column("performers", sa.Column("consent_until", sa.Text()))
    op.create_table(
        "restrictions",
        sa.Column("subject_id", sa.Uuid(), nullable=False),
        sa.Column(
            "source_id", sa.Uuid(), nullable=False, comment="The entry whose terms these are"
        ),
        sa.Column("kind", sa.Text(), nullable=False, comment="The subject's"),
        sa.Column("access", sa.Text(), nullable=False),
        sa.Column("embargo_until", SORTED_TEXT, comment="The last day that it is held"),
        sa.Column("consent_until", SORTED_TEXT, comment="The last day of consent"),
        sa.PrimaryKeyConstraint("subject_id", "source_id", name=op.f("pk_restrictions")),
        comment="An index: the terms that bind each entry and version, unless open",
    )
    op.create_index(op.f("ix_restrictions_kind"), "restrictions", ["kind"])
    # The server finds whose a piece of content is by these.
    for table, column in (("events", "details"), ("derivations", "record")):
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])
    op.execute(BOUND_VERSIONS)
    _links()
    _fields()
    _estimates()


def _estimates() -> None:
    old, new = "'edited', 'synthetic'", "'edited', 'estimated', 'synthetic'"
    database = op.get_bind()
    if database.dialect.name != "sqlite":
        op.drop_constraint(name := op.f("ck_versions_origin"), "versions", type_="check")
        op.create_check_constraint(name, "versions", f"origin IN ('captured', {new})")
        return
    # SQLite cannot alter a CHECK, so the table is made again from its own definition, and then its
    # indexes and triggers. The keys that name it are checked at the commit, when its rows are back.
    definitions = "SELECT sql FROM sqlite_master WHERE tbl_name = 'versions' AND sql IS NOT NULL"
    table, *others = database.scalars(sa.text(f"{definitions} ORDER BY type <> 'table', rowid"))
    for statement in (
        "PRAGMA defer_foreign_keys = ON",
        "CREATE TABLE versions_before AS SELECT * FROM versions ORDER BY rowid",
        "DROP TABLE versions",
        table.replace(old, new),
        "INSERT INTO versions SELECT * FROM versions_before ORDER BY rowid",
        "DROP TABLE versions_before",
        *others,
    ):
        database.exec_driver_sql(statement)


def _links() -> None:
    op.create_table(
        "clip_performers",
        sa.Column("clip_id", sa.Uuid(), nullable=False),
        sa.Column("performer_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        _refers("clip_performers", "clip_id", "clips"),
        _refers("clip_performers", "performer_id", "performers"),
        sa.PrimaryKeyConstraint("clip_id", "performer_id", name=op.f("pk_clip_performers")),
        comment="A clip's performers after its first",
    )
    op.create_table(
        "teachers",
        sa.Column("pupil_id", sa.Uuid(), nullable=False),
        sa.Column("teacher_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.CheckConstraint("pupil_id <> teacher_id", name=op.f("ck_teachers_two_people")),
        _refers("teachers", "pupil_id", "performers"),
        _refers("teachers", "teacher_id", "performers"),
        sa.PrimaryKeyConstraint("pupil_id", "teacher_id", name=op.f("pk_teachers")),
    )
    for table in ("performers", "dance_sets", "movements"):
        _add_link(table, "merged_into", table, "The entry that it was a duplicate of")
    _add_link("attachments", "movement_id", "movements", "Within its set")
    for table, column in (
        ("clip_performers", "performer_id"),
        ("teachers", "teacher_id"),
        ("attachments", "movement_id"),
    ):
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])


def _refers(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"))


def _add_link(table: str, column: str, target: str, comment: str) -> None:
    dialect = op.get_bind().dialect
    op.execute(
        f"ALTER TABLE {table} ADD COLUMN {column} {sa.Uuid().compile(dialect)} "
        f"CONSTRAINT fk_{table}_{column} REFERENCES {target} (id)"
    )
    if dialect.supports_comments:
        op.alter_column(table, column, comment=comment)


def _fields() -> None:
    """`archive upgrade` fills in the keys and the bounds of dates, which need Python."""
    empty: dict[str, Any] = {"nullable": False, "server_default": ""}
    for table in ("performers", "dance_sets", "movements", "clips", "attachments", "sequences"):
        op.add_column(table, sa.Column("sort_key", SORTED_TEXT, **empty))
        keys = sa.Column("name_keys", sa.Text(), comment="Its names as they are compared", **empty)
        op.add_column(table, keys)
        if table != "sequences":
            op.add_column(table, sa.Column("extra", sa.JSON(), nullable=False, server_default="{}"))
    for column in ("born_on", "died_on"):
        op.add_column("performers", sa.Column(column, sa.Text()))
    op.add_column("performers", sa.Column("troupe", sa.Text(), **empty))
    for column in ("not_before", "not_after"):
        op.add_column("clips", sa.Column(column, SORTED_TEXT))
    op.create_index(op.f("ix_clips_sort_key_name"), "clips", ["sort_key", "name"])
