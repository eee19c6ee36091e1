"""Small spaces are fetched whole, so their best matches are exact. Large ones are searched through indexes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial, reduce
from operator import add

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.access.views import Guess
from wellkept.search.passages import lane_of
from wellkept.search.postgres import statements
from wellkept.search.postgres.fetch import Fetch, FilledSpace, WholeFetch
from wellkept.search.postgres.head_start import HeadStart, Search
from wellkept.search.postgres.lane import WHOLE, Lane
from wellkept.search.postgres.pool import Pool, best_places
from wellkept.search.query import Query, Seeds
from wellkept.search.selection import Selection
from wellkept.storage.database import chunks
from wellkept.storage.postgres import PostgresDatabase
from wellkept.storage.prepared import Prepared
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
            rows, begun = self._head_starts.pop(conn).outcome(conn)
        else:
            rows, begun = _filled(view).rows(conn), {}
        filled = _last_filled(view)[:] = [FilledSpace(*row[:4]) for row in rows]
        every = ((begun.get(key) or make()).finish(conn) for key, make in self._parts(search, filled))
        if not (found := [each for each in every if len(each.pool.ids)]):
            return Seeds([])
        total, frequencies = sum(each.total for each in found), reduce(add, [each.frequencies for each in found])
        places = best_places(Pool.joined([each.pool for each in found]), query, total, frequencies, count)
        return Seeds(places, sum(each.unencoded for each in found), total, frequencies.tolist())

    def head_start(
        self, guess: Guess, narrow: Callable[[View], Selection], query: Query, count: int, encode: Callable[[], None]
    ) -> AbstractContextManager[Connection] | None:
        view = guess.view
        if not (filled := _last_filled(view).copy()) or not _filled(view).is_compiled:
            return None
        try:
            search = Search(view, narrow(view), query, count)
        except Error:  # With the current view, it may not be one.
            return None
        if search.selection.as_of:  # The query's dates are then read another way.
            return None
        fetches = {key: fetch for key, make in self._parts(search, filled) if (fetch := make()).by_words}
        return self._reading(HeadStart(search, guess.epoch, _filled(view), fetches, encode))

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

    def _parts(self, search: Search, filled: list[FilledSpace]) -> Iterator[tuple[Hashable, Callable[[], Fetch]]]:
        """What makes each fetch, with a key that is equal only for one that would ask the same."""
        view, selection = search.view, search.selection
        lanes = view.cached(("lanes", selection), partial(_lanes, view, selection))
        searched = [space for space in filled if space.id in lanes]
        for some in chunks(sorted(space.id for space in searched if space.last_passage <= WHOLE), _SPACES_AT_ONCE):
            build = partial(statements.everything, view, selection, some, self._encoder_tag)
            everything = view.cached(("whole", selection, *some), build)
            yield everything, partial(WholeFetch, everything, search.query)
        for space in searched:
            for number, kinds in lanes[space.id].items() if space.last_passage > WHOLE else ():
                make = partial(self._lane, view, selection, kinds, space.id, number)
                lane = view.cached(("lane", selection, space.id, number), make)
                yield (lane, lane.census_for(space)), partial(lane.fetch, space, search.query, search.count)

    def _lane(self, view: View, selection: Selection, kinds: set[Kind], space_id: str, number: int) -> Lane:
        narrowed = replace(selection, kinds=frozenset(kinds))
        return Lane(view, narrowed, space_id, number, self._encoder_tag, self._censuses)


def _filled(view: View) -> Prepared:
    return view.cached("filled", partial(statements.filled_spaces, view))


def _last_filled(view: View) -> list[FilledSpace]:
    """As the last search found them."""
    return view.cached("last filled", list)


def _lanes(view: View, selection: Selection) -> dict[str, dict[int, set[Kind]]]:
    """Space id -> lane -> the kinds that are both open and wanted there."""
    lanes: dict[str, dict[int, set[Kind]]] = defaultdict(lambda: defaultdict(set))
    for opening in view.openings:
        if selection.space_id in (None, opening.space_id):
            for kind in opening.kinds & selection.kinds:
                lanes[opening.space_id][lane_of(kind)].add(kind)
    return dict(lanes)
