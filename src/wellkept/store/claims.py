"""memory.claims"""

from wellkept.store.operations import Namespace


class Claims(Namespace):
    """Curated knowledge, of which a person reviews every change."""

    prefix = "claims."
