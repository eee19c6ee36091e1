"""What the ranker knows about each candidate. It needs only the candidates and the rarity of the query's words."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from wellkept.search import dates
from wellkept.search.candidates import DAY, Candidates
from wellkept.search.encoder import TOKEN_BYTES, Encoding
from wellkept.search.query import K1, B, Query, Seeds, rarity

Floats = NDArray[Any]

_STEPS = np.array([[-2], [-1], [1]])
_STEP_WORTH = np.array([[0.8], [0.9], [0.8]], np.float32)
_BITS = 8 * TOKEN_BYTES
# The angle between two vectors is in proportion to the share of their sign bits that differ.
_COSINE_BY_DISTANCE = np.cos(np.arange(_BITS + 1, dtype=np.float32) * (np.pi / _BITS))
# Tokens that are this alike are the same word in the same sense. The same spelling is never worth less than the next.
_FULL_MATCH, _SAME_SPELLING = np.float32(0.8), np.float32(0.4)
# A word that no passage has is the rarest of all, but is often just the asker's own way to put it.
_UNKNOWN_WORTH = 0.6
# Dates have signals of their own, and as words, any month is much like any other.
_DATE_WORD_WORTH = 0.25
# How sharply a word tells its best matches from the rest.
_CONTRAST = 8
_TOKENS_AT_ONCE = 16
_FADE_DAYS = 7
_MANY = 32
_EPOCH_DAY = date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class Signals:
    values: dict[str, Floats]
    cosines: Floats
    """With the query. Unrelated texts are near zero, whatever the model."""
    has: NDArray[np.bool_]
    """Whether each of the query's keywords (rows) is in each candidate (columns)."""
    keyword_share: Floats
    """The share of the query's keywords, by rarity, that each candidate has."""
    timely: NDArray[np.bool_]
    """Dated in, or about, a period that the query names."""
    nearby: NDArray[np.intp]
    """The candidates two before, one before and one after each. Where there is none, it is the candidate itself."""
    baseline: float
    """The model's cosine for unrelated texts."""

    @property
    def alone(self) -> Floats:
        """How well each passage matches with no help from those around it."""
        own: Floats = 2 * self.values["words"] + self.values["focus"] + self.values["keywords"] / 2
        return own


def measure(query: Query, seeds: Seeds, found: Candidates, baseline: float) -> Signals:
    frequencies = np.array(seeds.frequencies, np.float32)
    rarities = rarity(frequencies, seeds.total)
    frequencies, rare = frequencies[query.keyword_positions], rarities[query.keyword_positions]
    weights = np.sqrt(rare) * np.where(frequencies, 1, _UNKNOWN_WORTH).astype(np.float32)
    weights /= weights.sum() or 1
    if query.periods:
        weights[query.names_period] *= _DATE_WORD_WORTH
        weights /= max(weights.sum(), 0.5)
    counts = found.counts(query.keywords)
    has = counts > 0
    wanted = found.places + _STEPS
    at = np.minimum(found.places.searchsorted(wanted), found.count - 1)
    exists = found.places[at] == wanted
    nearby = np.where(exists, at, np.arange(found.count))
    before, follows = nearby[1], exists[1] & found.messages
    threads = _Threads(found)

    cosines, focus, matches = _meaning(query, found, has, rarities, baseline)
    helped = weights @ np.maximum(matches, (matches.take(nearby, axis=1) * _STEP_WORTH).max(axis=1))
    best = threads.reduce(np.maximum, np.array([helped, focus]))
    traits, messages, share = found.traits, found.messages, rare / (rare.sum() or 1)
    lengths = traits["words"].astype(np.float32)
    sums = threads.reduce(np.add, np.concatenate([counts, lengths[None]]))
    odds, phrases = np.exp(_CONTRAST * matches), found.pair_counts(query.wording) > 0
    subject, main_subject = _subjects(query, found)
    period, mention = _time(query, found)
    values = {
        "words": weights @ matches,
        "words_nearby": helped,
        "words_in_thread": best[0],
        "standout": weights @ np.log1p(odds * (found.count / odds.sum(axis=1, keepdims=True))),
        "phrases": phrases.sum(axis=0) / (len(phrases) + 1),
        "keywords": _bm25(counts, lengths, share),
        "keywords_nearby": share @ (has | has.take(nearby, axis=1).any(axis=1)),
        "keywords_in_thread": _bm25(sums[:-1], sums[-1], share),
        "meaning": cosines,
        "focus": focus,
        "focus_before": focus[before],
        "focus_in_thread": best[1],
        "answers": (focus * traits["has_question"])[before] * follows,
        "echoes": np.vecdot(found.vectors, found.vectors[before]) * follows if follows.any() else follows,
        "subject": subject,
        "main_subject": main_subject,
        "period": period,
        "mentions_period": mention,
        "says_when": traits["dated"] & query.asks_when,
        "asks": traits["asks"] & messages,
        "names": np.log1p(traits["names"] * messages, dtype=np.float32),
        "first_person": np.log1p(traits["first_person"] * messages, dtype=np.float32),
        # A few candidates have no typical member, so they count as fewer of many.
        "generic": np.vecdot(found.vectors, found.vectors.sum(axis=0)) / max(found.count, _MANY),
    }
    return Signals(values, cosines, has, _known_share(rare, frequencies) @ has, mention > 0, nearby, baseline)


class _Threads:
    """Groups candidates by document, by one day of one conversation, or for facts, by event time."""

    def __init__(self, found: Candidates) -> None:
        keys = found.threads + found.moments // DAY
        self._order = keys.argsort()
        ordered = keys[self._order]
        self._starts = np.concatenate([[True], ordered[1:] != ordered[:-1]]).nonzero()[0]
        self._group = ordered[self._starts].searchsorted(keys)

    def reduce(self, how: np.ufunc, rows: Floats) -> Floats:
        """Each candidate gets its group's value."""
        if len(self._starts) == len(self._order):
            return rows
        reduced = how.reduceat(rows.take(self._order, axis=1), self._starts, axis=1)
        spread: Floats = reduced.take(self._group, axis=1)
        return spread


def _meaning(
    query: Query, found: Candidates, has: NDArray[np.bool_], rarities: Floats, baseline: float
) -> tuple[Floats, Floats, Floats]:
    """Cosines with the query and with its rarer words, and how well each keyword is matched, in sense or spelling."""
    encoding, exact = query.encoding, has * _FULL_MATCH
    if encoding is None or not query.trust or not found.any_encoded:
        return np.zeros(found.count, np.float32), np.zeros(found.count, np.float32), exact
    aims = np.array([np.frombuffer(encoding.vector, np.int8), query.focus(rarities)], np.float32)
    matches = exact
    if encoding.tokens:
        similar = above(baseline, query.pieces @ _token_matches(encoding, found))
        soft = np.maximum(np.minimum(similar, _FULL_MATCH), has * _SAME_SPELLING)
        judged = query.pieces.any(axis=1, keepdims=True) & found.encoded
        matches = exact + np.float32(query.trust) * (soft - exact) * judged
    aims /= np.sqrt(np.vecdot(aims, aims))[:, None] + 1e-9
    cosines = above(baseline, np.vecdot(aims[:, None], found.vectors))
    if not found.all_encoded:  # What awaits its vectors is judged by its words, and is taken to mean what they say.
        rare = rarities[query.keyword_positions]
        guess = cosines[:, found.encoded].max(axis=1)[:, None] * (rare @ has) / (rare.sum() or 1)
        cosines = np.where(found.encoded, cosines, guess)
    return cosines[0], cosines[1], matches


def above(baseline: float, cosines: Floats) -> Floats:
    return (cosines - baseline) * (1 / (1 - baseline))


def _token_matches(encoding: Encoding, found: Candidates) -> Floats:
    """The cosine of each query token (rows) with its nearest token in each candidate (columns)."""
    wanted = np.frombuffer(encoding.tokens, np.uint8).reshape(-1, TOKEN_BYTES)
    blobs = [blob or bytes(TOKEN_BYTES) for blob in found.tokens]
    starts = np.array([0, *map(len, blobs[:-1])]).cumsum() // TOKEN_BYTES
    held = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, TOKEN_BYTES)
    packed = numkong.dots_pack(held, dtype="uint1")
    nearest = [
        np.minimum.reduceat(np.asarray(numkong.hammings_packed(some, packed)), starts, axis=1)
        for some in (wanted[start : start + _TOKENS_AT_ONCE] for start in range(0, len(wanted), _TOKENS_AT_ONCE))
    ]
    matches: Floats = _COSINE_BY_DISTANCE.take(np.concatenate(nearest))
    return matches


def _known_share(rare: Floats, frequencies: Floats) -> Floats:
    """A word that no passage has counts for no more than the rarest that some passage has."""
    worth = np.where(frequencies, rare, _UNKNOWN_WORTH * rare[frequencies > 0].max(initial=0))
    share: Floats = worth / (worth.sum() or 1)
    return share


def _bm25(counts: Floats, lengths: Floats, share: Floats) -> Floats:
    """As a share of the best candidate's."""
    scores: Floats = share @ (
        counts / (counts + (K1 * (1 - B) + K1 * B * len(lengths) / (lengths.sum() or 1) * lengths))
    )
    return scores / (scores.max() or 1)


def _subjects(query: Query, found: Candidates) -> tuple[Floats, Floats]:
    """Whether a candidate is by or about someone whom the query names, and whether that is the first one named."""
    named = np.array(query.subjects, np.uint32)[:, None] == found.first_words
    anyone = named.any(axis=0)
    return anyone, named[named.any(axis=1).argmax()] if len(named) else anyone


def _time(query: Query, found: Candidates) -> tuple[Floats, Floats]:
    """How near each candidate's date is to a period that the query names, and whether it is in or mentions one."""
    if not query.periods:
        return np.zeros(found.count, np.float32), np.zeros(found.count, np.float32)
    first, last = np.array([[day.toordinal() - _EPOCH_DAY for day in period] for period in query.periods]).T[..., None]
    days = found.moments // DAY
    # Things are told after they happen more often than before.
    distance = np.maximum(np.maximum(2 * (first - days), days - last), 0)
    worth = np.where(last - first < 40, 1, 0.3)
    exact = set().union(*map(dates.exact_terms, query.periods))
    mention = found.counts(list(exact)).any(axis=0) * worth.max()
    return (worth * np.exp(distance / -_FADE_DAYS)).max(axis=0), mention
