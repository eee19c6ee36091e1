"""The second stage: a weighted sum of signals. It looks only at the candidates, so it is the same on every database."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wellkept.search.candidates import Candidates
from wellkept.search.query import Query
from wellkept.search.signals import Floats, Signals

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Written by `python -m benchmarks.fit`. Each signal has a weight with an encoder and one without, each followed by
what is added to it for each of `FORMS`."""
FORMS = (("message",), ("note", "document"))
"""Kinds that are matched in their own way. A turn leans on those around it, and a long text on its rarer words."""

_FITTED = json.loads(WEIGHTS_FILE.read_bytes())
_NAMES = list(_FITTED)
_WITH_ENCODER, _WITHOUT = np.array(list(_FITTED.values()), np.float32).T.reshape(2, 1 + len(FORMS), -1, 1)
# The data that the weights are fitted on has no claims and no assistant. This is about what naming the right person
# is worth, and is given to a claim, and to a message from the side of a chat that the query asks about.
_UNFITTED = 1.5


@dataclass(frozen=True)
class Ranking:
    scores: Floats
    _parts: Floats
    _unfitted: dict[str, Floats]

    def explain(self, index: int, final: float) -> dict[str, float]:
        """What each signal added, largest first. The parts add up to the final score."""
        parts: Iterable[tuple[str, float]] = [
            *zip(_NAMES, self._parts[:, index].tolist(), strict=True),
            *((name, float(part[index])) for name, part in self._unfitted.items()),
            ("newer" if final > self.scores[index] else "repeated", final - float(self.scores[index])),
        ]
        return {name: round(part, 4) for name, part in sorted(parts, key=lambda each: -each[1]) if abs(part) >= 5e-5}


def rank(query: Query, found: Candidates, signals: Signals) -> Ranking:
    trust = query.trust if found.any_encoded else 0
    weights, *by_form = trust * _WITH_ENCODER + (1 - trust) * _WITHOUT
    values = np.array([signals.values[name] for name in _NAMES], np.float32)
    parts, present = weights * values, set(found.kinds)
    for kinds, added in zip(FORMS, by_form, strict=True):
        if present.intersection(kinds):
            # Measured from their own average, so that it reorders these without setting them above other kinds.
            these = found.of_kinds(kinds)
            parts += added * (values - values @ these[:, None] / np.count_nonzero(these)) * these
    unfitted = {}
    if "claim" in present:
        unfitted["reviewed"] = _UNFITTED * found.of_kinds(("claim",))
    if "message" in present and query.roles:
        asked_about = (found.first_words == query.roles[0]) & signals.values["main_subject"]
        unfitted["role"] = _UNFITTED * (asked_about & found.messages)
    return Ranking(sum(unfitted.values(), parts.sum(axis=0)), parts, unfitted)
