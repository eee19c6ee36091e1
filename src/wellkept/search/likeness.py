"""Chooses among candidates that say nearly the same: which one leads, and which only repeat it."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from wellkept.search.candidates import DAY, Candidates
from wellkept.search.signals import Floats, Signals, above
from wellkept.search.terms import STOP_TERMS, content_words, literals

STATEMENTS = frozenset({"fact", "claim"})
# A later statement may replace an earlier one if it is this close and has this share of its words.
_RELATED_COSINE, _SHARED_WORDS = 0.5, 0.66
_RIVAL_COSINE = 0.7
_PARAPHRASE_COSINE, _PARAPHRASE_COST = 0.88, 1.5
_MOST_SUCCESSORS = 2
_NUDGE = 0.001
_MOST_PARAPHRASES = 4
# Comparing pairs is quadratic, and matters most at the top.
_LOOKED_AT = 50
_STANDING = {"fact": 0, "claim": 2**60}
_NO_STANDING = -(2**60)


def choose(
    found: Candidates, signals: Signals, scores: Floats, passing: NDArray[np.bool_], limit: int, *, keep_repeats: bool
) -> tuple[dict[int, float], int]:
    """The best passage of each entry with its final score, best first, and how many of them are not repeats.

    Repeats go last, or are left out.
    """
    order = np.lexsort((-found.moments, -scores))  # Of equals, the newer comes first.
    bests: dict[str, int] = {}
    for index in order[passing[order]].tolist():
        bests.setdefault(found.entry_ids[index], index)
    ranked, top = list(bests.values()), min(limit, _LOOKED_AT)
    choice = _Choice(found, signals, dict(zip(ranked, scores[ranked].tolist(), strict=True)))
    choice.lift_successors(ranked[:top], bests)
    repeats = choice.set_aside_repeats(top)
    chosen = {index: choice.scores[index] for index in choice.ranked()[:limit]}
    lowest = min(chosen.values(), default=0)
    for index in islice(repeats, limit - len(chosen) if keep_repeats else 0):
        chosen[index] = lowest = min(lowest - _NUDGE, repeats[index])
    return chosen, len(choice.scores)


class _Choice:
    def __init__(self, found: Candidates, signals: Signals, scores: dict[int, float]) -> None:
        self.scores = scores
        self._found, self._signals = found, signals
        self._words: dict[int, list[int]] = {}

    def ranked(self) -> list[int]:
        return sorted(self.scores, key=self.scores.__getitem__, reverse=True)

    def lift_successors(self, top: list[int], bests: dict[str, int]) -> None:
        """A statement brings along the later or reviewed ones that may replace it, and yields to a close one."""
        found = self._found
        if not (top := [index for index in top if found.kinds[index] in STATEMENTS]):
            return
        # Later, where any claim counts as later than any fact.
        standing = found.moments + np.array([_STANDING.get(kind, _NO_STANDING) for kind in found.kinds])
        cosines = self._cosines(top)
        rows, columns = ((standing > standing.take(top)[:, None]) & (cosines >= _RELATED_COSINE)).nonzero()
        wanted = {row: set(found.words(top[row])) - STOP_TERMS for row in set(rows.tolist())}
        held = {index: found.words(index) for index in set(columns.tolist())}
        successors: dict[int, list[int]] = {}
        for row, later in zip(rows.tolist(), columns.tolist(), strict=True):
            if len(wanted[row].intersection(held[later])) >= _SHARED_WORDS * len(wanted[row]) > 0:
                successors.setdefault(row, []).append(later)
        # Oldest first, so that each link in a chain of replacements ends above the last.
        for row in sorted(successors, key=lambda row: standing[top[row]]):
            old = top[row]
            for place, later in enumerate(sorted(successors[row], key=standing.__getitem__)[-_MOST_SUCCESSORS:], 1):
                if bests.setdefault(found.entry_ids[later], later) == later:
                    leads = cosines[row, later] >= _RIVAL_COSINE and not self._query_prefers(old, later)
                    lifted = self.scores[old] + _NUDGE * (place if leads else place - _MOST_SUCCESSORS - 1)
                    self.scores[later] = max(self.scores.get(later, lifted), lifted)

    def set_aside_repeats(self, wanted: int) -> dict[int, float]:
        """Takes out what has a better hit's words in the same order, and lowers what puts one in other words."""
        ranked = self.ranked()[: 4 * _LOOKED_AT]
        earlier: dict[int, list[int]] = {}
        rows, columns = (self._cosines(ranked).take(ranked, axis=1) >= _PARAPHRASE_COSINE).nonzero()
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            if column < row:
                earlier.setdefault(ranked[row], []).append(ranked[column])
        repeats: dict[int, float] = {}
        for index in ranked if earlier else ():
            like = [other for other in earlier.get(index, ()) if other not in repeats]
            same = [other for other in like if self._content(index) == self._content(other)]
            if len(same) > 1 or (same and not self._happened_twice(index, same[0])):
                repeats[index] = self.scores.pop(index)
            elif (echoes := self._paraphrases(index, like)) > 1:
                self.scores[index] -= _PARAPHRASE_COST * min(echoes, _MOST_PARAPHRASES)
            elif not (wanted := wanted - 1):
                break
        return repeats

    def _happened_twice(self, index: int, other: int) -> bool:
        """The same words with another event time tell of another event."""
        found, pair = self._found, [index, other]
        timed = found.messages[pair] | (found.threads[pair] == found.moments[pair])
        return bool(timed.all() and found.moments[index] // DAY != found.moments[other] // DAY)

    def _paraphrases(self, index: int, like: list[int]) -> int:
        """Another name or number makes another fact: Dock 4 is not Dock 5."""
        found = self._found
        if len(like) < 2 or not found.encoded[index]:
            return 0
        own = literals(found.texts[index])
        return sum(own <= literals(found.texts[other]) for other in like[: 2 * _MOST_PARAPHRASES])

    def _cosines(self, rows: list[int]) -> Floats:
        """Where vectors can't tell, it is 1, which leaves the decision to the words."""
        found = self._found
        cosines = above(self._signals.baseline, found.cosines(rows))
        if not found.all_encoded:
            cosines[~(found.encoded[rows, None] & found.encoded)] = 1
        return cosines

    def _query_prefers(self, old: int, later: int) -> bool:
        signals = self._signals
        period, phrases = signals.values["period"], signals.values["phrases"]
        if (signals.has[:, old] > signals.has[:, later]).any() or period[old] > period[later]:
            return True
        # Wording says little about which is current, unless the order of the words is all that differs.
        return bool(phrases[old] > phrases[later]) and sorted(self._content(old)) == sorted(self._content(later))

    def _content(self, index: int) -> list[int]:
        if index not in self._words:
            self._words[index] = content_words(self._found.words(index))
        return self._words[index]
