"""Lets the database look for a query's words while this process encodes it.

No transaction stays open across a model's work, so the words get a brief one that the database ends by itself. It runs
on a guess at the view and the spaces. Its rows are used only if the search's own transaction finds both unchanged.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.postgres.fetch import FilledSpace, Gathering
from wellkept.search.postgres.lane import WHOLE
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
    """The `Prelude` to a search. Its gathering was planned for the `expected` spaces."""

    def __init__(
        self,
        search: Search,
        gathering: Gathering,
        expected: Sequence[FilledSpace],
        epoch: Request,
        filled: Prepared,
        work: Callable[[], None],
    ) -> None:
        self.search, self.work = search, work
        self._gathering, self._expected, self._epoch = gathering, expected, epoch
        self._before, self._after = Request(filled), Request(filled)
        self._seen_before: Sequence[Any] | None = None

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
        self._seen_before = self._before.rows(conn)
        self._gathering.score_words(conn)  # While the database searches the graph.

    def outcome(self, conn: Connection) -> tuple[list[FilledSpace], Gathering | None]:
        """The spaces as the search's transaction sees them, and the gathering if it holds for them."""
        rows = self._after.rows(conn)
        filled = [FilledSpace(*row[:4]) for row in rows]
        holds = rows == self._seen_before and _plan_for(filled) == _plan_for(self._expected)
        return filled, self._gathering if holds else None


def _plan_for(filled: Sequence[FilledSpace]) -> set[tuple[object, ...]]:
    """What decides how spaces are searched. A space that has doubled is counted again."""
    return {(each.id, each.generation, each.last_passage > WHOLE and each.last_passage.bit_length()) for each in filled}
