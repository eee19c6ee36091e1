"""Where the tests' stores live: in SQLite files, or on the PostgreSQL server that WELLKEPT_TEST_POSTGRES names."""

import os
import secrets
from itertools import count

import pytest
from sqlalchemy import make_url

from wellkept.storage.location import open_database

POSTGRES = os.environ.get("WELLKEPT_TEST_POSTGRES")


def missing(reason):
    """Skip a test that needs something which isn't here. With WELLKEPT_TEST_STRICT=1, fail it."""
    (pytest.fail if os.environ.get("WELLKEPT_TEST_STRICT") == "1" else pytest.skip)(reason)


class Server:
    """Makes and drops databases. Their names are random, so that test processes can share a server."""

    def __init__(self, url):
        import psycopg

        self._url = make_url(url)
        self._admin = psycopg.connect(url, autocommit=True)
        self._template = None

    def execute(self, statement, *values):
        return self._admin.execute(statement, values or None)

    def blank(self, options="TEMPLATE template0"):
        """The URL of a database with nothing in it."""
        name = f"wellkept_test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self._url.set(database=name).render_as_string(hide_password=False)

    def empty_store(self):
        """Copying a store is quicker than making its tables again."""
        if self._template is None:
            self._template = self.blank()
            open_database(self._template).close()
        return self.blank(f"TEMPLATE {make_url(self._template).database}")

    def drop(self, url):
        self.execute(f"DROP DATABASE {make_url(url).database} WITH (FORCE)")

    def close(self):
        if self._template is not None:
            self.drop(self._template)
        self._admin.close()


@pytest.fixture(scope="session")
def postgres():
    """The server. A test that asks for this needs PostgreSQL."""
    if not POSTGRES:
        missing("Set WELLKEPT_TEST_POSTGRES to a PostgreSQL URL; `.ci/postgres start DIR` prints one.")
    server = Server(POSTGRES)
    yield server
    server.close()


@pytest.fixture
def new_location(request, tmp_path):
    """Makes empty stores: on the database under test, or on "sqlite", "postgres" or a "blank postgres"."""
    numbers = count()

    def make(kind=None):
        kind = kind or ("postgres" if POSTGRES and os.environ.get("WELLKEPT_TEST_STORE") != "sqlite" else "sqlite")
        if kind == "sqlite":
            return str(tmp_path / f"store{next(numbers) or ''}.db")
        server = request.getfixturevalue("postgres")
        url = server.blank() if kind == "blank postgres" else server.empty_store()
        request.addfinalizer(lambda: server.drop(url))
        return url

    return make


@pytest.fixture
def location(request, new_location):
    """The path or URL of an empty store."""
    return new_location("sqlite" if "sqlite_only" in request.fixturenames else None)


@pytest.fixture
def sqlite_only():
    """Keeps `location` on SQLite, for a test about the store's file."""
