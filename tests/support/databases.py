"""Where the tests' stores live."""

import pytest


@pytest.fixture
def location(tmp_path):
    """The path or URL of an empty store."""
    return str(tmp_path / "store.db")
