"""A query, analysed once for both stages, and the seam between those stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.encoder import Encoding
from wellkept.search.selection import Selection


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[int]
    """What the first stage matches against `passages.terms`: sorted, distinct, unsigned 32-bit hashes."""
    encoding: Encoding | None
    degraded: str | None = None

    @property
    def trust(self) -> float:
        """The weight of vectors beside keywords, from 0 to 1. An encoder misleads in a language that it lacks."""
        return 0.0 if self.encoding is None else self.encoding.coverage


@dataclass(frozen=True)
class Seeds:
    places: list[int]
    """The places of the passages that the first stage liked best."""
    unencoded: int = 0
    """How many passages that the actor sees still lack this encoder's vectors."""
    total: int = 0
    """How many passages were searched. Like `frequencies`, it may be an estimate, but only from what the actor sees."""
    frequencies: Sequence[int] = ()
    """How many of them hold each of the query's terms."""


class SeedSource(Protocol):
    """The first stage, which is all that differs by database. It sees, and counts, only what the view sees."""

    def seeds(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Seeds: ...

    def clear(self) -> None:
        """Drop whatever is held in memory."""
