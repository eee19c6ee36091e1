import pytest


@pytest.fixture
def store(keyword_store):
    """What is tested here doesn't depend on the encoder."""
    return keyword_store


@pytest.fixture
def me(store):
    """The owner, in this process, where folders can be named."""
    return store.owner()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vault").mkdir()
    return tmp_path / "vault"
