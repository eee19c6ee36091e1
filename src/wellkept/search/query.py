"""A query, analysed once for both stages, and the seam between those stages."""

import bisect
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.access.views import Guess
from wellkept.search import dates
from wellkept.search.encoder import Encoding
from wellkept.search.selection import Selection
from wellkept.search.terms import keywords, term, text_terms, words

_MOST_KEYWORDS, _MOST_PERIODS = 256, 24
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|mine)\b", re.IGNORECASE)
_ASKS_WHEN = re.compile(r"\b(?:when|how long|wh(?:at|ich) (?:year|month|date|day))\b", re.IGNORECASE)
_WHAT_YOU_SAID = re.compile(
    r"\byou(?:'ve| have| had)? (?:said|told|gave|wrote|made|[a-z]+[a-df-z]ed)\b|\bdid you\b", re.IGNORECASE
)
_USER, _ASSISTANT, _I, _MY = term("user"), term("assistant"), term("i"), term("my")
K1, B = 1.2, 0.75
"""BM25's usual constants."""
VECTOR_WORTH, SUBJECT_WORTH = 1.5, 1.5
"""In the first stage, beside a standard deviation of BM25: one of cosine, and starting with one of `Query.subjects`."""


@dataclass
class Query:
    text: str
    today: date
    encoding: Encoding | None = None
    degraded: str | None = None
    """Why there is no encoding. Until the encoder has been asked, both are None."""

    @cached_property
    def _words(self) -> list[str]:
        return words(self.text)

    @cached_property
    def keywords(self) -> list[int]:
        return _ends(keywords(self._words))

    @property
    def wording(self) -> list[int]:
        """Every word, in order."""
        return _ends([term(word) for word in self._words])

    @cached_property
    def periods(self) -> list[dates.Period]:
        return dates.periods(self.text, self.today, every_year=True)[:_MOST_PERIODS]

    @property
    def names_period(self) -> list[bool]:
        """Which keywords are there only to name a period."""
        dating = set(text_terms(dates.wording(self.text))) if self.periods else set()
        return [word in dating for word in self.keywords]

    @cached_property
    def first_person(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text))

    @cached_property
    def roles(self) -> list[int]:
        """The side of a chat that a pronoun names: "you suggested" is the assistant, and otherwise "I" is the user."""
        return [_ASSISTANT] if _WHAT_YOU_SAID.search(self.text) else [_USER] if self.first_person else []

    @cached_property
    def terms(self) -> list[int]:
        """What the first stage matches against `passages.terms`: sorted, distinct, unsigned 32-bit hashes."""
        return sorted(set(self.keywords).union(self.roles, *map(dates.wanted_terms, self.periods)))

    @cached_property
    def subjects(self) -> list[int]:
        """The words that may name whom the query is about, in order."""
        return [*self.keywords, *self.roles, *([_I, _MY] if self.first_person else [])]

    @property
    def asks_when(self) -> bool:
        return bool(_ASKS_WHEN.search(self.text))

    @property
    def trust(self) -> float:
        """The weight of vectors beside keywords, from 0 to 1. An encoder misleads in a language that it lacks."""
        return 0.0 if self.encoding is None else self.encoding.coverage

    @cached_property
    def pieces(self) -> NDArray[np.float32]:
        """Which of the encoder's tokens (columns) make up each keyword (rows). A row adds up to one, or is empty."""
        tokens = np.array(self.encoding.terms if self.encoding else (), np.uint32)
        parts = (np.array(self.keywords, np.uint32)[:, None] == tokens).astype(np.float32)
        shares: NDArray[np.float32] = parts / np.maximum(parts.sum(axis=1, keepdims=True), 1)
        return shares

    @cached_property
    def keyword_positions(self) -> list[int]:
        """Where each keyword is in `terms`."""
        return [bisect.bisect_left(self.terms, word) for word in self.keywords]

    def focus(self, rare: NDArray[np.float32]) -> NDArray[np.float32]:
        """A vector that leans towards the rarer keywords, given the rarity of each of `terms`. Its length is arbitrary.

        The plain vector leans towards names, which most of one person's memories share.
        """
        assert self.encoding is not None
        if self.encoding.states is None or not self.pieces.any():
            return np.frombuffer(self.encoding.vector, np.int8).astype(np.float32)
        vector: NDArray[np.float32] = rare[self.keyword_positions] @ np.sqrt(self.pieces) @ self.encoding.states
        return vector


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

    def head_start(
        self, guess: Guess, narrow: Callable[[View], Selection], query: Query, count: int, encode: Callable[[], None]
    ) -> AbstractContextManager[Connection] | None:
        """A read in which `seeds` has less left to do, as some was done during `encode`. None if it can't help."""

    def clear(self) -> None:
        """Drop whatever is held in memory."""


def _ends(terms: list[int]) -> list[int]:
    """Of a very long query, the start and the end, where people put what they want."""
    half = _MOST_KEYWORDS // 2
    return terms if len(terms) <= _MOST_KEYWORDS else terms[:half] + terms[-half:]


def rarity(frequencies: NDArray[Any], total: int) -> NDArray[np.float32]:
    """BM25's inverse document frequency."""
    found: NDArray[np.float32] = np.log((total + 1) / (np.minimum(frequencies, total) + 0.5), dtype=np.float32)
    return found
