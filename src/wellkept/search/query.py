"""A query, analysed once for both stages, and the seam between those stages."""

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
    encoding: Encoding | None
    degraded: str | None = None


@dataclass(frozen=True)
class Seeds:
    places: list[int]
    """The places of the passages that the first stage liked best."""
    unencoded: int = 0
    """How many passages that the actor sees still lack this encoder's vectors."""


class SeedSource(Protocol):
    """The first stage, which is all that differs by database. It sees, and counts, only what the view sees."""

    def seeds(self, conn: Connection, view: View, selection: Selection, query: Query, count: int) -> Seeds: ...

    def clear(self) -> None:
        """Drop whatever is held in memory."""
