"""How the behaviour tests reach a store."""

import pytest


@pytest.fixture
def bind(store):
    """Makes handles as `store.memory` does, or as `store.owner` does when given `owner=True`."""
    return lambda owner=False, **labels: store.owner(**labels) if owner else store.memory(**labels)
