"""Small spaces are fetched whole, so their best matches are exact. Large ones are searched through indexes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.access.views import Guess
from wellkept.search.passages import lane_of
from wellkept.search.postgres import statements
from wellkept.search.postgres.fetch import Fetch, Gathering, WholeFetch
from wellkept.search.postgres.head_start import HeadStart, Search
from wellkept.search.postgres.lane import Lane
from wellkept.search.postgres.spaces import FilledSpace, filled_spaces, last_filled
from wellkept.search.query import Query, Seeds
from wellkept.search.selection import Selection
from wellkept.storage.database import chunks
from wellkept.storage.postgres import PostgresDatabase
from wellkept.storage.prepared import Request
from wellkept.types.errors import Error
from wellkept.types.recent import Recent
from wellkept.types.vocabulary import Kind

_SPACES_AT_ONCE = 32


class PostgresSeeds:
    def __init__(self, database: PostgresDatabase, encoder_tag: int) -> None:
        self._database, self._encoder_tag = database, encoder_tag
        self._censuses = Recent(256)
        self._head_starts: dict[Connection, HeadStart] = {}

    def seeds(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Seeds:
        search, ahead = Search(view, selection, query, count), self._head_starts.get(conn)
        if ahead is not None and ahead.search.is_same(search):
            filled, gathering = self._head_starts.pop(conn).outcome(conn)
        else:
            filled, gathering = FilledSpace.from_rows(filled_spaces(view).rows(conn)), None
        last_filled(view)[:] = filled
        if gathering is None:
            small, lanes = self._plan(search, filled, guessed=False)
            large = [lane.fetch(conn, space, query, count) for lane, space in lanes]
            gathering = Gathering(small + large, query, count)
        return gathering.seeds(conn)

    def head_start(
        self, guess: Guess, narrow: Callable[[View], Selection], query: Query, count: int, encode: Callable[[], None]
    ) -> AbstractContextManager[Connection] | None:
        view = guess.view
        # It takes more statements, and a busy process has other calls to get on with while one waits.
        if not (filled_spaces(view).is_compiled and self._database.is_idle):
            return None
        try:
            search = Search(view, narrow(view), query, count)
        except Error:  # With the current view, it may not be one.
            return None
        expected = last_filled(view).copy()
        small, lanes = self._plan(search, expected, guessed=True)
        large = [fetch for lane, space in lanes if (fetch := lane.fetch_if_counted(space, query, count))]
        fetches = small + large
        ready = fetches and len(large) == len(lanes) and all(fetch.by_words.can_be_sent for fetch in fetches)
        if not ready or search.selection.as_of:  # With `as_of`, the query's dates are read another way.
            return None
        return self._reading(HeadStart(search, Gathering(fetches, query, count), expected, guess.epoch, encode))

    def clear(self) -> None:
        self._censuses.clear()

    @contextmanager
    def _reading(self, ahead: HeadStart) -> Iterator[Connection]:
        with self._database.read_after(ahead) as conn:
            self._head_starts[conn] = ahead
            try:
                yield conn
            finally:
                self._head_starts.pop(conn, None)

    def _plan(
        self, search: Search, filled: list[FilledSpace], *, guessed: bool
    ) -> tuple[list[Fetch], list[tuple[Lane, FilledSpace]]]:
        """The fetches for small spaces, and the lanes of large ones."""
        view, selection = search.view, search.selection
        kinds_by_lane = view.cached(("lanes", selection), partial(_lanes, view, selection))
        searched = [space for space in filled if space.id in kinds_by_lane]
        small: list[Fetch] = []
        for some in chunks([space.id for space in searched if space.is_small], _SPACES_AT_ONCE):
            build = partial(statements.everything, view, selection, some, self._encoder_tag)
            everything = view.cached(("whole", selection, *some), build)
            small.append(WholeFetch(Request(everything, guessed=guessed), search.query))
        lanes = []
        for space in searched:
            for number, kinds in () if space.is_small else kinds_by_lane[space.id].items():
                make = partial(self._lane, view, selection, kinds, space.id, number)
                lanes.append((view.cached(("lane", selection, space.id, number), make), space))
        return small, lanes

    def _lane(self, view: View, selection: Selection, kinds: set[Kind], space_id: str, number: int) -> Lane:
        narrowed = replace(selection, kinds=frozenset(kinds))
        return Lane(view, narrowed, space_id, number, self._encoder_tag, self._censuses)


def _lanes(view: View, selection: Selection) -> dict[str, dict[int, set[Kind]]]:
    """Space id -> lane -> the kinds that are both open and wanted there."""
    lanes: dict[str, dict[int, set[Kind]]] = defaultdict(lambda: defaultdict(set))
    for opening in view.openings:
        if selection.space_id in (None, opening.space_id):
            for kind in opening.kinds & selection.kinds:
                lanes[opening.space_id][lane_of(kind)].add(kind)
    return dict(lanes)
