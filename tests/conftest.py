import pytest

import wellkept

pytest_plugins = ["tests.support.databases", "tests.support.handles"]


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    """No test may reach the store of whoever runs it."""
    monkeypatch.setenv("WELLKEPT_STORE", str(tmp_path / "default.db"))
    monkeypatch.delenv("WELLKEPT_ENCODER", raising=False)


@pytest.fixture
def store(location):
    """An empty store with the real encoder. Background work runs when the test calls `store.wait()`."""
    with wellkept.open(location, worker=False) as opened:
        opened.core.searcher.encoder.ready(patient=True)
        yield opened


@pytest.fixture
def keyword_store(location):
    with wellkept.open(location, worker=False, encoder="none") as opened:
        yield opened


@pytest.fixture
def owner(bind):
    return bind(owner=True)


@pytest.fixture
def ana(bind):
    """A user who acts directly."""
    return bind(user="ana")


@pytest.fixture
def agent(bind):
    """That user's agent."""
    return bind(user="ana", agent="support")
