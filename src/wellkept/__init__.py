"""Memory for AI agents that people can see, correct and govern."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wellkept.types.errors import (
    Conflict,
    Error,
    Forbidden,
    Invalid,
    LimitExceeded,
    NotFound,
    SecretFound,
    Unavailable,
)

if TYPE_CHECKING:
    from wellkept.store.memory import Memory
    from wellkept.store.store import Store, open
    from wellkept.types.records import Context, Entry, Hit, Receipt, Revision

__version__ = "0.1.0"
__all__ = [
    "Conflict",
    "Context",
    "Entry",
    "Error",
    "Forbidden",
    "Hit",
    "Invalid",
    "LimitExceeded",
    "Memory",
    "NotFound",
    "Receipt",
    "Revision",
    "SecretFound",
    "Store",
    "Unavailable",
    "connect",
    "open",
]

# Loaded on first use, so that `wellkept --help` and the MCP handshake don't pay for the database and NumPy.
_LAZY = {
    "open": "store.store",
    "connect": "remote.client",
    "Store": "store.store",
    "Memory": "store.memory",
    **dict.fromkeys(["Context", "Entry", "Hit", "Receipt", "Revision"], "types.records"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'wellkept' has no attribute {name!r}")
    return getattr(import_module(f"wellkept.{_LAZY[name]}"), name)
