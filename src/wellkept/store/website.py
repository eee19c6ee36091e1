"""memory.website"""

from wellkept.store.operations import Namespace


class Website(Namespace):
    """Learning from the company's website."""

    prefix = "website."
