"""memory.proposals"""

from wellkept.store.operations import Namespace


class Proposals(Namespace):
    """Changes that wait for a person."""

    prefix = "proposals."
