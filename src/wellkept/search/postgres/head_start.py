"""Lets the database look for a query's words while this process encodes it.

No transaction stays open across a model's work, so the words get a brief one that the database ends by itself. It runs
on a guess at the view and the spaces. Its rows are used only if the search's own transaction finds both unchanged.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.postgres.fetch import Gathering
from wellkept.search.postgres.spaces import FilledSpace, filled_spaces
from wellkept.search.query import Query
from wellkept.search.selection import Selection
from wellkept.storage.prepared import Request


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
    """The `Prelude` to a search. Its gathering was planned for the `expected` spaces."""

    def __init__(
        self,
        search: Search,
        gathering: Gathering,
        expected: list[FilledSpace],
        epoch: Request,
        work: Callable[[], None],
    ) -> None:
        self.search, self.work = search, work
        self._gathering, self._expected, self._epoch = gathering, expected, epoch
        self._before, self._after = Request(filled_spaces(search.view)), Request(filled_spaces(search.view))
        self._seen_before: list[FilledSpace] | None = None

    def send_early(self, conn: Connection) -> None:
        self._before.send(conn)
        for fetch in self._gathering.fetches:
            fetch.by_words.send(conn)

    def send_first(self, conn: Connection) -> None:
        for fetch in self._gathering.fetches:
            if fetch.by_meaning:
                fetch.by_meaning.send(conn)
        self._epoch.send(conn)
        self._after.send(conn)
        self._seen_before = FilledSpace.from_rows(self._before.rows(conn))
        self._gathering.score_words(conn)  # While the database searches the graph.

    def outcome(self, conn: Connection) -> tuple[list[FilledSpace], Gathering | None]:
        """The spaces as the search's transaction sees them, and the gathering if it holds for them."""
        filled = FilledSpace.from_rows(self._after.rows(conn))
        holds = filled == self._seen_before and _outline(filled) == _outline(self._expected)
        return filled, self._gathering if holds else None


def _outline(filled: list[FilledSpace]) -> list[tuple[str, int, int]]:
    """What a plan depends on. The counts of a large space are of no use once it has doubled."""
    return [(each.id, each.generation, 0 if each.is_small else each.last_passage.bit_length()) for each in filled]
