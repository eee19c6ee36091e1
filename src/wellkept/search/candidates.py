"""Reads the seeds and their neighbours through the access predicate, as columns for the ranker."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, and_, case, func, select, type_coerce

from wellkept.access.sight import sees
from wellkept.access.view import View
from wellkept.search.encoder import shrinks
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
        terms, traits, encoders, vectors, tokens = columns[9:]
        self.traits = np.frombuffer(b"".join(traits), TRAITS)
        self.messages = self.of_kinds(("message",))
        size = len(query.encoding.vector) if query.encoding else 0
        usable = [tag == encoder_tag and len(vector) == size for tag, vector in zip(encoders, vectors, strict=True)]
        self.encoded = np.array(usable)
        self.all_encoded, self.any_encoded = all(usable), any(usable)
        if not self.all_encoded:
            vectors = tuple(vector if has else bytes(size) for vector, has in zip(vectors, usable, strict=True))
            tokens = tuple(signs if has else b"" for signs, has in zip(tokens, usable, strict=True))
        self.tokens: Sequence[bytes] = tokens
        self._stored = np.frombuffer(b"".join(vectors), np.int8).reshape(self.count, size)
        self.vectors = self._stored.astype(np.float32)
        """Of length one. Multiply these with `np.vecdot`: `@` may wake BLAS threads, slow on a busy machine."""
        self._shrinks = shrinks(self.vectors)
        self.vectors *= self._shrinks[:, None]
        self._held = np.frombuffer(b"".join(terms), "<u4")
        self._bounds = [0, *accumulate(len(each) >> 2 for each in terms)]
        self._lengths: list[int] = self.traits["words"].tolist()
        bounds = np.array(self._bounds)
        self._ends = bounds[1:]
        self.first_words: NDArray[np.uint32] = self._held.take(bounds[:-1])
        """The speaker of a message, and usually the subject of a fact."""

    def counts(self, terms: Sequence[int]) -> NDArray[np.float32]:
        return occurrences(np.array(terms, np.uint32), self._held, self._ends)

    def pair_counts(self, terms: Sequence[int]) -> NDArray[np.float32]:
        """Of each term with the next one straight after it."""
        return occurrences(_pairs(np.array(terms, np.uint32)), _pairs(self._held), self._ends)

    def cosines(self, rows: list[int]) -> NDArray[np.float32]:
        """Between these candidates and all of them."""
        if not (rows and self._stored.size):
            return np.zeros((len(rows), self.count), np.float32)
        at = np.array(rows)
        dots = np.asarray(numkong.dots_packed(self._stored.take(at, axis=0), self._packed)).astype(np.float32)
        cosines: NDArray[np.float32] = dots * self._shrinks.take(at)[:, None] * self._shrinks
        return cosines

    def words(self, index: int) -> list[int]:
        start = self._bounds[index]
        words: list[int] = self._held[start : start + self._lengths[index]].tolist()
        return words

    def of_kinds(self, kinds: Collection[str]) -> NDArray[np.bool_]:
        return np.array([kind in kinds for kind in self.kinds])

    @cached_property
    def _packed(self) -> Any:
        return numkong.dots_pack(self._stored)


def occurrences(wanted: NDArray[np.uint32], held: NDArray[np.uint32], ends: NDArray[np.int64]) -> NDArray[np.float32]:
    """How often each wanted term (rows) is in each passage (columns). `held` has their terms, which stop at `ends`."""
    # A table of the terms' low bits rules out nearly everything in one pass, however many terms there are.
    table = np.zeros(_TABLE, np.bool_)
    table[wanted & (_TABLE - 1)] = True
    likely = table.take(held & (_TABLE - 1)).nonzero()[0]
    which, at = (wanted[:, None] == held.take(likely)).nonzero()
    cells = which * len(ends) + ends.searchsorted(likely.take(at), side="right")
    return np.bincount(cells, minlength=len(wanted) * len(ends)).reshape(len(wanted), len(ends)).astype(np.float32)


def _pairs(terms: NDArray[np.uint32]) -> NDArray[np.uint32]:
    return terms[:-1] * np.uint32(31) + terms[1:]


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
