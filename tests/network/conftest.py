import socket
from datetime import timedelta

import pytest

from wellkept.storage.schema.credentials import credentials


@pytest.fixture
def store(keyword_store):
    """Nothing here depends on the encoder."""
    return keyword_store


@pytest.fixture
def age(store):
    """Makes every credential older."""

    def older(**span):
        with store.core.database.write() as conn:
            for row in conn.execute(credentials.select()).all():
                times = {name: getattr(row, name) - timedelta(**span) for name in ("created_at", "expires_at")}
                conn.execute(credentials.update().filter_by(id=row.id).values(times))

    return older


@pytest.fixture
def sealed(served, monkeypatch):
    """Nothing in this process can look up a name, or connect to anything but the server under test."""
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def only_server_name(host, port, *rest, **options):
        if (host, port) != ("127.0.0.1", served.port):
            raise socket.gaierror(socket.EAI_NONAME, "This test looks nothing up.")
        return look_up(host, port, *rest, **options)

    def only_server(self, address):
        if address != ("127.0.0.1", served.port):
            raise ConnectionRefusedError("This test connects only to its own server.")
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", only_server_name)
    monkeypatch.setattr(socket.socket, "connect", only_server)
    return served
