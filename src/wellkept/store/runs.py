"""memory.runs"""

from wellkept.store.operations import Namespace


class Runs(Namespace):
    """Pieces of agent work, each with a frozen view."""

    prefix = "runs."
