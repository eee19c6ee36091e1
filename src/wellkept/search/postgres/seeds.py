"""Small spaces are fetched whole, so their best matches are exact. Large ones are searched through indexes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.passages import lane_of
from wellkept.search.postgres import statements
from wellkept.search.postgres.lane import WHOLE, FilledSpace, Found, Lane
from wellkept.search.postgres.pool import Pool, best_places, unpack
from wellkept.search.query import Query, Seeds
from wellkept.search.selection import Selection
from wellkept.storage.database import Database, chunks
from wellkept.types.recent import Recent
from wellkept.types.vocabulary import Kind

_SPACES_AT_ONCE = 32


class PostgresSeeds:
    def __init__(self, database: Database, encoder_tag: int) -> None:
        self._encoder_tag = encoder_tag
        self._censuses = Recent(256)

    def seeds(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Seeds:
        found = [each for each in self._find(conn, view, selection, query, count) if len(each.pool.ids)]
        if not found:
            return Seeds([])
        total, frequencies = sum(each.total for each in found), np.sum([each.frequencies for each in found], axis=0)
        places = best_places(Pool.joined([each.pool for each in found]), query, total, frequencies, count)
        return Seeds(places, sum(each.unencoded for each in found), total, frequencies.tolist())

    def clear(self) -> None:
        self._censuses.clear()

    def _find(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Iterator[Found]:
        lanes = view.cached(("lanes", selection), partial(_lanes, view, selection))
        filled = view.cached("filled", partial(statements.filled_spaces, view)).rows(conn)
        searched = [space for space in (FilledSpace(*row[:3]) for row in filled) if space.id in lanes]
        for some in chunks(sorted(space.id for space in searched if space.last_passage <= WHOLE), _SPACES_AT_ONCE):
            build = partial(statements.everything, view, selection, some, self._encoder_tag)
            yield Found.whole(unpack(view.cached(("whole", selection, *some), build).rows(conn)[0], query))
        for space in searched:
            for lane, kinds in lanes[space.id].items() if space.last_passage > WHOLE else ():
                narrowed = replace(selection, kinds=frozenset(kinds))
                make = partial(Lane, view, narrowed, space.id, lane, self._encoder_tag, self._censuses)
                yield view.cached(("lane", narrowed, space.id), make).find(conn, space, query, count)


def _lanes(view: View, selection: Selection) -> dict[str, dict[int, set[Kind]]]:
    """Space id -> lane -> the kinds that are both open and wanted there."""
    lanes: dict[str, dict[int, set[Kind]]] = defaultdict(lambda: defaultdict(set))
    for opening in view.openings:
        if selection.space_id in (None, opening.space_id):
            for kind in opening.kinds & selection.kinds:
                lanes[opening.space_id][lane_of(kind)].add(kind)
    return dict(lanes)
