"""Scores every visible passage by BM25 and by vector, each standardized, and keeps the best."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.search.encoder import cosines_by_signs
from wellkept.search.local.masks import Visible
from wellkept.search.local.shard import Shard, sign_words
from wellkept.search.query import K1, SUBJECT_WORTH, VECTOR_WORTH, B, Query, Seeds, rarity

Floats = NDArray[np.float32]

_BLOCK = 16_384
# This many times the seeds get a second, closer look.
_SHORTLIST = 4


@dataclass(frozen=True)
class Part:
    """What one shard holds for a query. It is taken under the shard's lock, and scored without it."""

    visible: Visible
    places: NDArray[np.int64]
    lengths: Floats
    first_words: NDArray[np.uint32]
    encoded: NDArray[np.bool_]
    signs: NDArray[np.uint64]
    frequencies: NDArray[np.intp]
    rows: NDArray[np.intp]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, shard: Shard, visible: Visible, terms: NDArray[np.uint32]) -> "Part":
        size = len(visible.rows)
        frequencies, rows, counts = shard.postings.find(terms)
        if visible.count < size and not (kept := visible.rows.take(rows)).all():
            lost = frequencies.cumsum().searchsorted((~kept).nonzero()[0], "right")
            frequencies, rows, counts = frequencies - np.bincount(lost, minlength=len(terms)), rows[kept], counts[kept]
        columns = (
            shard.places[:size],
            shard.lengths[:size],
            shard.first_words,
            shard.encoded[:size],
            shard.signs[:, :size],
        )
        return cls(visible, *columns, frequencies, rows, counts)


def best(parts: list[Part], query: Query, count: int) -> Seeds:
    total, frequencies = sum(part.visible.count for part in parts), sum(part.frequencies for part in parts)
    assert isinstance(frequencies, np.ndarray)
    rare, usual_length = rarity(frequencies, total), sum(part.visible.words for part in parts) / total
    keywords, sums, squares = zip(*(_bm25(part, rare, usual_length) for part in parts), strict=True)
    keyword_spread = _spread(sum(sums), sum(squares), total)
    vector = query.focus(rare) if query.trust else np.empty(0, np.float32)
    subjects = np.array(query.subjects, np.uint32)[:, None]
    signs = sign_words(vector[None]).T
    distances = [_distances(part.signs, signs) if len(signs) == len(part.signs) > 0 else None for part in parts]
    # In units of the keyword score, what one more matching sign bit is worth.
    worth = VECTOR_WORTH * query.trust * keyword_spread / _distance_spread(parts, distances)
    places, scores = [], []
    for part, by_keyword, distance in zip(parts, keywords, distances, strict=True):
        if distance is None:
            rows = _top(by_keyword, by_keyword > 0, _SHORTLIST * count)
            found = by_keyword[rows]
        else:
            rough = (len(vector) / 2 - distance.astype(np.float32)) * np.float32(worth)
            if part.visible.unencoded:
                rough *= part.encoded
            rough += by_keyword
            usable = (
                part.visible.rows & (part.encoded | (by_keyword > 0)) if part.visible.unencoded else part.visible.rows
            )
            rows = _top(rough, usable, _SHORTLIST * count)
            found = by_keyword[rows] + worth * _agreement(part.signs, rows, vector) * part.encoded[rows]
        places.append(part.places[rows])
        scores.append(found + SUBJECT_WORTH * keyword_spread * (part.first_words.take(rows) == subjects).any(axis=0))
    # Of equals, the later passage wins.
    order = np.concatenate(scores).argsort(kind="stable")[: -count - 1 : -1]
    unencoded = sum(part.visible.unencoded for part in parts)
    return Seeds(np.concatenate(places)[order].tolist(), unencoded, total, frequencies.tolist())


def _bm25(part: Part, rare: Floats, usual_length: float) -> tuple[Floats, float, float]:
    """Each row's score, and the sum of the scores and of their squares."""
    counts = part.counts.astype(np.float32)
    gains = part.lengths.take(part.rows) * np.float32(K1 * B / usual_length)
    gains += counts + np.float32(K1 * (1 - B))
    gains = counts / gains * rare.repeat(part.frequencies)
    scores = np.zeros(len(part.places), np.float32)
    np.add.at(scores, part.rows, gains)
    return scores, float(gains.sum()), float((gains * scores.take(part.rows)).sum())


def _distances(signs: NDArray[np.uint64], wanted: NDArray[np.uint64]) -> NDArray[np.uint16]:
    """Hamming distances, in blocks that fit the processor's cache."""
    distances = np.empty(signs.shape[1], np.uint16)
    for start in range(0, len(distances), _BLOCK):
        differing = np.bitwise_count(signs[:, start : start + _BLOCK] ^ wanted)
        np.add.reduce(differing, axis=0, dtype=np.uint16, out=distances[start : start + _BLOCK])
    return distances


def _distance_spread(parts: list[Part], distances: list[Any]) -> float:
    sums = squares = total = 0.0
    for part, distance in zip(parts, distances, strict=True):
        if distance is not None and len(part.visible.sample):
            sample, count = (
                distance.take(part.visible.sample).astype(float),
                part.visible.count - part.visible.unencoded,
            )
            sums += sample.sum() * count / len(sample)
            squares += sample @ sample * count / len(sample)
            total += count
    return _spread(sums, squares, total or 1)


def _spread(sums: float, squares: float, total: float) -> float:
    variance = squares / total - (sums / total) ** 2
    return float(variance**0.5) if variance > 1e-9 else 1.0


def _agreement(signs: NDArray[np.uint64], rows: NDArray[np.intp], vector: Floats) -> Floats:
    """A closer estimate of the matching bits beyond chance."""
    return cosines_by_signs(np.ascontiguousarray(signs[:, rows].T).view(np.uint8), vector) * (len(vector) / np.pi)


def _top(scores: Floats, usable: NDArray[np.bool_], count: int) -> NDArray[np.intp]:
    """The usable rows with the highest scores, in row order. Which they are never depends on the other rows."""
    stride = len(scores) // (16 * count)
    if stride > 1 and len(sample := scores[::stride][usable[::stride]]) > count:
        # Sorting a sample gives a bar that few rows clear. If too few do, every row is considered after all.
        rank = min(len(sample), 2 * count // stride + 8)
        if len(rows := ((scores >= np.partition(sample, -rank)[-rank]) & usable).nonzero()[0]) < count:
            rows = usable.nonzero()[0]
    else:
        rows = usable.nonzero()[0]
    if len(rows) <= count:
        return np.asarray(rows, np.intp)
    held = scores.take(rows)
    bar = np.partition(held, -count)[-count]
    taken = held > bar
    taken[(held == bar).nonzero()[0][np.count_nonzero(taken) - count :]] = True
    kept: NDArray[np.intp] = rows[taken]
    return kept
