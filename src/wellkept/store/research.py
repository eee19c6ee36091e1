"""memory.research"""

from wellkept.store.operations import Namespace


class Research(Namespace):
    """Company research."""

    prefix = "research."
