"""Motions as recipes of shared pieces. What is stored in chunks stays so until it is repacked."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
UNTIL_WITHDRAWN = "content is frozen until a tombstone names it"
NO_TOMBSTONE = "NOT EXISTS (SELECT 1 FROM tombstones WHERE digest = OLD.digest)"

# Name, table, statement, when to refuse it, and why.
RULES = [
    (
        "chunks_need_tombstone",
        "content_chunks",
        "DELETE",
        f"{NO_TOMBSTONE} AND NOT EXISTS (SELECT 1 FROM recipes WHERE digest = OLD.digest)",
        UNTIL_WITHDRAWN,
    ),
    ("recipes_need_tombstone", "recipes", "DELETE", NO_TOMBSTONE, UNTIL_WITHDRAWN),
    (
        "recipes_belong",
        "recipes",
        "INSERT",
        "EXISTS (SELECT 1 FROM tombstones WHERE digest = NEW.digest)",
        "withdrawn content cannot return",
    ),
    (
        "recipe_pieces_need_tombstone",
        "recipe_pieces",
        "DELETE",
        "NOT EXISTS (SELECT 1 FROM recipes JOIN tombstones ON tombstones.digest = recipes.digest"
        " WHERE id = OLD.recipe_id)",
        UNTIL_WITHDRAWN,
    ),
    (
        # SQLite checks foreign keys only for clients that ask it to.
        "pieces_stay_while_needed",
        "pieces",
        "DELETE",
        "EXISTS (SELECT 1 FROM recipe_pieces WHERE piece_id = OLD.id)",
        "a piece is frozen while a motion needs it",
    ),
]
# INSERT OR REPLACE deletes the row in its way without firing the delete trigger.
REPLACED = {"pieces": "id = NEW.id", "recipes": "id = NEW.id OR digest = NEW.digest"}


def upgrade() -> None:
    op.create_table(
        "pieces",
        sa.Column("id", SERIAL, sa.Identity(), nullable=False),
        sa.Column(
            "key",
            sa.BigInteger(),
            nullable=False,
            comment="The first 8 bytes of its SHA-256, to find its like by",
        ),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pieces")),
        comment="Some frames of some joints, which many motions may share",
    )
    op.create_index(op.f("ix_pieces_key"), "pieces", ["key"])
    op.create_table(
        "recipes",
        sa.Column("id", SERIAL, sa.Identity(), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["contents.digest"], name=op.f("fk_recipes_digest")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recipes")),
        sa.UniqueConstraint("digest", name=op.f("uq_recipes_digest")),
        comment="How a motion is joined from pieces, in place of its chunks",
    )
    op.create_table(
        "recipe_pieces",
        sa.Column("recipe_id", SERIAL, nullable=False),
        sa.Column("piece_id", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(
            ["recipe_id"], ["recipes.id"], name=op.f("fk_recipe_pieces_recipe_id")
        ),
        sa.ForeignKeyConstraint(
            ["piece_id"], ["pieces.id"], name=op.f("fk_recipe_pieces_piece_id")
        ),
        sa.PrimaryKeyConstraint("recipe_id", "piece_id", name=op.f("pk_recipe_pieces")),
        comment="The pieces that each recipe needs",
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_recipe_pieces_piece_id"), "recipe_pieces", ["piece_id"])
    _guard()


def _guard() -> None:
    on_sqlite, rules = op.get_bind().dialect.name == "sqlite", list(RULES)
    for table in ("pieces", "recipes", "recipe_pieces"):
        frozen = f"{table} is frozen"
        for statement in ["UPDATE"] if on_sqlite else ["UPDATE", "TRUNCATE"]:
            rules.append((f"{table}_no_{statement.lower()}", table, statement, "true", frozen))
        if on_sqlite and table in REPLACED:
            clashes = f"EXISTS (SELECT 1 FROM {table} WHERE {REPLACED[table]})"
            rules.append((f"{table}_no_replace", table, "INSERT", clashes, frozen))
    if on_sqlite:
        op.execute("DROP TRIGGER chunks_need_tombstone")
    else:
        op.execute("DROP FUNCTION chunks_need_tombstone CASCADE")
        op.execute("ALTER TABLE pieces ALTER COLUMN data SET STORAGE EXTERNAL")  # it is compressed
    for name, table, statement, condition, reason in rules:
        if on_sqlite:
            op.execute(
                f"CREATE TRIGGER {name} BEFORE {statement} ON {table} WHEN {condition} "
                f"BEGIN SELECT RAISE(ABORT, '{reason}'); END"
            )
            continue
        op.execute(
            f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
            f"SET search_path FROM CURRENT AS $$ BEGIN IF {condition} THEN "
            f"RAISE integrity_constraint_violation USING MESSAGE = '{reason}'; END IF; "
            f"RETURN {'OLD' if statement == 'DELETE' else 'NEW'}; END $$"
        )
        op.execute(
            f"CREATE TRIGGER {name} BEFORE {statement} ON {table} "
            f"FOR EACH {'STATEMENT' if statement == 'TRUNCATE' else 'ROW'} "
            f"EXECUTE FUNCTION {name}()"
        )
