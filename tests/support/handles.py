"""How the behaviour tests reach a store.

A test or a module that is marked `remote` runs twice: with local handles, and through `wellkept.connect` and a real
server. `pytest --remote` does the same for every test that uses `bind`.
"""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest

import wellkept
from tests.support.servers import served  # noqa: F401
from wellkept.access.auth import credentials
from wellkept.access.directory import identify


def pytest_addoption(parser):
    parser.addoption("--remote", action="store_true", help="Run every test that uses `bind` over HTTP too.")


def pytest_configure(config):
    config.addinivalue_line("markers", "remote: also run with handles from wellkept.connect")
    config.addinivalue_line("markers", "local_only: needs handles in this process, even in a `remote` module")


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    wanted = marked("remote") or metafunc.config.getoption("remote", False)
    if "bind" in metafunc.fixturenames and wanted and not marked("local_only"):
        metafunc.parametrize("bind", ["local", "remote"], indirect=True)


@pytest.fixture
def bind(store, request):
    """Makes handles as `store.memory` does, or as `store.owner` does when given `owner=True`."""

    def local(owner=False, **labels):
        return store.owner(**labels) if owner else store.memory(**labels)

    if getattr(request, "param", "local") == "local":
        return local
    server = request.getfixturevalue("served")
    return lambda **labels: _remote(server, local(**labels), labels)


def _remote(server, handle, labels):
    """The same actor, with the credential that it would really have."""
    place = {name: labels.pop(name) for name in ("org", "workspace") if name in labels}
    if labels.pop("owner", False) or labels.get("scope") != "workspace":
        return server.connect(_token(server, handle))
    # Only the host's word lets a guest write to the workspace. Over a network, a back end gives it.
    owner = server.store.owner(**place)
    backend = owner.tokens.create_for_backend("tests").token
    kind = "user" if "user" in labels else "agent"
    if kind in labels:
        server.store.core.views.introduce(handle._caller.actor)
        try:
            owner.tokens.hand_over("tests", **{kind: labels[kind]})
        except wellkept.Forbidden:  # A member, who has grants of their own.
            return server.connect(_token(server, handle))
    return server.connect(backend, **labels)


def _token(server, handle):
    """Issued with no checks and no audit record, so that errors wait for the first call, as they do locally."""
    actor, core = handle._caller.actor, server.store.core
    core.views.introduce(actor)
    with core.database.write() as conn:
        who = identify(conn, actor)
        holder = SimpleNamespace(org_id=who.org.id, person_id=who.person and who.person.id)
        return credentials.issue(conn, holder, "token", replace(actor, hosted=False), timedelta(hours=1))[1]
