"""Lets the database look for a query's words while this process encodes it.

No transaction stays open across a model's work, so the words get a brief one that the database ends by itself. It runs
on a guess at the view and the spaces. Its rows are used only if the search's own transaction finds both unchanged.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.postgres.fetch import Fetch
from wellkept.search.query import Query
from wellkept.search.selection import Selection
from wellkept.storage.prepared import Prepared, Request


@dataclass(frozen=True, eq=False)
class Search:
    view: View
    selection: Selection
    query: Query
    count: int

    def is_same(self, other: "Search") -> bool:
        alike = (self.selection, self.count) == (other.selection, other.count)
        return alike and self.view is other.view and self.query is other.query


class HeadStart:
    """The `Prelude` to a search."""

    def __init__(
        self, search: Search, epoch: Request, filled: Prepared, fetches: dict[Hashable, Fetch], work: Callable[[], None]
    ) -> None:
        self.search, self.work = search, work
        self._epoch, self._fetches = epoch, fetches
        self._before, self._after = Request(filled), Request(filled)

    def send_early(self, conn: Connection) -> None:
        self._before.send(conn)
        for fetch in self._fetches.values():
            if fetch.by_words:
                fetch.by_words.send(conn)

    def send_first(self, conn: Connection) -> None:
        self._epoch.send(conn)
        self._after.send(conn)
        for fetch in self._fetches.values():
            if fetch.by_meaning:
                fetch.by_meaning.send(conn)

    def outcome(self, conn: Connection) -> tuple[Sequence[Any], dict[Hashable, Fetch]]:
        """The filled spaces as the search's transaction sees them, and the fetches that still hold."""
        rows = self._after.rows(conn)
        return rows, self._fetches if rows == self._before.rows(conn) else {}
