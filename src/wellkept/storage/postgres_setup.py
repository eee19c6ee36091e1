"""What a PostgreSQL store has beyond the shared schema."""

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from wellkept.types.errors import Unavailable


def set_up_postgres(conn: Connection) -> None:
    """Call this once the tables exist, in a new store or a migration. On SQLite it does nothing."""
    if conn.dialect.name != "postgresql":
        return
    if (encoding := conn.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise Unavailable(f"This database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    try:
        conn.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    except DBAPIError as error:
        if error.connection_invalidated:
            raise
        raise Unavailable(
            "This database lacks pgvector. Install it on the server, and as a superuser run: CREATE EXTENSION vector"
        ) from error
