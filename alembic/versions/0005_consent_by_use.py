"""Consent by use, terms for movements, who is in an attachment, twins, and the published version.

No one gets a yes here: every answer starts empty.
"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

USES = ("web", "likeness", "teaching", "research", "partners")


def upgrade() -> None:
    # Columns are added in place: rebuilding a table would cost SQLite its triggers.
    _add_checked("performers", "'yes', 'no', 'not asked'")
    for table in ("clips", "attachments"):
        _add_checked(table, "'no', 'not asked'")
        op.add_column(table, sa.Column("consent_until", sa.Text()))
    for use in USES:
        op.add_column("restrictions", sa.Column(f"consent_{use}", sa.Text()))
    op.execute(
        "ALTER TABLE movements ADD COLUMN access TEXT NOT NULL DEFAULT 'open' "
        "CONSTRAINT ck_movements_access CHECK (access IN ('open', 'internal', 'restricted'))"
    )
    op.add_column("movements", sa.Column("embargo_until", sa.Text()))
    _add_link("clips", "published_id", "versions", "The version that the public site shows")
    _add_link("performers", "twin_of", "performers", "One who had the same name in a merge")
    _who_is_shown()


def _add_checked(table: str, answers: str) -> None:
    for column in (f"consent_{use}" for use in USES):
        op.execute(
            f"ALTER TABLE {table} ADD COLUMN {column} TEXT "
            f"CONSTRAINT ck_{table}_{column} CHECK ({column} IN ({answers}))"
        )


def _add_link(table: str, column: str, target: str, comment: str) -> None:
    dialect = op.get_bind().dialect
    op.execute(
        f"ALTER TABLE {table} ADD COLUMN {column} {sa.Uuid().compile(dialect)} "
        f"CONSTRAINT fk_{table}_{column} REFERENCES {target} (id)"
    )
    if dialect.supports_comments:
        op.alter_column(table, column, comment=comment)


def _who_is_shown() -> None:
    op.add_column(
        "attachments",
        sa.Column("shows_nobody", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    table = "attachment_performers"
    op.create_table(
        table,
        sa.Column("attachment_id", sa.Uuid(), nullable=False),
        sa.Column("performer_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        *(
            sa.ForeignKeyConstraint([column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"))
            for column, target in (("attachment_id", "attachments"), ("performer_id", "performers"))
        ),
        sa.PrimaryKeyConstraint("attachment_id", "performer_id", name=op.f(f"pk_{table}")),
        comment="Who is seen or heard in an attachment",
    )
    op.create_index(op.f(f"ix_{table}_performer_id"), table, ["performer_id"])
