"""What every operation starts from: the open store's parts, and who is calling."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection

from wellkept.access.actor import Actor
from wellkept.access.auth import vouching
from wellkept.access.directory import FirstUse
from wellkept.access.view import View
from wellkept.access.views import Guess, Views
from wellkept.search.query import Query
from wellkept.search.searcher import Searcher
from wellkept.search.selection import Selection
from wellkept.storage.database import Database
from wellkept.types.recent import Recent
from wellkept.types.records import Source
from wellkept.types.settings import Settings
from wellkept.types.vocabulary import Origin


@dataclass
class Core:
    database: Database
    views: Views
    searcher: Searcher
    settings: Settings
    derived: Recent = field(default_factory=lambda: Recent(256))
    """What was worked out from a space. Keys hold the space's counters, so nothing stale is ever found."""
    wake_worker: Callable[[], None] = field(default=lambda: None)


@dataclass(frozen=True)
class Once:
    """An idempotency key, and a fingerprint of the request that came with it."""

    key: str
    request: str


@dataclass(frozen=True)
class Caller:
    core: Core
    actor: Actor
    via: Origin | None = None
    """Set for imports and learning. Otherwise the origin is the person or the agent."""
    source: Source | None = None
    once: Once | None = None

    @property
    def origin(self) -> Origin:
        return self.via or ("person" if self.actor.agent is None else "agent")

    def reading(self) -> AbstractContextManager[tuple[Connection, View]]:
        return self._transaction(self.core.database.read)

    def searching(
        self, query: Query, narrow: Callable[[View], Selection], limit: int
    ) -> AbstractContextManager[tuple[Connection, View]]:
        """Like `reading`, for a search with these arguments. It has the query encoded before the read begins."""
        guess = self.core.views.guess(self.actor)
        return self._transaction(partial(self.core.searcher.reading, query, guess, narrow, limit), guess)

    @contextmanager
    def writing(self, *, exclusive: bool = True) -> Iterator[tuple[Connection, View]]:
        """For rows other than entries, which change only through `entries.writing.write`.

        An exclusive transaction is its organization's only writer. Any other must lock the rows that it decides on.
        """
        begin = partial(self.core.database.write, self.actor.org, exclusive=exclusive)
        with self._transaction(begin, write=True) as opened:
            yield opened

    def view(self) -> View:
        with self.reading() as (_, view):
            return view

    @contextmanager
    def _transaction(
        self,
        begin: Callable[[], AbstractContextManager[Connection]],
        guess: Guess | None = None,
        *,
        write: bool = False,
    ) -> Iterator[tuple[Connection, View]]:
        views = self.core.views
        while True:
            with begin() as conn:
                try:
                    view = views.current(conn, self.actor, guess, writing=write)
                except FirstUse:
                    pass
                else:
                    if self.actor.user is not None:
                        self._keep_routes_apart(conn, view, write)
                    yield conn, view
                    return
            views.introduce(self.actor)

    def _keep_routes_apart(self, conn: Connection, view: View, write: bool) -> None:
        if not self.actor.provisional:
            if write and self.actor.hosted:
                vouching.before_host_writes(conn, view)
        elif self.via is None:  # Syncing and learning show nothing to whoever set them going, so they go on.
            vouching.require_unvouched(conn, view)
