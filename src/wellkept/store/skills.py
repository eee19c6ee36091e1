"""memory.skills"""

from wellkept.store.operations import Namespace


class Skills(Namespace):
    """Methods that agents load on demand."""

    prefix = "skills."
