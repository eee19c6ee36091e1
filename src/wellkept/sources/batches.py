"""Imports in batches, where one bad item never stops the rest."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from wellkept.types.errors import Error, Unavailable

Item = TypeVar("Item")


def store_or_skip(
    items: Sequence[Item], store: Callable[[Sequence[Item]], None], skip: Callable[[Item, str], None]
) -> None:
    """`store` is atomic. A batch that it refuses is halved until the items at fault stand alone."""
    try:
        if items:
            store(items)
    except Unavailable:
        raise
    except Error as error:
        if len(items) == 1:
            skip(items[0], str(error))
            return
        store_or_skip(items[: len(items) // 2], store, skip)
        store_or_skip(items[len(items) // 2 :], store, skip)
