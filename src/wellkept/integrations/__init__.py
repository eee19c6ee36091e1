"""Adapters for other frameworks, clients and memory products. Each goes through a bound Memory."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Around the imports of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f'This needs the {name} extra. Install it with: pip install "wellkept[{name}]"') from error
