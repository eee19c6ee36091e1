"""memory.profile"""

from wellkept.store.operations import Namespace


class Profile(Namespace):
    """The organization's identity."""

    prefix = "profile."
