"""memory.learning"""

from wellkept.store.operations import Namespace


class Learning(Namespace):
    """What is learned in the background, and the controls on it."""

    prefix = "learning."
