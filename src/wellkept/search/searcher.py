"""Search in two stages: seeds from an index, then the ranker over those and their neighbours."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.access.views import Guess
from wellkept.search import floors
from wellkept.search.candidates import Candidates, read_candidates, with_neighbours
from wellkept.search.encoder import Encoder, Encoding
from wellkept.search.hits import Winner, build_hits
from wellkept.search.likeness import choose
from wellkept.search.local.seeds import LocalSeeds
from wellkept.search.query import Query, Seeds, SeedSource
from wellkept.search.ranker import rank
from wellkept.search.resemblance import resembling
from wellkept.search.selection import Selection
from wellkept.search.signals import Signals, measure
from wellkept.storage.database import Database
from wellkept.types.errors import Invalid
from wellkept.types.ids import now
from wellkept.types.records import Hit
from wellkept.types.results import Results
from wellkept.types.vocabulary import Kind

if TYPE_CHECKING:
    from wellkept.storage.postgres import PostgresDatabase

_SEEDS = 40
_MOST_SEEDS = 2_000
_SIMILAR_SEEDS = 12
_QUERY_CHARACTERS = 4_000
_STATEMENTS: frozenset[Kind] = frozenset({"fact", "claim"})


class Searcher:
    def __init__(self, database: Database, encoder: Encoder) -> None:
        self.encoder = encoder
        self._database = database
        self.source = _seed_source(database, encoder.tag)

    def analyse(self, text: str, encoding: Encoding | None = None) -> Query:
        """Call this before opening a transaction: it may wait for the encoder."""
        query = parse(text)
        query.encoding = encoding
        self._encode(query)
        return query

    def reading(
        self, query: Query, guess: Guess | None, narrow: Callable[[View], Selection], limit: int
    ) -> AbstractContextManager[Connection]:
        """Encodes a parsed query, and then opens a read to search in."""
        encode, count = partial(self._encode, query), _seed_count(limit)
        # A head start holds a connection meanwhile, which a model that is remote or still loading must not do.
        if guess and self.encoder.at_hand and (begun := self.source.head_start(guess, narrow, query, count, encode)):
            return begun
        encode()
        return self._database.read()

    def search(
        self, conn: Connection, view: View, query: Query, selection: Selection, limit: int, *, explain: bool = False
    ) -> Results[Hit]:
        return self._find(conn, view, query, selection, limit, for_prompt=False, explain=explain)

    def relevant(self, conn: Connection, view: View, query: Query, selection: Selection, limit: int) -> Results[Hit]:
        """Only what is worth a place in a prompt, which for an unrelated task is nothing."""
        return self._find(conn, view, query, selection, limit, for_prompt=True, explain=True)

    def similar(
        self, conn: Connection, view: View, query: Query, limit: int, kinds: frozenset[Kind] = _STATEMENTS
    ) -> Results[Hit]:
        """Entries that may say the same thing as this statement, or contradict it."""
        selection = Selection(kinds)
        seeds = self.source.seeds(conn, view, selection, query, max(_SIMILAR_SEEDS, 2 * limit))
        if not (rows := read_candidates(conn, view, selection, seeds.places)):
            return Results([], query.degraded)
        found = Candidates(rows, query, self.encoder.tag)
        chosen = [Winner(*each) for each in resembling(query, found, self.encoder.baseline, limit).items()]
        return Results(build_hits(conn, view, selection, found, chosen), query.degraded)

    def gather(
        self, conn: Connection, view: View, query: Query, selection: Selection, count: int = _SEEDS
    ) -> tuple[Seeds, Candidates | None]:
        """The first stage."""
        seeds = self.source.seeds(conn, view, selection, query, count)
        rows = read_candidates(conn, view, selection, with_neighbours(seeds.places))
        return seeds, Candidates(rows, query, self.encoder.tag) if rows else None

    def _encode(self, query: Query) -> None:
        if query.encoding or query.degraded:
            return
        if encodings := self.encoder.encode([query.text], query=True):
            query.encoding = encodings[0]
        else:
            query.degraded = f"Searched by keywords only, because {self.encoder.problem}."

    def _find(
        self,
        conn: Connection,
        view: View,
        query: Query,
        selection: Selection,
        limit: int,
        *,
        for_prompt: bool,
        explain: bool,
    ) -> Results[Hit]:
        if selection.as_of is not None:
            query = replace(query, today=selection.as_of.date())
        count = _seed_count(limit)
        while True:
            seeds, found = self.gather(conn, view, query, selection, count)
            if found is None:
                return Results([], _degraded(query, seeds))
            signals = measure(query, seeds, found, self.encoder.baseline)
            ranking = rank(query, found, signals)
            passing = floors.relevant(query, seeds, signals) if for_prompt else floors.connected(query, signals)
            chosen, distinct = choose(found, signals, ranking.scores, passing, limit, keep_repeats=not for_prompt)
            # Many passages of a few long texts, or many copies of one, can use up the seeds.
            crowded = distinct < limit and len(seeds.places) >= count and passing.sum() >= count / 2
            if not crowded or count >= _MOST_SEEDS:
                break
            count *= 4
        shown = _passages_to_show(found, signals)
        winners = [
            Winner(shown.get(found.entry_ids[index], index), score, ranking.explain(index, score) if explain else None)
            for index, score in chosen.items()
        ]
        return Results(build_hits(conn, view, selection, found, winners), _degraded(query, seeds))


def parse(text: str) -> Query:
    if not text.strip():
        raise Invalid("The query is empty. Say what to look for, or list entries instead.")
    return Query(text[:_QUERY_CHARACTERS], now().date())


def _seed_count(limit: int) -> int:
    return max(_SEEDS, 2 * limit)


def _passages_to_show(found: Candidates, signals: Signals) -> dict[str, int]:
    """An entry ranks by a passage and its surroundings, but is cited by the passage that matches best by itself."""
    if len(set(found.entry_ids)) == found.count:
        return {}
    return {found.entry_ids[index]: index for index in signals.alone.argsort(kind="stable").tolist()}


def _degraded(query: Query, seeds: Seeds) -> str | None:
    if query.degraded is None and seeds.unencoded:
        return f"{seeds.unencoded:,} passages are not encoded yet, and were searched by keywords only."
    return query.degraded


def _seed_source(database: Database, encoder_tag: int) -> SeedSource:
    if database.engine.dialect.name == "postgresql":
        from wellkept.search.postgres.seeds import PostgresSeeds

        return PostgresSeeds(cast("PostgresDatabase", database), encoder_tag)
    return LocalSeeds(encoder_tag)
