"""A real server on a loopback port, in a thread of the test's own process."""

import threading
from contextlib import ExitStack

import httpx2
import pytest

import wellkept


class Served:
    """`labels` are those of `store.memory`. With none, or with `owner=True`, the local owner is meant."""

    def __init__(self, store, port=0, **options):
        from wellkept.http.serving import Server

        self.store = store
        self._server = Server(store, port=port, **options)
        self.app = self._server.app
        self.port = self._server.port
        self.url = f"http://127.0.0.1:{self.port}"
        self._clients = ExitStack()
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def local(self, owner=False, **labels):
        is_owner = owner or not labels.keys() & {"user", "session", "scope"}
        return self.store.owner(**labels) if is_owner else self.store.memory(**labels)

    def token(self, **labels):
        return self.local(**labels).tokens.create().token

    def connect(self, token, **labels):
        return self._clients.enter_context(wellkept.connect(self.url, token, **labels))

    def remote(self, **labels):
        return self.connect(self.token(**labels))

    def http(self, token=None):
        """A plain HTTP client, which keeps cookies and follows no redirect."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx2.Client(base_url=self.url, headers=headers, trust_env=False, timeout=120)
        self._clients.callback(client.close)
        return client

    def link(self, **labels):
        """A one-time sign-in link. The owner's signs in when it is opened; anyone else's shows a button."""
        return self.local(**labels).tokens.signin_link(url=self.url).url

    def browser(self, **labels):
        """An HTTP client that is signed in."""
        client = self.http()
        assert client.post("/signin", data={"code": self.link(**labels)}).status_code == 303
        return client

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._clients.close()
        self._server.stop()
        self._thread.join()


@pytest.fixture
def served(store):
    with Served(store) as server:
        yield server


def call_tool(http, name, arguments):
    """One MCP tool call, as plain HTTP."""
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return http.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})
