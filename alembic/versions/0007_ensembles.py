"""An ensemble's version has a row for each dancer, with that dancer's own mass model."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

OLD_KEY, NEW_KEY = "uq_versions_clip_id_number", "uq_versions_clip_id_number_dancer"
LAST = "(SELECT coalesce(max(number), 0) FROM versions WHERE clip_id = NEW.clip_id)"
IN_ITS_CLIP = "SELECT 1 FROM versions WHERE clip_id = NEW.clip_id"

# Name, when to refuse a new version, and why.
RULES = [
    (
        "versions_gapless",
        f"NEW.number <> {LAST} + (CASE WHEN NEW.dancer > 1 THEN 0 ELSE 1 END)",
        "version numbers run 1, 2, 3 with no gap or twin",
    ),
    (
        "dancers_in_order",
        f"NEW.dancer > 1 AND NOT EXISTS ({IN_ITS_CLIP} AND number = NEW.number"
        " AND dancer = NEW.dancer - 1 AND derivation_id = NEW.derivation_id)",
        "one derivation makes the dancers of a version, 1, 2, 3 with no gap",
    ),
    (
        "dancers_stay",
        f"NEW.number > 1 AND NOT EXISTS ({IN_ITS_CLIP} AND number = 1 AND dancer = NEW.dancer)",
        "a clip keeps the dancers of its first version",
    ),
]


def upgrade() -> None:
    database = op.get_bind()
    op.execute(
        "ALTER TABLE versions ADD COLUMN dancer INTEGER NOT NULL DEFAULT 0 "
        "CONSTRAINT ck_versions_dancer CHECK (dancer = 0 OR (dancer > 0 AND dancer = output + 1))"
    )
    op.execute(
        f"ALTER TABLE versions ADD COLUMN mass_model_id {sa.Uuid().compile(database.dialect)} "
        "CONSTRAINT fk_versions_mass_model_id REFERENCES mass_models (id) "
        "CONSTRAINT ck_versions_mass_model CHECK (dancer > 0 OR mass_model_id IS NULL)"
    )
    op.add_column(
        "motion_features", sa.Column("dancer", sa.Integer(), nullable=False, server_default="0")
    )
    if database.dialect.name == "sqlite":
        _on_sqlite(database)
    else:
        _on_postgresql(database)


def _on_sqlite(database: sa.Connection) -> None:
    op.execute("DROP TRIGGER versions_gapless")
    same = "clip_id = NEW.clip_id AND number = NEW.number"  # in the guard against REPLACE
    _remake(
        database,
        "versions",
        {
            f"{OLD_KEY} UNIQUE (clip_id, number)": f"{NEW_KEY} UNIQUE (clip_id, number, dancer)",
            same: f"{same} AND dancer = NEW.dancer",
        },
    )
    _remake(database, "motion_features", {"(clip_id, is_import)": "(clip_id, is_import, dancer)"})
    for name, condition, reason in RULES:
        op.execute(
            f"CREATE TRIGGER {name} BEFORE INSERT ON versions WHEN {condition} "
            f"BEGIN SELECT RAISE(ABORT, '{reason}'); END"
        )


def _remake(database: sa.Connection, name: str, changes: dict[str, str]) -> None:
    """Make a table again from its own definition, changed, and then its indexes and triggers.

    SQLite cannot alter a constraint. The keys that name the table are checked at the commit.
    """
    query = f"SELECT sql FROM sqlite_master WHERE tbl_name = '{name}' AND sql IS NOT NULL"
    definitions = database.scalars(sa.text(f"{query} ORDER BY type <> 'table', rowid")).all()
    for old, new in changes.items():
        definitions = [sql.replace(old, new) for sql in definitions]
    table, *others = definitions
    for statement in (
        "PRAGMA defer_foreign_keys = ON",
        f"CREATE TABLE {name}_before AS SELECT * FROM {name} ORDER BY rowid",
        f"DROP TABLE {name}",
        table,
        f"INSERT INTO {name} SELECT * FROM {name}_before ORDER BY rowid",
        f"DROP TABLE {name}_before",
        *others,
    ):
        database.exec_driver_sql(statement)


def _on_postgresql(database: sa.Connection) -> None:
    op.alter_column("versions", "dancer", comment="1, 2, 3... in an ensemble, and otherwise 0")
    op.alter_column("versions", "mass_model_id", comment="A dancer's own, if it was made with one")
    op.drop_constraint(op.f(OLD_KEY), "versions", type_="unique")
    op.create_unique_constraint(op.f(NEW_KEY), "versions", ["clip_id", "number", "dancer"])
    key = op.f("pk_motion_features")
    op.drop_constraint(key, "motion_features", type_="primary")
    op.create_primary_key(key, "motion_features", ["clip_id", "is_import", "dancer"])
    of_events = "FROM pg_class WHERE oid = CAST('events' AS regclass)"
    schema = database.scalar(sa.text(f"SELECT CAST(relnamespace AS regnamespace) {of_events}"))
    op.execute("DROP FUNCTION versions_gapless CASCADE")
    for name, condition, reason in RULES:
        for statement in (
            f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
            f"SET search_path = {schema}, pg_temp AS $$ BEGIN IF {condition} THEN "
            f"RAISE integrity_constraint_violation USING MESSAGE = '{reason}'; END IF; "
            "RETURN NEW; END $$",
            f"CREATE TRIGGER {name} BEFORE INSERT ON versions "
            f"FOR EACH ROW EXECUTE FUNCTION {name}()",
        ):
            database.exec_driver_sql(statement, execution_options={"no_parameters": True})
