"""Search in two stages: seeds from an index, then the ranker over those and their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, and_, bindparam, select

from wellkept.access.sight import sees
from wellkept.access.view import View
from wellkept.search.encoder import Encoder, Encoding
from wellkept.search.hits import build_hits
from wellkept.search.local.seeds import LocalSeeds
from wellkept.search.query import Query, SeedSource
from wellkept.search.ranker import Ranking, rank
from wellkept.search.selection import Selection
from wellkept.search.terms import query_terms
from wellkept.storage.database import Database, chunks
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.passages import passages
from wellkept.types.errors import Invalid
from wellkept.types.records import Hit
from wellkept.types.results import Results
from wellkept.types.vocabulary import Kind

_SEEDS = 40
_QUERY_CHARACTERS = 4_000
_SIMILAR_KINDS: frozenset[Kind] = frozenset({"fact", "claim"})


@dataclass(frozen=True)
class _Floor:
    """A candidate passes if it reaches either figure."""

    cosine: float
    keyword_share: float


_RELEVANT = _Floor(cosine=0.3, keyword_share=0.3)
_SIMILAR = _Floor(cosine=0.6, keyword_share=0.5)


class Searcher:
    def __init__(self, database: Database, encoder: Encoder) -> None:
        self.encoder = encoder
        self.source = _seed_source(database, encoder.tag)

    def analyse(self, text: str, encoding: Encoding | None = None) -> Query:
        """Call this before opening a transaction: it may wait for the encoder."""
        if not text.strip():
            raise Invalid("The query is empty. Say what to look for, or list entries instead.")
        text = text[:_QUERY_CHARACTERS]
        encodings = [encoding] if encoding else self.encoder.encode([text])
        if encodings is None:
            return Query(text, query_terms(text), None, f"Searched by keywords only, because {self.encoder.problem}.")
        return Query(text, query_terms(text), encodings[0])

    def search(
        self, conn: Connection, view: View, query: Query, selection: Selection, limit: int, *, explain: bool = False
    ) -> Results[Hit]:
        return self._find(conn, view, query, selection, limit, None, explain)

    def relevant(self, conn: Connection, view: View, query: Query, selection: Selection, limit: int) -> Results[Hit]:
        """Only what is worth a place in a prompt, which for an unrelated task is nothing."""
        return self._find(conn, view, query, selection, limit, _RELEVANT, True)

    def similar(
        self, conn: Connection, view: View, query: Query, limit: int, kinds: frozenset[Kind] = _SIMILAR_KINDS
    ) -> Results[Hit]:
        """Entries that may say the same thing as this statement, or contradict it."""
        return self._find(conn, view, query, Selection(kinds), limit, _SIMILAR, False)

    def _find(
        self,
        conn: Connection,
        view: View,
        query: Query,
        selection: Selection,
        limit: int,
        floor: _Floor | None,
        explain: bool,
    ) -> Results[Hit]:
        count = max(_SEEDS, 2 * limit)
        while True:
            seeds = self.source.seeds(conn, view, selection, query, count)
            rows = _candidates(conn, view, selection, seeds.places)
            # Many passages of a few long texts can use up the seeds.
            if len(seeds.places) < count or len({row.entry_id for row in rows}) >= limit or count > 64 * limit:
                break
            count *= 4
        degraded = query.degraded
        if degraded is None and seeds.unencoded:
            degraded = f"{seeds.unencoded:,} passages are not encoded yet, and were searched by keywords only."
        if not rows:
            return Results([], degraded)
        ranking = rank(query, rows, self.encoder.tag)
        chosen = _best_of_each_entry(rows, ranking, floor, limit)
        return Results(build_hits(conn, view, selection, rows, ranking, chosen, explain), degraded)


def _seed_source(database: Database, encoder_tag: int) -> SeedSource:
    if database.engine.dialect.name == "postgresql":
        from wellkept.search.postgres.seeds import PostgresSeeds

        return PostgresSeeds(database, encoder_tag)
    return LocalSeeds(encoder_tag)


def _candidates(conn: Connection, view: View, selection: Selection, places: list[int]) -> list[Any]:
    def statement() -> Select[*tuple[Any, ...]]:
        columns = passages.c["entry_id", "place", "thread", "encoder", "terms", "vector", "tokens", "lead", "text"]
        return (
            select(*columns, passages.c.start, passages.c.page, entries.c.kind)
            .join_from(
                passages, entries, and_(entries.c.org_id == passages.c.org_id, entries.c.id == passages.c.entry_id)
            )
            .where(passages.c.org_id == view.org_id, passages.c.place.in_(bindparam("places", expanding=True)))
            # As one opaque condition, or the planner may start from the entries of the whole space.
            .where(and_(sees(view), selection.of_entries(), selection.of_passages()).is_(True))
        )

    wanted = sorted({place + step for place in places for step in (-1, 0, 1, 2)})
    fetch = view.cached(("candidates", selection), statement)
    return [row for some in chunks(wanted) for row in conn.execute(fetch, {"places": some})]


def _best_of_each_entry(rows: Sequence[Any], ranking: Ranking, floor: _Floor | None, limit: int) -> list[int]:
    passing = ranking.related
    if floor is not None:
        passing = (ranking.cosines >= floor.cosine) | (ranking.keyword_share >= floor.keyword_share)
    chosen: dict[str, int] = {}
    for index in np.argsort(-ranking.scores, kind="stable").tolist():
        if passing[index]:
            chosen.setdefault(rows[index].entry_id, index)
            if len(chosen) == limit:
                break
    return list(chosen.values())
