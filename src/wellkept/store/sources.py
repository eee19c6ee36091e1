"""memory.sources"""

from wellkept.store.operations import Namespace


class Sources(Namespace):
    """Folders and drives that are kept in step with a space."""

    prefix = "sources."
