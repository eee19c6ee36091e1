"""Brings a database to the current format."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from wellkept.storage.database import Database
from wellkept.storage.postgres_setup import set_up_postgres
from wellkept.storage.schema import whole_schema
from wellkept.types.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from alembic.config import Config

FORMAT = "0001"

_VERSION_TABLE = "wellkept_format"
_version = Table(_VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))


def migrate(database: Database) -> None:
    with database.read() as conn:
        if _format_of(conn) == FORMAT:
            return
    with database.write(exclusive=True) as conn:  # Of several servers that start together, one does the work.
        found = _format_of(conn)
        if found is None:
            _create(conn, database.location)
        elif found > FORMAT:
            raise Unavailable(f"The store at {database.location} has the newer format {found}. Upgrade Wellkept.")
        elif found < FORMAT:
            upgrade(conn)


def upgrade(conn: Connection) -> None:
    from alembic import command

    command.upgrade(alembic_config(conn), "head")


def alembic_config(conn: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": conn, "version_table": _VERSION_TABLE})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _format_of(conn: Connection) -> str | None:
    if not inspect(conn).has_table(_VERSION_TABLE):
        return None
    found: str | None = conn.scalar(select(_version.c.version_num))
    return found


def _create(conn: Connection, location: str) -> None:
    # Importing Alembic would take longer than this. A test holds the migrations to the same result.
    schema = whole_schema()
    if taken := sorted(set(inspect(conn).get_table_names()) & set(schema.tables)):
        raise Invalid(f"{location} is another program's database: it has a table '{taken[0]}'. Choose another store.")
    schema.create_all(conn, checkfirst=False)
    set_up_postgres(conn)
    _version.create(conn)
    conn.execute(_version.insert().values(version_num=FORMAT))
