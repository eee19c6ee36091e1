from contextlib import ExitStack

import pytest

from tests.support import browser as chromium
from tests.support.servers import Served


@pytest.fixture(scope="package")
def browser():
    with chromium.launched() as launched:
        yield launched


@pytest.fixture
def store(keyword_store):
    return keyword_store


@pytest.fixture
def served(store):
    with Served(store) as server:
        yield server


@pytest.fixture
def me(store):
    """The person who is signed in to `page`."""
    return store.owner()


@pytest.fixture
def claude(store):
    return store.owner(agent="Claude")


@pytest.fixture
def tab(browser, served):
    """Opens the page as the owner, or as `user=`."""
    with ExitStack() as tabs:
        yield lambda options=None, **labels: tabs.enter_context(chromium.signed_in(browser, served, options, **labels))


@pytest.fixture
def page(tab):
    return tab()
