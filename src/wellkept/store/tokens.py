"""memory.tokens"""

from wellkept.store.operations import Namespace


class Tokens(Namespace):
    """Credentials for the server."""

    prefix = "tokens."
