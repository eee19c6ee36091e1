"""Reads the seeds and their neighbours through the access predicate, as columns for the ranker."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, and_, case, func, select, type_coerce

from wellkept.access.sight import sees
from wellkept.access.view import View
from wellkept.search.encoder import directions
from wellkept.search.query import Query
from wellkept.search.selection import Selection
from wellkept.search.traits import TRAITS
from wellkept.storage.prepared import Prepared, among
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.passages import passages

_TABLE = 2**14
DAY = 86_400_000_000
MOMENT = type_coerce(func.coalesce(entries.c.at, entries.c.updated_at), BigInteger)
# Facts with one event time came from one occasion, and support each other as the turns of a conversation do.
_THREAD = func.coalesce(case((entries.c.kind == "fact", type_coerce(entries.c.at, BigInteger))), passages.c.thread)


class Candidates:
    """Passages in the order of their places."""

    def __init__(self, rows: Sequence[Any], query: Query, encoder_tag: int) -> None:
        columns: list[tuple[Any, ...]] = list(zip(*rows, strict=True))
        self.count = len(rows)
        self.places, self.threads, self.moments = np.array(columns[:3], np.int64)
        self.entry_ids, self.kinds, self.leads, self.texts, self.starts, self.pages = columns[3:9]
        self._terms, traits, encoders, vectors, tokens = columns[9:]
        self.traits = np.frombuffer(b"".join(traits), TRAITS)
        size = len(query.encoding.vector) if query.encoding else 0
        usable = [tag == encoder_tag and len(vector) == size for tag, vector in zip(encoders, vectors, strict=True)]
        self.encoded = np.array(usable)
        if not all(usable):
            vectors = tuple(vector if has else bytes(size) for vector, has in zip(vectors, usable, strict=True))
            tokens = tuple(signs if has else b"" for signs, has in zip(tokens, usable, strict=True))
        self.tokens: Sequence[bytes] = tokens
        self._stored = b"".join(vectors)
        self.vectors = directions(self._stored, self.count) if size else np.zeros((self.count, 0), np.float32)
        """Multiply these with `np.vecdot`. `@` may wake BLAS threads, which is slow on a busy machine."""
        self._held = np.frombuffer(b"".join(self._terms), "<u4")
        self._ends = np.array([len(terms) >> 2 for terms in self._terms]).cumsum()

    def counts(self, terms: Sequence[int]) -> NDArray[np.float32]:
        """How often each term (rows) is in each passage (columns)."""
        wanted = np.array(terms, np.uint32)
        # A table of the terms' low bits rules out nearly everything in one pass, however many terms there are.
        table = np.zeros(_TABLE, np.bool_)
        table[wanted % _TABLE] = True
        likely = table.take(self._held & (_TABLE - 1)).nonzero()[0]
        which, at = (wanted[:, None] == self._held.take(likely)).nonzero()
        cells = which * self.count + self._ends.searchsorted(likely.take(at), side="right")
        return np.bincount(cells, minlength=len(terms) * self.count).reshape(-1, self.count).astype(np.float32)

    def cosines(self, rows: list[int], columns: list[int] | slice) -> NDArray[np.float32]:
        """Between candidates."""
        stored = np.frombuffer(self._stored, np.int8).reshape(self.vectors.shape)
        cosines = np.zeros((len(rows), len(stored[columns])), np.float32)
        if stored.size and cosines.size:
            lengths = np.maximum(np.vecdot(self.vectors, stored.astype(np.float32)), 1)
            dots = numkong.dots_packed(stored[rows], numkong.dots_pack(stored[columns]))
            cosines += np.asarray(dots) / (lengths[rows, None] * lengths[columns])
        return cosines

    def words(self, index: int) -> list[int]:
        start = self._firsts[index]
        words: list[int] = self._held[start : start + self.traits["words"][index]].tolist()
        return words

    @property
    def first_words(self) -> list[int]:
        """The speaker of a message, and usually the subject of a fact."""
        words: list[int] = self._held[self._firsts].tolist()
        return words

    @cached_property
    def messages(self) -> NDArray[np.bool_]:
        return np.array([kind == "message" for kind in self.kinds])

    @cached_property
    def _firsts(self) -> NDArray[np.int64]:
        return np.concatenate([[0], self._ends[:-1]])


def with_neighbours(places: Sequence[int]) -> list[int]:
    """A seed brings the passage before it and the two after, since an answer follows its question."""
    return sorted({place + step for place in places if place >= 0 for step in (-1, 1, 2)}.union(places))


def read_candidates(conn: Connection, view: View, selection: Selection, places: Sequence[int]) -> Sequence[Any]:
    def prepare() -> Prepared:
        return Prepared(
            select(passages.c.place, _THREAD, MOMENT, passages.c.entry_id, entries.c.kind)
            .add_columns(*passages.c["lead", "text", "start", "page", "terms", "traits", "encoder", "vector", "tokens"])
            .join_from(
                passages, entries, and_(entries.c.org_id == passages.c.org_id, entries.c.id == passages.c.entry_id)
            )
            .where(passages.c.org_id == view.org_id, among(passages.c.place, "places"))
            # As one opaque condition, or the planner may start from the entries of the whole space.
            .where(and_(sees(view), selection.of_entries(), selection.of_passages()).is_(True))
            .order_by(passages.c.place)
        )

    return view.cached(("candidates", selection), prepare).rows(conn, places=places) if places else []
