"""From what the user named to an open database in the current format."""

import os
from pathlib import Path

from wellkept.storage.database import Database
from wellkept.storage.migrate import migrate
from wellkept.storage.sqlite import SqliteDatabase
from wellkept.types.errors import Invalid

_FILE_NAME = "wellkept.db"
_POSTGRES_SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")


def open_database(location: str | os.PathLike[str] | None) -> Database:
    database = _connect(location)
    try:
        migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def _connect(location: str | os.PathLike[str] | None) -> Database:
    if location is None:
        location = os.environ.get("WELLKEPT_STORE") or _default_path()
    name = os.fspath(location).removeprefix("sqlite:///")
    if name.strip().lower().startswith(_POSTGRES_SCHEMES):
        from wellkept.storage.postgres import PostgresDatabase

        return PostgresDatabase(name.strip())
    if not name.strip() or name == ":memory:" or "://" in name:
        raise Invalid("A store is a file path or a postgresql:// URL. Leave it out to use your own data folder.")
    path = Path(name).expanduser().resolve()
    return SqliteDatabase(path / _FILE_NAME if path.is_dir() else path)


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("wellkept", appauthor=False) / _FILE_NAME
