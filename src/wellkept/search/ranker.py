"""The second stage. It looks only at the candidates, so it is the same on every database."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from wellkept.search.encoder import TOKEN_BYTES
from wellkept.search.query import Query
from wellkept.search.terms import text_terms

Floats = NDArray[Any]

WEIGHTS = {
    "meaning": 3.0,
    "tokens": 2.0,
    "tokens_nearby": 10.0,
    "keywords": 1.0,
    "keywords_nearby": 2.0,
    "speaker": 1.6,
    "reviewed": 1.0,
}
AFTER_QUESTION = 0.15
NEIGHBOURS = {-2: 0.8, -1: 0.9, 1: 0.8}
_UNRELATED_COSINE = 0.15
_FIRST_PERSON = re.compile(r"\b(i|my|me|mine)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Ranking:
    scores: Floats
    parts: dict[str, Floats]
    """What each signal added to each score."""
    cosines: Floats
    keyword_share: Floats
    """The share of the query's keywords, by rarity, that each candidate has."""
    related: NDArray[np.bool_]
    """False where nothing connects the candidate to the query."""


def rank(query: Query, rows: Sequence[Any], encoder_tag: int) -> Ranking:
    encoded = [row.encoder == encoder_tag for row in rows]
    at = {row.place: index for index, row in enumerate(rows)}
    # A missing neighbour points at an extra column of zeros.
    nearby = {step: np.array([at.get(row.place + step, len(rows)) for row in rows]) for step in NEIGHBOURS}
    cosines = _cosines(query, rows, encoded)
    signals = {"meaning": cosines, "speaker": _speaker(query, rows)}
    signals["reviewed"] = np.array([row.kind == "claim" for row in rows], np.float32)
    for name, matches in (("tokens", _token_matches(query, rows, encoded)), ("keywords", _term_matches(query, rows))):
        signals[name], signals[f"{name}_nearby"] = _coverage(matches, nearby)
    parts = {name: WEIGHTS[name] * signal for name, signal in signals.items()}
    scores = np.sum(list(parts.values()), axis=0)
    asked = np.append(scores * [row.text.rstrip().endswith("?") for row in rows], 0)
    parts["after_question"] = AFTER_QUESTION * asked[nearby[-1]]
    close = np.append(cosines > _UNRELATED_COSINE, False)
    related = (signals["keywords_nearby"] > 0) | close[:-1] | close[nearby[-1]]
    return Ranking(scores + parts["after_question"], parts, cosines, signals["keywords"], related)


def _coverage(matches: Floats, nearby: dict[int, NDArray[np.intp]]) -> tuple[Floats, Floats]:
    """How much of the query each candidate covers, alone and with its neighbours."""
    count = matches.shape[1]
    frequency = (matches > 0.6).sum(axis=1)
    rarity = np.log1p((count - frequency + 0.5) / (frequency + 0.5))
    rarity /= rarity.sum() or 1
    padded = np.pad(matches, ((0, 0), (0, 1)))
    helped = np.maximum.reduce([matches, *(padded[:, nearby[step]] * worth for step, worth in NEIGHBOURS.items())])
    return rarity @ matches, rarity @ helped


def _cosines(query: Query, rows: Sequence[Any], encoded: list[bool]) -> Floats:
    cosines = np.zeros(len(rows), np.float32)
    if query.encoding is not None and any(encoded):
        vector = np.frombuffer(query.encoding.vector, np.int8)[None]
        matrix = np.frombuffer(b"".join(row.vector for row, has in zip(rows, encoded, strict=True) if has), np.int8)
        distances = numkong.cdist(vector, matrix.reshape(-1, vector.shape[1]), metric="angular", out_dtype="float32")
        cosines[encoded] = 1 - np.asarray(distances)[0]
    return cosines


def _token_matches(query: Query, rows: Sequence[Any], encoded: list[bool]) -> Floats:
    wanted = np.frombuffer(query.encoding.tokens if query.encoding else b"", np.uint8).reshape(-1, TOKEN_BYTES)
    blobs = [row.tokens if has else b"" for row, has in zip(rows, encoded, strict=True)]
    sizes = np.array([len(blob) // TOKEN_BYTES for blob in blobs])
    matches = np.zeros((len(wanted), len(rows)), np.float32)
    if len(wanted) and sizes.any():
        held = np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, TOKEN_BYTES)
        distances = np.asarray(numkong.cdist(wanted, held, metric="hamming", dtype="uint1", out_dtype="float32"))
        nearest = np.minimum.reduceat(distances, (sizes.cumsum() - sizes)[sizes > 0], axis=1)
        # The angle between two vectors is in proportion to the share of their sign bits that differ.
        matches[:, sizes > 0] = np.cos(nearest * (np.pi / (8 * TOKEN_BYTES))).clip(0)
    return matches


def _term_matches(query: Query, rows: Sequence[Any]) -> Floats:
    wanted = np.array(query.terms, np.uint32)
    matches = np.zeros((len(wanted), len(rows)), np.float32)
    if len(wanted):
        held = np.frombuffer(b"".join(row.terms for row in rows), "<u4")
        owners = np.arange(len(rows)).repeat([len(row.terms) // 4 for row in rows])
        at = wanted.searchsorted(held).clip(max=len(wanted) - 1)
        found = wanted[at] == held
        matches[at[found], owners[found]] = 1
    return matches


def _speaker(query: Query, rows: Sequence[Any]) -> Floats:
    speakers = {row.lead for row in rows if row.kind == "message"}
    named = {speaker for speaker in speakers if not set(text_terms(speaker)).isdisjoint(query.terms)}
    if not named and _FIRST_PERSON.search(query.text):
        named = {"user"}
    return np.array([row.kind == "message" and row.lead in named for row in rows], np.float32)
