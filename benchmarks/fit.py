"""Fits the ranker's weights, on LoCoMo's last seven conversations and SciFact's training split only.

Run `python -m benchmarks.fit`. It rewrites src/wellkept/search/weights.json.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks import data, stores
from benchmarks.tracks import ref_of
from wellkept.search.ranker import FORMS, WEIGHTS_FILE
from wellkept.search.selection import Selection
from wellkept.search.signals import measure

_PENALTY, _FORM_PENALTY = 2e-3, 2e-3
# Signals overlap, so a free fit plays one against another. On other data, that would punish a better match.
_MAY_BE_NEGATIVE = ("echoes", "asks", "generic")
_FIRMNESS = 1_000
_ROUNDS = 20


@dataclass(frozen=True)
class Example:
    """One question's candidates."""

    signals: dict[str, np.ndarray]
    kind: str
    refs: list[str]
    gold: frozenset[str]

    def matrix(self, names: list[str]) -> np.ndarray:
        """A column for each signal, then the same again for each form, or zeros if the candidates have another."""
        values = np.array([self.signals[name] for name in names], np.float64).T
        values -= values.mean(axis=0)
        return np.hstack([values, *(values * (self.kind in kinds) for kinds in FORMS)])


def examples(track: str, corpora: list[data.Corpus], **settings: str) -> Iterator[Example]:
    with stores.track_store(track, **settings) as store:
        searcher = store.core.searcher
        for corpus in corpora:
            memory = store.memory(user=corpus.user)
            entries = memory.list(kinds=[corpus.kind], limit=100_000)
            refs = {entry.id: entry.details.get("ref") or ref_of(entry.metadata, entry.path) for entry in entries}
            for question in corpus.questions:
                query = searcher.analyse(question.text)
                with memory._caller.reading() as (conn, view):
                    seeds, found = searcher.gather(conn, view, query, Selection(frozenset({corpus.kind})))
                if found is not None:
                    signals = measure(query, seeds, found, searcher.encoder.baseline).values
                    yield Example(signals, corpus.kind, [refs[id_] for id_ in found.entry_ids], question.gold)


def fit(training: list[Example], names: list[str]) -> np.ndarray:
    """Newton's method on a softmax loss. An entry's probability is that of all its passages together."""
    training = [example for example in training if example.gold.intersection(example.refs)]
    matrices = [example.matrix(names) for example in training]
    scale = np.tile(np.vstack(matrices)[:, : len(names)].std(axis=0), 1 + len(FORMS)) + 1e-9
    penalty = 2 * len(training) * np.repeat([_PENALTY, *[_FORM_PENALTY] * len(FORMS)], len(names))
    rows = np.vstack(matrices) / scale
    sizes = [len(example.refs) for example in training]
    starts = np.cumsum([0, *sizes[:-1]])
    owners = [(number, ref) for number, example in enumerate(training) for ref in example.refs]
    gold = np.flatnonzero([ref in training[number].gold for number, ref in owners])
    entry = np.unique([str(owners[row]) for row in gold], return_inverse=True)[1]
    worth = np.array([1 / len(training[owners[row][0]].gold) for row in gold])
    weights = np.zeros(rows.shape[1])
    # Each row adds up one signal's weight for one form, or for none.
    forms = np.eye(1 + len(FORMS))
    forms[:, 0] = 1
    totals = np.kron(forms, np.eye(len(names))[[name not in _MAY_BE_NEGATIVE for name in names]])
    for _ in range(_ROUNDS):
        odds = np.exp(rows @ weights)
        chance = odds / np.add.reduceat(odds, starts).repeat(sizes)
        target = np.zeros(len(rows))
        target[gold] = worth * chance[gold] / np.bincount(entry, chance[gold])[entry]
        mass = np.add.reduceat(target, starts)
        expected = chance * mass.repeat(sizes)
        means = np.add.reduceat(rows * chance[:, None], starts)
        negative = totals[totals @ weights < 0]
        restraint = np.diag(penalty) + _FIRMNESS * len(training) * negative.T @ negative
        curvature = (rows.T * expected) @ rows - (means.T * mass) @ means + restraint
        step = np.linalg.solve(curvature, rows.T @ (target - expected) - restraint @ weights)
        weights += step / max(1, 2 * np.abs(step).max())  # Far from the optimum, a whole step overshoots.
    return weights / scale


def training_examples(**settings: str) -> list[Example]:
    return [
        *examples("conversations", data.conversations()[data.HELD_OUT :], **settings),
        *examples("facts", data.facts()[data.HELD_OUT :], **settings),
        *examples("documents", data.documents("train"), **settings),
    ]


def main() -> None:
    columns = []
    for training in (training_examples(), training_examples(encoder="none")):
        names = list(training[0].signals)
        columns += np.split(fit(training, names), 1 + len(FORMS))
    weights = (np.round(columns, 2) + 0).T.tolist()
    lines = [f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in zip(names, weights, strict=True)]
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
