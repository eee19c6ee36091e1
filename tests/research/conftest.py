import pytest

import wellkept
from tests.support.models import ModelServer
from tests.support.websites import Site, page


@pytest.fixture(autouse=True)
def site(monkeypatch):
    """Used by every test, so that none can reach a real website."""
    with Site(monkeypatch) as running:
        running.pages["/"] = page("Orvane builds cold stores for dairies.", "Get started today!", links=["/about"])
        running.pages["/about"] = page("We were founded in 1998 in Ghent.", "We believe in repairing before replacing.")
        yield running


@pytest.fixture
def server():
    with ModelServer() as running:
        running.script({"facts": []}, when='"facts"')
        running.script({"questions": []}, when='"questions"')
        yield running


@pytest.fixture
def model_store(location, server):
    with wellkept.open(location, worker=False, encoder="none", **server.settings()) as opened:
        yield opened
