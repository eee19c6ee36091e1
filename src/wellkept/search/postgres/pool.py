"""Passages fetched in bulk for the first stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, FromClause, LargeBinary, Select, case, func, literal_column, select

from wellkept.search.candidates import occurrences
from wellkept.search.query import Query
from wellkept.storage.postgres_setup import SIGN_BITS

_HEADER = np.dtype([("id", ">i8"), ("place", ">i8"), ("term_bytes", ">i4"), ("encoded", "?")])


@dataclass(frozen=True)
class Pool:
    """Each array has a row for each passage."""

    ids: NDArray[np.int64]
    places: NDArray[np.int64]
    lengths: NDArray[np.int64]
    first_words: NDArray[np.uint32]
    encoded: NDArray[np.bool_]
    signs: NDArray[np.uint8]
    counts: NDArray[np.float32]
    """How often it holds each of the query's terms."""

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        found: NDArray[np.int64] = np.count_nonzero(self.counts, axis=0)
        return found

    def distinct(self) -> "Pool":
        """Each passage once. This is for the passages of one space."""
        _, first = np.unique(self.ids, return_index=True)
        return Pool(*(array[first] for array in self._arrays()))

    @classmethod
    def joined(cls, pools: Sequence["Pool"]) -> "Pool":
        if len(pools) == 1:
            return pools[0]
        return cls(*map(np.concatenate, zip(*(pool._arrays() for pool in pools), strict=True)))

    def _arrays(self) -> tuple[Any, ...]:
        return self.ids, self.places, self.lengths, self.first_words, self.encoded, self.signs, self.counts


def packed(rows: FromClause, encoder_tag: int) -> Select[*tuple[Any, ...]]:
    """All the rows as three strings of bytes, which cross the wire many times faster than the rows would."""
    columns = rows.c
    encoded = func.coalesce(columns.encoder == literal_column(str(encoder_tag)), literal_column("false"))
    fields = [func.int8send(columns.id), func.int8send(columns.place), func.int4send(func.length(columns.terms))]
    header = reduce(func.byteacat, [*fields, func.boolsend(encoded)])
    return select(joined(header), joined(columns.terms), joined(case((encoded, columns.signs))))


def joined(value: ColumnElement[Any]) -> ColumnElement[bytes]:
    return func.string_agg(value, literal_column("''::bytea"), type_=LargeBinary)


def unpack(row: Sequence[Any], query: Query) -> Pool:
    headers, terms, signed = (part or b"" for part in row[:3])
    header = np.frombuffer(headers, _HEADER)
    size, lengths, encoded = len(header), header["term_bytes"].astype(np.int64) // 4, header["encoded"]
    width = (min(len(query.encoding.vector), SIGN_BITS) + 7) // 8 if query.encoding else 0
    signs = np.zeros((size, width), np.uint8)
    if width and len(signed) == np.count_nonzero(encoded) * width:  # An endpoint may change its model's size.
        signs[encoded] = np.frombuffer(signed, np.uint8).reshape(-1, width)
    held, ends = np.frombuffer(terms, "<u4"), lengths.cumsum()
    counts = occurrences(np.array(query.terms, np.uint32), held, ends).T
    first_words = held.take(ends - lengths, mode="clip") if len(held) else np.zeros(size, np.uint32)
    ids, places = header["id"].astype(np.int64), header["place"].astype(np.int64)
    return Pool(ids, places, lengths, first_words, encoded, signs, counts)
