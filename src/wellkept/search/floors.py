"""Which candidates are connected to the query at all, and which are worth a place in a prompt."""

import re

import numpy as np
from numpy.typing import NDArray

from wellkept.search.query import Query, Seeds
from wellkept.search.signals import Signals
from wellkept.search.terms import STOP_WORDS, text_terms

Flags = NDArray[np.bool_]

_CONNECTED_COSINE = 0.1
_RELEVANT_COSINE, _RELEVANT_SHARE = 0.22, 0.25
_STRANGER_COSINE, _STRANGER_SHARE = 0.6, 0.6
_QUESTION = re.compile(
    r"\s*(?:wh(?:at|en|ere|ich|o|om|ose|y)|how|is|are|was|were|do|does|did|has|have|had)\b|[^.!]*\?\s*$", re.IGNORECASE
)
# After these, a name is a place or a thing that comes into the question, not whom the question is about.
_OBLIQUE = frozenset({"a", "an", "the", "to", "in", "at", "on", "from", "with", "near", "into", "via", "using"})
_ANY_EVENT = frozenset(text_terms("happen go went say said tell told talk discuss learn save plan new recap summarize"))
_NAME = re.compile(r"(?<![\w'])([\w']+)((?: [A-Z][^\W\d_]+)+)")


def connected(query: Query, signals: Signals) -> Flags:
    """By a word, a date or its meaning, or through the passages beside it."""
    direct: Flags = signals.has.any(axis=0) | signals.timely | (signals.cosines * query.trust > _CONNECTED_COSINE)
    flags: Flags = direct | direct[signals.nearby].any(axis=0)
    return flags


def relevant(query: Query, seeds: Seeds, signals: Signals) -> Flags:
    cosines, share = signals.cosines * query.trust, signals.keyword_share
    flags: Flags
    if _is_about_a_stranger(query, seeds):
        flags = (cosines >= _STRANGER_COSINE) | (share >= _STRANGER_SHARE)
        return flags
    # A shared word counts unless the encoder says that it is used in quite another sense.
    by_word = (share >= _RELEVANT_SHARE) & (signals.cosines >= _CONNECTED_COSINE * query.trust)
    flags = (cosines >= _RELEVANT_COSINE) | by_word | signals.has[_named(query)].any(axis=0)
    return flags | signals.timely if _asks_only_about_a_period(query) else flags


def _asks_only_about_a_period(query: Query) -> bool:
    """What happened today is all of today's memories. What the weather is today is none of them."""
    pairs = zip(query.keywords, query.names_period, strict=True)
    return bool(query.periods) and all(dating or word in _ANY_EVENT for word, dating in pairs)


def _named(query: Query) -> list[bool]:
    """Which keywords are names."""
    names = {term for _, name in _NAME.findall(query.text) for term in text_terms(name)}
    return [word in names for word in query.keywords]


def _is_about_a_stranger(query: Query, seeds: Seeds) -> bool:
    """Whether this asks only about names that nothing searched mentions. What is known of others won't answer it."""
    if query.first_person or not _QUESTION.match(query.text):
        return False
    frequency = dict(zip(query.terms, seeds.frequencies, strict=True))
    names = [name for before, name in _NAME.findall(query.text) if before.lower() not in _OBLIQUE]
    known = [
        frequency.get(term, 0) for name in names if name.strip().lower() not in STOP_WORDS for term in text_terms(name)
    ]
    return bool(known) and not any(known)
