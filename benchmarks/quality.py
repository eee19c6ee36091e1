"""Wellkept's retrieval scores on every track, with default settings, through the public API."""

from statistics import fmean

from benchmarks import data, stores, tracks


def scores(track: str, **settings: str) -> list[list[float]]:
    """For each user, the score of each question."""
    with stores.track_store(track, **settings) as store:
        return [tracks.ask(store.memory(user=corpus.user), corpus) for corpus in data.TRACKS[track]()]


def relevance_floor() -> dict[str, float]:
    """Each user's context() is asked that user's own questions, and then those of the next user."""
    corpora = data.facts()
    own, silent = [], []
    with stores.track_store("facts") as store:
        for corpus, other in zip(corpora, [*corpora[1:], corpora[0]], strict=True):
            memory = store.memory(user=corpus.user)
            found = [memory.context(question.text).memories for question in corpus.questions]
            own += corpus.score([[hit.metadata["ref"] for hit in hits] for hits in found])
            silent += [not memory.context(question.text).memories for question in other.questions]
    return {"recall": fmean(own), "silent": fmean(silent)}
