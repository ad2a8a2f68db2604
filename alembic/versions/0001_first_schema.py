"""The first schema: the catalogue, the frozen record, and the triggers that keep it frozen."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SORTED_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


# The tables that refuse all change, each with its unique keys.
FROZEN = {
    "contents": ["digest"],
    "content_chunks": ["digest number"],
    "events": ["digest", "position"],
    "tombstones": ["digest"],
    "mass_models": ["id"],
    "derivations": ["id"],
    "derivation_inputs": ["derivation_id position"],
    "derivation_files": ["derivation_id position"],
    "versions": ["id", "derivation_id", "clip_id number"],
}

# Name, table, statement, when to refuse it, and why.
RULES = [
    (
        "versions_gapless",
        "versions",
        "INSERT",
        "NEW.number <> 1 + (SELECT coalesce(max(number), 0) FROM versions"
        " WHERE clip_id = NEW.clip_id)",
        "version numbers run 1, 2, 3 with no gap or twin",
    ),
    (
        # Inputs come before their version and never after it, so no cycle can form.
        "lineage_acyclic",
        "derivation_inputs",
        "INSERT",
        "EXISTS (SELECT 1 FROM versions WHERE derivation_id = NEW.derivation_id)"
        " OR NOT EXISTS (SELECT 1 FROM versions WHERE id = NEW.version_id)",
        "an input must exist before the version that is made from it",
    ),
    (
        "files_come_first",
        "derivation_files",
        "INSERT",
        "EXISTS (SELECT 1 FROM versions WHERE derivation_id = NEW.derivation_id)",
        "a version is frozen, and gets no further files",
    ),
    (
        "events_chained",
        "events",
        "INSERT",
        "NEW.position IS NOT NULL AND ("
        "NEW.position <> 1 + (SELECT coalesce(max(position), 0) FROM events)"
        " OR coalesce(NEW.previous, '') <>"
        " coalesce((SELECT digest FROM events WHERE position = NEW.position - 1), ''))",
        "an event must follow the last one",
    ),
    (
        "chunks_belong",
        "content_chunks",
        "INSERT",
        "NOT EXISTS (SELECT 1 FROM contents WHERE digest = NEW.digest"
        " AND NEW.number >= 0 AND NEW.number < chunks)"
        " OR EXISTS (SELECT 1 FROM tombstones WHERE digest = NEW.digest)",
        "content cannot grow, and withdrawn content cannot return",
    ),
    (
        "chunks_need_tombstone",
        "content_chunks",
        "DELETE",
        "NOT EXISTS (SELECT 1 FROM tombstones WHERE digest = OLD.digest)",
        "content is frozen until a tombstone names it",
    ),
    (
        # SQLite checks foreign keys only for clients that ask it to.
        "clips_keep_versions",
        "clips",
        "DELETE",
        "EXISTS (SELECT 1 FROM versions WHERE clip_id = OLD.id)",
        "a clip with versions can be retired but not deleted",
    ),
    ("clips_keep_id", "clips", "UPDATE", "NEW.id <> OLD.id", "the id of a clip is frozen"),
]


def upgrade() -> None:
    op.create_table(
        "contents",
        sa.Column(
            "digest", sa.String(length=64), nullable=False, comment="Of the uncompressed bytes"
        ),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("chunks", sa.Integer(), nullable=False),
        sa.CheckConstraint("size >= 0 AND chunks >= 1", name=op.f("ck_contents_size")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_contents")),
    )
    op.create_table(
        "dance_sets",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", SORTED_TEXT, nullable=False),
        sa.Column("region", sa.Text(), nullable=False),
        sa.Column("community", sa.Text(), nullable=False),
        sa.Column("heritage_level", sa.Text(), nullable=False),
        sa.Column(
            "heritage_code", sa.Text(), nullable=False, comment="Not a key: dances can share one"
        ),
        sa.Column("heritage_year", sa.Integer(), nullable=True),
        sa.Column("sources", sa.Text(), nullable=False),
        sa.Column("name_zh", sa.Text(), nullable=False),
        sa.Column("name_pinyin", sa.Text(), nullable=False),
        sa.Column("name_en", sa.Text(), nullable=False),
        sa.Column("variants", sa.JSON(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column(
            "withdrawn", sa.Boolean(), nullable=False, comment="Its details were erased, for good"
        ),
        sa.Column(
            "revision",
            sa.Integer(),
            nullable=False,
            comment="Counts edits, so that none is lost unawares",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dance_sets")),
        sa.UniqueConstraint("name", name=op.f("uq_dance_sets_name")),
    )
    op.create_table(
        "events",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column(
            "position",
            sa.Integer(),
            nullable=True,
            comment="In this archive's chain, from 1. Null in another archive's events.",
        ),
        sa.Column("previous", sa.String(length=64), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject_id", sa.Uuid(), nullable=True),
        sa.Column(
            "seal",
            sa.String(length=64),
            nullable=True,
            comment="Of the frozen rows that this event made, or of the file that left",
        ),
        sa.Column(
            "details",
            sa.String(length=64),
            nullable=False,
            comment="Salted JSON, in contents. Another archive may have kept its own back.",
        ),
        sa.Column("actor", sa.Text(), nullable=False, comment="The user, as stated"),
        sa.Column("database_role", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["previous"], ["events.digest"], name=op.f("fk_events_previous")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_events")),
        sa.UniqueConstraint("position", name=op.f("uq_events_position")),
    )
    op.create_index(op.f("ix_events_at"), "events", ["at"], unique=False)
    op.create_index(op.f("ix_events_seal"), "events", ["seal"], unique=False)
    op.create_index(op.f("ix_events_subject_id"), "events", ["subject_id"], unique=False)
    op.create_table(
        "performers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", SORTED_TEXT, nullable=False),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("height_m", sa.Double(), nullable=True),
        sa.Column("mass_kg", sa.Double(), nullable=True),
        sa.Column("inheritor_status", sa.Text(), nullable=False),
        sa.Column("teacher", sa.Text(), nullable=False),
        sa.Column("consent_scope", sa.Text(), nullable=False),
        sa.Column("consent_date", sa.Text(), nullable=True),
        sa.Column("consent_evidence", sa.Text(), nullable=False),
        sa.Column("name_zh", sa.Text(), nullable=False),
        sa.Column("name_pinyin", sa.Text(), nullable=False),
        sa.Column("name_en", sa.Text(), nullable=False),
        sa.Column("variants", sa.JSON(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column(
            "withdrawn", sa.Boolean(), nullable=False, comment="Its details were erased, for good"
        ),
        sa.Column(
            "revision",
            sa.Integer(),
            nullable=False,
            comment="Counts edits, so that none is lost unawares",
        ),
        sa.CheckConstraint("height_m > 0 AND mass_kg > 0", name=op.f("ck_performers_body")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_performers")),
        sa.UniqueConstraint("name", name=op.f("uq_performers_name")),
    )
    op.create_table(
        "sequences",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", SORTED_TEXT, nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column(
            "withdrawn", sa.Boolean(), nullable=False, comment="Its details were erased, for good"
        ),
        sa.Column(
            "revision",
            sa.Integer(),
            nullable=False,
            comment="Counts edits, so that none is lost unawares",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sequences")),
        sa.UniqueConstraint("name", name=op.f("uq_sequences_name")),
    )
    op.create_table(
        "clips",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", SORTED_TEXT, nullable=False),
        sa.Column("set_id", sa.Uuid(), nullable=True),
        sa.Column("movement_id", sa.Uuid(), nullable=True),
        sa.Column("performer_id", sa.Uuid(), nullable=True),
        sa.Column("captured_on", sa.Text(), nullable=True),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("capture_system", sa.Text(), nullable=False),
        sa.Column("rights_holder", sa.Text(), nullable=False),
        sa.Column("credit", sa.Text(), nullable=False),
        sa.Column("licence", sa.Text(), nullable=False),
        sa.Column("access", sa.Text(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False, comment="Each is 'FROM-TO: text'"),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column(
            "withdrawn", sa.Boolean(), nullable=False, comment="Its details were erased, for good"
        ),
        sa.Column(
            "revision",
            sa.Integer(),
            nullable=False,
            comment="Counts edits, so that none is lost unawares",
        ),
        sa.CheckConstraint(
            "access IN ('open', 'internal', 'restricted')", name=op.f("ck_clips_access")
        ),
        sa.ForeignKeyConstraint(
            ["movement_id"], ["movements.id"], name=op.f("fk_clips_movement_id"), use_alter=True
        ),
        sa.ForeignKeyConstraint(
            ["performer_id"], ["performers.id"], name=op.f("fk_clips_performer_id")
        ),
        sa.ForeignKeyConstraint(["set_id"], ["dance_sets.id"], name=op.f("fk_clips_set_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_clips")),
        sa.UniqueConstraint("name", name=op.f("uq_clips_name")),
    )
    op.create_index(op.f("ix_clips_movement_id"), "clips", ["movement_id"], unique=False)
    op.create_index(op.f("ix_clips_performer_id"), "clips", ["performer_id"], unique=False)
    op.create_index(op.f("ix_clips_set_id"), "clips", ["set_id"], unique=False)
    op.create_table(
        "content_chunks",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False, comment="From 0"),
        sa.Column("codec", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.CheckConstraint("codec IN ('none', 'zlib')", name=op.f("ck_content_chunks_codec")),
        sa.CheckConstraint("length(data) <= 16777216", name=op.f("ck_content_chunks_size")),
        sa.ForeignKeyConstraint(
            ["digest"], ["contents.digest"], name=op.f("fk_content_chunks_digest")
        ),
        sa.PrimaryKeyConstraint("digest", "number", name=op.f("pk_content_chunks")),
        comment="All that may have to be erased. A tombstone must name it first.",
    )
    op.create_table(
        "mass_models",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("performer_id", sa.Uuid(), nullable=True),
        sa.Column(
            "record",
            sa.String(length=64),
            nullable=False,
            comment="Salted JSON: the 16 segments and their source",
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["performer_id"], ["performers.id"], name=op.f("fk_mass_models_performer_id")
        ),
        sa.ForeignKeyConstraint(
            ["record"], ["contents.digest"], name=op.f("fk_mass_models_record")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_mass_models")),
    )
    op.create_index(
        op.f("ix_mass_models_performer_id"), "mass_models", ["performer_id"], unique=False
    )
    op.create_table(
        "tombstones",
        sa.Column("digest", sa.String(length=64), nullable=False, comment="Of the erased content"),
        sa.Column("event", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.digest"], name=op.f("fk_tombstones_event")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_tombstones")),
    )
    op.create_table(
        "attachments",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", SORTED_TEXT, nullable=False),
        sa.Column("clip_id", sa.Uuid(), nullable=True),
        sa.Column("set_id", sa.Uuid(), nullable=True),
        sa.Column("performer_id", sa.Uuid(), nullable=True),
        sa.Column("sequence_id", sa.Uuid(), nullable=True),
        sa.Column(
            "sha256", sa.String(length=64), nullable=False, comment="Its key in contents, if stored"
        ),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("stored", sa.Boolean(), nullable=False),
        sa.Column(
            "location", sa.Text(), nullable=False, comment="Where a file too large to store is kept"
        ),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column(
            "withdrawn", sa.Boolean(), nullable=False, comment="Its details were erased, for good"
        ),
        sa.Column(
            "revision",
            sa.Integer(),
            nullable=False,
            comment="Counts edits, so that none is lost unawares",
        ),
        sa.CheckConstraint(
            "CAST(clip_id IS NOT NULL AS INTEGER) + CAST(set_id IS NOT NULL AS INTEGER) + "
            "CAST(performer_id IS NOT NULL AS INTEGER) + CAST(sequence_id IS NOT NULL AS "
            "INTEGER) = 1",
            name=op.f("ck_attachments_one_owner"),
        ),
        sa.ForeignKeyConstraint(["clip_id"], ["clips.id"], name=op.f("fk_attachments_clip_id")),
        sa.ForeignKeyConstraint(
            ["performer_id"], ["performers.id"], name=op.f("fk_attachments_performer_id")
        ),
        sa.ForeignKeyConstraint(
            ["sequence_id"], ["sequences.id"], name=op.f("fk_attachments_sequence_id")
        ),
        sa.ForeignKeyConstraint(["set_id"], ["dance_sets.id"], name=op.f("fk_attachments_set_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_attachments")),
        sa.UniqueConstraint("name", name=op.f("uq_attachments_name")),
    )
    op.create_index(op.f("ix_attachments_clip_id"), "attachments", ["clip_id"], unique=False)
    op.create_index(
        op.f("ix_attachments_performer_id"), "attachments", ["performer_id"], unique=False
    )
    op.create_index(
        op.f("ix_attachments_sequence_id"), "attachments", ["sequence_id"], unique=False
    )
    op.create_index(op.f("ix_attachments_set_id"), "attachments", ["set_id"], unique=False)
    op.create_index(op.f("ix_attachments_sha256"), "attachments", ["sha256"], unique=False)
    op.create_table(
        "derivations",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("operation", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column(
            "file", sa.String(length=64), nullable=True, comment="The original, byte for byte"
        ),
        sa.Column(
            "take", sa.String(length=64), nullable=True, comment="Tells the takes of one file apart"
        ),
        sa.Column("mass_model_id", sa.Uuid(), nullable=True),
        sa.Column(
            "record",
            sa.String(length=64),
            nullable=False,
            comment="Salted JSON: parameters, note, time map, report and library versions",
        ),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["file"], ["contents.digest"], name=op.f("fk_derivations_file")),
        sa.ForeignKeyConstraint(
            ["mass_model_id"], ["mass_models.id"], name=op.f("fk_derivations_mass_model_id")
        ),
        sa.ForeignKeyConstraint(
            ["record"], ["contents.digest"], name=op.f("fk_derivations_record")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_derivations")),
    )
    op.create_index(op.f("ix_derivations_file"), "derivations", ["file"], unique=False)
    op.create_table(
        "search_terms",
        sa.Column("term", SORTED_TEXT, nullable=False, comment="FIELD:words"),
        sa.Column("clip_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(["clip_id"], ["clips.id"], name=op.f("fk_search_terms_clip_id")),
        sa.PrimaryKeyConstraint("term", "clip_id", name=op.f("pk_search_terms")),
        comment="An index, made again from the catalogue at each edit",
    )
    op.create_index(op.f("ix_search_terms_clip_id"), "search_terms", ["clip_id"], unique=False)
    op.create_table(
        "sequence_dancers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("sequence_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("clip_id", sa.Uuid(), nullable=True, comment="Where this dancer's renders go"),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["clip_id"], ["clips.id"], name=op.f("fk_sequence_dancers_clip_id")
        ),
        sa.ForeignKeyConstraint(
            ["sequence_id"], ["sequences.id"], name=op.f("fk_sequence_dancers_sequence_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sequence_dancers")),
    )
    op.create_index(
        op.f("ix_sequence_dancers_sequence_id"), "sequence_dancers", ["sequence_id"], unique=False
    )
    op.create_table(
        "derivation_files",
        sa.Column("derivation_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False, comment="From 0"),
        sa.Column("file", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(
            ["derivation_id"], ["derivations.id"], name=op.f("fk_derivation_files_derivation_id")
        ),
        sa.ForeignKeyConstraint(
            ["file"], ["contents.digest"], name=op.f("fk_derivation_files_file")
        ),
        sa.PrimaryKeyConstraint("derivation_id", "position", name=op.f("pk_derivation_files")),
        comment="Files that belong with an original, such as its skeleton",
    )
    op.create_index(op.f("ix_derivation_files_file"), "derivation_files", ["file"], unique=False)
    op.create_table(
        "versions",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("clip_id", sa.Uuid(), nullable=False),
        sa.Column(
            "number",
            sa.Integer(),
            nullable=False,
            comment="A local label: 1, 2, 3... within the clip",
        ),
        sa.Column("derivation_id", sa.Uuid(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("motion", sa.String(length=64), nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("joints", sa.Integer(), nullable=False),
        sa.Column("frame_time", sa.Double(), nullable=False, comment="Seconds"),
        sa.CheckConstraint(
            "origin IN ('captured', 'edited', 'synthetic')", name=op.f("ck_versions_origin")
        ),
        sa.CheckConstraint(
            "frames >= 1 AND joints >= 1 AND frame_time > 0", name=op.f("ck_versions_size")
        ),
        sa.ForeignKeyConstraint(["clip_id"], ["clips.id"], name=op.f("fk_versions_clip_id")),
        sa.ForeignKeyConstraint(
            ["derivation_id"], ["derivations.id"], name=op.f("fk_versions_derivation_id")
        ),
        sa.ForeignKeyConstraint(["motion"], ["contents.digest"], name=op.f("fk_versions_motion")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_versions")),
        sa.UniqueConstraint("clip_id", "number", name=op.f("uq_versions_clip_id_number")),
        sa.UniqueConstraint("derivation_id", name=op.f("uq_versions_derivation_id")),
    )
    op.create_index(op.f("ix_versions_motion"), "versions", ["motion"], unique=False)
    op.create_table(
        "derivation_inputs",
        sa.Column("derivation_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False, comment="From 0"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version_id", sa.Uuid(), nullable=False),
        sa.CheckConstraint("position >= 0", name=op.f("ck_derivation_inputs_position")),
        sa.ForeignKeyConstraint(
            ["derivation_id"], ["derivations.id"], name=op.f("fk_derivation_inputs_derivation_id")
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_derivation_inputs_version_id")
        ),
        sa.PrimaryKeyConstraint("derivation_id", "position", name=op.f("pk_derivation_inputs")),
    )
    op.create_index(
        op.f("ix_derivation_inputs_version_id"), "derivation_inputs", ["version_id"], unique=False
    )
    op.create_table(
        "motion_features",
        sa.Column("clip_id", sa.Uuid(), nullable=False),
        sa.Column("is_import", sa.Boolean(), nullable=False),
        sa.Column("version_id", sa.Uuid(), nullable=False),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["clip_id"], ["clips.id"], name=op.f("fk_motion_features_clip_id")),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_motion_features_version_id")
        ),
        sa.PrimaryKeyConstraint("clip_id", "is_import", name=op.f("pk_motion_features")),
        comment="An index: how each clip's import and latest version move",
    )
    op.create_table(
        "movements",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", SORTED_TEXT, nullable=False),
        sa.Column("set_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("group", sa.Text(), nullable=False),
        sa.Column(
            "reference_id",
            sa.Uuid(),
            nullable=True,
            comment="The version that is the record of this movement",
        ),
        sa.Column("name_zh", sa.Text(), nullable=False),
        sa.Column("name_pinyin", sa.Text(), nullable=False),
        sa.Column("name_en", sa.Text(), nullable=False),
        sa.Column("variants", sa.JSON(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column(
            "withdrawn", sa.Boolean(), nullable=False, comment="Its details were erased, for good"
        ),
        sa.Column(
            "revision",
            sa.Integer(),
            nullable=False,
            comment="Counts edits, so that none is lost unawares",
        ),
        sa.ForeignKeyConstraint(
            ["reference_id"], ["versions.id"], name=op.f("fk_movements_reference_id")
        ),
        sa.ForeignKeyConstraint(["set_id"], ["dance_sets.id"], name=op.f("fk_movements_set_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_movements")),
        sa.UniqueConstraint("set_id", "name", name=op.f("uq_movements_set_id_name")),
    )
    op.create_table(
        "sequence_steps",
        sa.Column("dancer_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Uuid(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dancer_id"], ["sequence_dancers.id"], name=op.f("fk_sequence_steps_dancer_id")
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_sequence_steps_version_id")
        ),
        sa.PrimaryKeyConstraint("dancer_id", "position", name=op.f("pk_sequence_steps")),
    )
    op.create_index(
        op.f("ix_sequence_steps_version_id"), "sequence_steps", ["version_id"], unique=False
    )
    if op.get_bind().dialect.name != "sqlite":  # SQLite lets a key name a table that comes later
        op.create_foreign_key("fk_clips_movement_id", "clips", "movements", ["movement_id"], ["id"])
    _guard()


def _guard() -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    rules = list(RULES)
    for table, keys in FROZEN.items():
        refused = ["UPDATE"] if table == "content_chunks" else ["UPDATE", "DELETE"]
        for statement in refused if on_sqlite else [*refused, "TRUNCATE"]:
            rules.append(
                (f"{table}_no_{statement.lower()}", table, statement, "true", f"{table} is frozen")
            )
        if on_sqlite:
            # INSERT OR REPLACE deletes the row in its way without firing the delete trigger.
            clashes = " OR ".join(
                f"EXISTS (SELECT 1 FROM {table} WHERE "
                + " AND ".join(f"{column} = NEW.{column}" for column in key.split())
                + ")"
                for key in [*keys, "rowid"]
            )
            rules.append((f"{table}_no_replace", table, "INSERT", clashes, f"{table} is frozen"))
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
