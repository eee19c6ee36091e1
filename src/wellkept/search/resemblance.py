"""Which stored statements may say the same as a new one, or contradict it."""

import numpy as np

from wellkept.search.candidates import Candidates
from wellkept.search.encoder import directions
from wellkept.search.query import Query
from wellkept.search.signals import above
from wellkept.search.terms import STOP_TERMS

_ALIKE_COSINE = 0.6
_ALIKE_SHARE = 0.5
_UNRELATED_COSINE = 0.25


def resembling(query: Query, found: Candidates, baseline: float, limit: int) -> dict[int, float]:
    """Candidates with their likeness from 0 to 1, the likest first."""
    own = set(query.keywords)
    theirs = [set(found.words(index)) for index in range(found.count)]
    shared = np.array([len(own & words) for words in theirs])
    # Of the shorter statement, since a correction is often longer than what it corrects.
    shorter = np.array([min(len(own), len(words - STOP_TERMS or words)) for words in theirs])
    likeness = shared / np.maximum(shorter, 1)
    passing = (likeness >= _ALIKE_SHARE) & (shared >= min(2, len(own)))
    if query.encoding is not None and query.trust:
        cosines = above(baseline, np.vecdot(found.vectors, directions(query.encoding.vector, 1)))
        passing &= (cosines >= _UNRELATED_COSINE) | ~found.encoded
        passing |= cosines * query.trust >= _ALIKE_COSINE
        likeness = np.where(found.encoded, (likeness + 2 * query.trust * cosines) / (1 + 2 * query.trust), likeness)
    order = np.lexsort((-found.moments, -likeness))
    bests: dict[str, int] = {}
    for index in order[passing[order]].tolist():
        bests.setdefault(found.entry_ids[index], index)
    return {index: float(likeness[index]) for index in list(bests.values())[:limit]}
