"""The first stage on SQLite: an index in this process's memory, which can be thrown away at any time."""

import threading
from collections import OrderedDict, defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from wellkept.access.sight import overridden
from wellkept.access.view import Opening, View
from wellkept.search.local.masks import Judge, Visible
from wellkept.search.local.scoring import Part, best
from wellkept.search.local.shard import Shard
from wellkept.search.passages import KNOWLEDGE_LANE, lane_of
from wellkept.search.query import Query, Seeds
from wellkept.search.selection import Selection
from wellkept.storage.prepared import Prepared, among
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import overrides
from wellkept.storage.schema.passages import passages
from wellkept.types.limits import MIB

_MEMORY_BUDGET = 640 * MIB
_OVERRIDES = select(overrides.c.space_id).filter_by(org_id=spaces.c.org_id, space_id=spaces.c.id).exists()
_SPACES = Prepared(
    select(*spaces.c["id", "seq", "generation", "last_passage"], _OVERRIDES)
    .where(spaces.c.org_id == bindparam("org"), among(spaces.c.id, "ids"))
    .order_by(spaces.c.created_at, spaces.c.id)
)
_Key = tuple[str, str, int]


class LocalSeeds:
    def __init__(self, encoder_tag: int) -> None:
        self._encoder_tag = encoder_tag
        self._shards: OrderedDict[_Key, tuple[Shard, int]] = OrderedDict()
        """Each with its size in bytes when it was last used. The least recently used comes first."""
        self._nbytes = 0
        self._lock = threading.Lock()

    def seeds(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Seeds:
        timeless = selection.timeless
        dated = timeless is not selection
        judges = view.cached(("judges", timeless), lambda: _judges(view, timeless))
        states = _SPACES.rows(conn, org=view.org_id, ids=list(view.spaces))
        hidden = _hidden(conn, view) if any(state[-1] and state[0] in view.layers for state in states) else {}
        terms, parts, used = np.array(query.terms, np.uint32), [], {}
        for space_id, seq, generation, last_passage, _ in states:
            for lane, judge in judges.get(space_id, ()) if last_passage else ():
                key = (view.org_id, space_id, lane)
                shard = used[key] = self._shard(key, generation)
                with shard.lock:
                    shard.catch_up(conn, seq, last_passage)
                    overridden_ids = hidden.get(space_id) if lane == KNOWLEDGE_LANE else None
                    visible = _narrowed(
                        shard, shard.visible(conn, judge, seq), selection if dated else None, overridden_ids
                    )
                    if visible.count:
                        parts.append(Part.of(shard, visible, terms))
        self._keep_within_budget(used)
        return best(parts, query, count) if parts else Seeds([])

    def head_start(self, *_: object) -> None:
        """This process does all the work, so nothing can go on beside the encoder."""

    def clear(self) -> None:
        with self._lock:
            self._shards.clear()
            self._nbytes = 0

    def _shard(self, key: _Key, generation: int) -> Shard:
        with self._lock:
            shard, nbytes = self._shards.pop(key, (None, 0))
            if shard is None or shard.generation != generation:
                shard = Shard(*key, generation, self._encoder_tag)
            self._shards[key] = shard, nbytes
            return shard

    def _keep_within_budget(self, used: dict[_Key, Shard]) -> None:
        """What one search needs is always kept, or a large store would be read again for each."""
        with self._lock:
            for key, shard in used.items():
                if (held := self._shards.get(key)) and held[0] is shard:
                    self._shards[key] = shard, (nbytes := shard.nbytes)
                    self._nbytes += nbytes - held[1]
            while self._nbytes > _MEMORY_BUDGET and len(self._shards) > len(used):
                self._nbytes -= self._shards.popitem(last=False)[1][1]


def _judges(view: View, selection: Selection) -> dict[str, list[tuple[int, Judge]]]:
    """For each space, the lanes to search."""
    openings: dict[tuple[str, int], list[Opening]] = defaultdict(list)
    for opening in view.openings:
        if selection.space_id in (None, opening.space_id):
            for lane in sorted({lane_of(kind) for kind in opening.kinds & selection.kinds}):
                openings[opening.space_id, lane].append(opening)
    judges = defaultdict(list)
    for (space_id, lane), through in openings.items():
        in_lane = replace(selection, kinds=frozenset(kind for kind in selection.kinds if lane_of(kind) == lane))
        judges[space_id].append((lane, Judge(view.org_id, space_id, through, in_lane)))
    return judges


def _hidden(conn: Connection, view: View) -> dict[str, NDArray[np.int64]]:
    """Overridden passages by space. They are kept out of masks, which users with the same grants share."""

    def prepare() -> Prepared:
        found = select(*passages.c["space_id", "id"]).where(passages.c.entry_id.in_(overridden(view)))
        return Prepared(found.where(passages.c.org_id == view.org_id))

    hidden = defaultdict(list)
    for space_id, passage_id in view.cached("hidden", prepare).rows(conn):
        hidden[space_id].append(passage_id)
    return {space_id: np.array(ids) for space_id, ids in hidden.items()}


def _narrowed(shard: Shard, visible: Visible, dates: Selection | None, hidden: NDArray[np.int64] | None) -> Visible:
    if hidden is None and dates is None:
        return visible
    rows = visible.rows.copy()
    if hidden is not None:
        at, known = shard.rows_of(hidden)
        rows[at[known]] = False
    if dates:
        rows &= dates.covers(shard.moments[: shard.size])
    return shard.summarize(rows)
