import pytest


@pytest.fixture
def member(bind, owner):
    """Makes a person with a role in a space."""

    def make(user, role, space="workspace", folder=None):
        owner.admin.grant(space, role, user=user, folder=folder)
        return bind(user=user)

    return make


@pytest.fixture
def approve(owner):
    """Reads the proposal of a receipt, and approves what was read."""

    def approving(receipt, by=owner):
        return by.proposals.approve(receipt.proposal, by.proposals.get(receipt.proposal).digest)

    return approving


@pytest.fixture
def worker(bind):
    """An agent that writes to the workspace."""
    return bind(agent="planner", scope="workspace")
