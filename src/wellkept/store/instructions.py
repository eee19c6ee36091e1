"""memory.instructions"""

from wellkept.store.operations import Namespace


class Instructions(Namespace):
    """Short rules that always apply."""

    prefix = "instructions."
