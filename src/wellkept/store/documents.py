"""memory.documents"""

from wellkept.store.operations import Namespace


class Documents(Namespace):
    """Uploaded and synced files, returned with citations."""

    prefix = "documents."
