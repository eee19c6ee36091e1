"""Scores every visible passage by BM25 and by vector, and keeps the best."""

import threading
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, and_, bindparam, select

from wellkept.access.sight import granted, live, overridden
from wellkept.access.view import Opening, View
from wellkept.search.local.shard import Shard
from wellkept.search.passages import KNOWLEDGE_LANE, lane_of
from wellkept.search.query import Query, Seeds
from wellkept.search.selection import Selection
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.passages import passages
from wellkept.types.limits import MIB

_MEMORY_BUDGET = 768 * MIB
_K1, _B = 1.2, 0.75


@dataclass(frozen=True)
class _Part:
    """What one shard's visible rows contribute."""

    places: NDArray[np.int64]
    lengths: NDArray[np.float32]
    cosines: NDArray[np.float32]
    unencoded: int
    which: NDArray[np.intp]
    rows: NDArray[Any]
    counts: NDArray[np.uint8]


class LocalSeeds:
    def __init__(self, encoder_tag: int) -> None:
        self._encoder_tag = encoder_tag
        self._shards: OrderedDict[tuple[str, str, int], Shard] = OrderedDict()
        self._lock = threading.Lock()

    def seeds(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Seeds:
        plan = view.cached(("plan", selection), lambda: _plan(view, selection))
        hidden = _hidden(conn, view)
        parts = []
        for space in conn.execute(view.cached("sequences", lambda: _sequences(view))).all():
            for lane, key, judge in plan.get(space.id, ()):
                shard = self._shard(view.org_id, space.id, lane, space.generation)
                with shard.lock:
                    shard.catch_up(conn, space.seq)
                    visible = shard.mask(conn, key, judge, space.seq)
                    if lane == KNOWLEDGE_LANE and space.id in hidden:
                        at, known = shard.rows_of(hidden[space.id])
                        visible = visible.copy()
                        visible[at[known]] = False
                    if visible.any():
                        parts.append(_part(shard, visible, query))
        return _best(parts, len(query.terms), count) if parts else Seeds([])

    def clear(self) -> None:
        with self._lock:
            self._shards.clear()

    def _shard(self, org_id: str, space_id: str, lane: int, generation: int) -> Shard:
        key = (org_id, space_id, lane)
        with self._lock:
            shard = self._shards.get(key)
            if shard is None or shard.generation != generation:
                while sum(held.nbytes for held in self._shards.values()) > _MEMORY_BUDGET:
                    self._shards.popitem(last=False)
                shard = self._shards[key] = Shard(*key, generation, self._encoder_tag)
            self._shards.move_to_end(key)
            return shard


def _sequences(view: View) -> Select[*tuple[Any, ...]]:
    return select(*spaces.c["id", "seq", "generation"]).where(
        spaces.c.org_id == view.org_id, spaces.c.id.in_(list(view.spaces)), spaces.c.last_passage > 0
    )


def _plan(view: View, selection: Selection) -> dict[str, list[tuple[int, Any, Select[*tuple[Any, ...]]]]]:
    """For each space: its lanes, each with a mask's key and the statement that judges its passages."""
    openings: dict[tuple[str, int], list[Opening]] = defaultdict(list)
    for opening in view.openings:
        if selection.space_id in (None, opening.space_id):
            for lane in {lane_of(kind) for kind in opening.kinds & selection.kinds}:
                openings[opening.space_id, lane].append(opening)
    plan = defaultdict(list)
    for (space_id, lane), through in openings.items():
        # The access predicate itself decides, so the index holds no rules of its own.
        passes = and_(granted(view.org_id, through), live(), selection.of_entries(), selection.of_passages())
        judge = (
            select(passages.c.id, passes.is_(True), entries.c.expires)
            .join_from(
                entries, passages, and_(passages.c.org_id == entries.c.org_id, passages.c.entry_id == entries.c.id)
            )
            .where(entries.c.org_id == view.org_id, entries.c.space_id == space_id, entries.c.seq > bindparam("after"))
        )
        plan[space_id].append((lane, (tuple(through), selection), judge))
    return plan


def _hidden(conn: Connection, view: View) -> dict[str, list[int]]:
    """Overridden passages by space. They are kept out of masks, which users with the same grants share."""

    def statement() -> Select[*tuple[Any, ...]]:
        return select(*passages.c["space_id", "id"]).where(
            passages.c.org_id == view.org_id, passages.c.entry_id.in_(overridden(view))
        )

    hidden = defaultdict(list)
    for space_id, passage_id in conn.execute(view.cached("hidden", statement)) if view.layers else ():
        hidden[space_id].append(passage_id)
    return hidden


def _part(shard: Shard, visible: NDArray[np.bool_], query: Query) -> _Part:
    size = shard.size
    scales = shard.scales[:size]
    cosines = np.zeros(size, np.float32)
    if query.encoding is not None and shard.vectors.shape[1]:
        vector = np.frombuffer(query.encoding.vector, np.int8)[None]
        cosines = np.asarray(numkong.cdist(vector, shard.vectors[:size], metric="dot", out_dtype="float32"))[0] * scales
    which, rows, counts = shard.postings.find(np.array(query.terms, np.uint32))
    places, lengths = shard.places[:size], shard.lengths[:size]
    if not visible.all():
        kept = visible[rows]
        which, rows, counts = which[kept], (np.cumsum(visible) - 1)[rows[kept]], counts[kept]
        places, lengths, cosines, scales = places[visible], lengths[visible], cosines[visible], scales[visible]
    return _Part(places, lengths, cosines, len(scales) - int(np.count_nonzero(scales)), which, rows, counts)


def _best(parts: list[_Part], term_count: int, count: int) -> Seeds:
    starts = np.cumsum([0, *(len(part.places) for part in parts)])
    lengths = np.concatenate([part.lengths for part in parts])
    which = np.concatenate([part.which for part in parts])
    rows = np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=False)])
    counts = np.concatenate([part.counts for part in parts])
    frequency = np.bincount(which, minlength=term_count)
    rarity = np.log1p((len(lengths) - frequency + 0.5) / (frequency + 0.5))
    saturation = counts / (counts + _K1 * (1 - _B + _B * lengths[rows] / max(lengths.mean(), 1)))
    keywords = np.bincount(rows, rarity[which] * saturation, len(lengths))
    cosines = np.concatenate([part.cosines for part in parts])
    scores = keywords / (keywords.std() or 1) + cosines / (cosines.std() or 1)
    best = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    best = best[(keywords[best] > 0) | (cosines[best] != 0)]
    places = np.concatenate([part.places for part in parts])[best]
    return Seeds(places.tolist(), sum(part.unencoded for part in parts), len(lengths), frequency.tolist())
