import pytest

import wellkept
from tests.learning.talking import talker
from tests.support.models import ModelServer


@pytest.fixture
def talk(store):
    """Has a person say these things, ends the conversation, and returns the statements that were learned."""
    return talker(store)


@pytest.fixture
def server():
    with ModelServer() as running:
        running.script({"summary": "They talked."}, when='"summary"')
        running.script({"facts": []}, when='"facts"')
        yield running


@pytest.fixture
def open_with_model(location, server):
    opened = []

    def open_store(provider="openai", **settings):
        settings = {"encoder": "none", **server.settings(provider), **settings}
        opened.append(wellkept.open(location, worker=False, **settings))
        return opened[-1]

    yield open_store
    for store in opened:
        store.close()
