"""Passages fetched in bulk for the first stage, and how they are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, FromClause, LargeBinary, Select, case, func, literal_column, select

from wellkept.search.query import Query

_K1, _B = 1.2, 0.75
# What a whole space gives, measured, for when the pool holds only its best passages.
_USUAL_COSINE_SPREAD, _USUAL_SATURATION = 0.1, 0.45
_HEADER = np.dtype([("id", ">i8"), ("place", ">i8"), ("term_bytes", ">i4"), ("encoded", "?")])


@dataclass(frozen=True)
class Pool:
    ids: NDArray[np.int64]
    places: NDArray[np.int64]
    lengths: NDArray[np.int64]
    encoded: NDArray[np.bool_]
    cosines: NDArray[np.float32]
    counts: NDArray[np.float32]
    """How often each of the query's terms (rows) is in each passage (columns)."""

    @property
    def frequencies(self) -> NDArray[np.int64]:
        found: NDArray[np.int64] = np.count_nonzero(self.counts, axis=1)
        return found

    def distinct(self) -> "Pool":
        """Each passage once, in the order of their ids. This is for the passages of one space."""
        _, first = np.unique(self.ids, return_index=True)
        return Pool(*(array[..., first] for array in vars(self).values()))

    @classmethod
    def joined(cls, pools: Sequence["Pool"]) -> "Pool":
        if len(pools) == 1:
            return pools[0]
        return cls(
            *(np.concatenate(arrays, axis=-1) for arrays in zip(*(vars(p).values() for p in pools), strict=True))
        )


def packed(rows: FromClause, encoder_tag: int) -> Select[*tuple[Any, ...]]:
    """All the rows as three strings of bytes, which cross the wire many times faster than the rows would."""
    columns = rows.c
    encoded = func.coalesce(columns.encoder == literal_column(str(encoder_tag)), literal_column("false"))
    fields = [func.int8send(columns.id), func.int8send(columns.place), func.int4send(func.length(columns.terms))]
    header = reduce(func.byteacat, [*fields, func.boolsend(encoded)])
    return select(joined(header), joined(columns.terms), joined(case((encoded, columns.vector))))


def unpack(row: Sequence[Any], query: Query) -> Pool:
    headers, terms, vectors = (part or b"" for part in row[:3])
    header = np.frombuffer(headers, _HEADER)
    size, lengths, encoded = len(header), header["term_bytes"].astype(np.int64) // 4, header["encoded"]
    cosines = np.zeros(size, np.float32)
    if query.encoding is not None and vectors:
        vector = np.frombuffer(query.encoding.vector, np.int8)[None]
        matrix = np.frombuffer(vectors, np.int8).reshape(-1, vector.shape[1])
        cosines[encoded] = 1 - np.asarray(numkong.cdist(vector, matrix, metric="angular", out_dtype="float32"))[0]
    held, ends = np.frombuffer(terms, "<u4"), lengths.cumsum()
    counts = np.zeros((len(query.terms), size), np.float32)
    for number, term in enumerate(query.terms):
        counts[number] = np.bincount(ends.searchsorted(np.flatnonzero(held == term), side="right"), minlength=size)
    return Pool(header["id"].astype(np.int64), header["place"].astype(np.int64), lengths, encoded, cosines, counts)


def best_places(pool: Pool, query: Query, total: int, frequencies: NDArray[np.int64], count: int) -> list[int]:
    """BM25 plus cosine, each standardized over the `total` passages that the pool stands for."""
    rarity = np.log1p((total - frequencies + 0.5) / (frequencies + 0.5))
    norms = _K1 * (1 - _B + _B * pool.lengths / max(pool.lengths.mean(), 1))
    keywords = rarity @ (pool.counts / (pool.counts + norms))
    if total <= len(pool.places):
        keyword_spread, cosine_spread = keywords.std(), pool.cosines.std()
    else:
        share = frequencies / total
        keyword_spread = _USUAL_SATURATION * np.sqrt(rarity**2 @ (share * (1 - share)))
        cosine_spread = _USUAL_COSINE_SPREAD
    scores = keywords / (keyword_spread or 1) + query.trust * pool.cosines / (cosine_spread or 1)
    order = np.lexsort((pool.ids, -scores))
    order = order[(keywords[order] > 0) | (query.trust * pool.cosines[order] != 0)]
    places: list[int] = pool.places[order[:count]].tolist()
    return places


def joined(value: ColumnElement[Any]) -> ColumnElement[bytes]:
    return func.string_agg(value, literal_column("''::bytea"), type_=LargeBinary)
