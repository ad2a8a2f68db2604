"""Pin each trigger's search path, so that no login can put a table of its own in the place of ours.

PostgreSQL looks among a session's temporary tables first, unless the path names pg_temp later.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# Each of our triggers calls a function of its own name. `archive roles` pins the other functions.
PINS = """
    SELECT format('ALTER FUNCTION %I.%I() SET search_path = %I, pg_temp', nspname, proname, nspname)
    FROM pg_trigger
    JOIN pg_proc ON pg_proc.oid = tgfoid AND proname = tgname
    JOIN pg_namespace ON pg_namespace.oid = pronamespace
    WHERE pronamespace = (SELECT relnamespace FROM pg_class WHERE oid = CAST('events' AS regclass))
"""


def upgrade() -> None:
    database = op.get_bind()
    if database.dialect.name == "sqlite":  # its triggers see only the tables of their own file
        return
    for statement in database.scalars(sa.text(PINS)).all():
        database.exec_driver_sql(statement, execution_options={"no_parameters": True})
