"""Wellkept's retrieval scores on every track, through the public API."""

import math
from collections import Counter, defaultdict
from statistics import fmean

from benchmarks import data, stores, tracks
from wellkept.search.terms import keywords, text_terms, words

_LABELS = {
    "conversations": "Conversations, recall@10",
    "facts": "Facts, recall@10",
    "assistant-chats": "Assistant chats, recall@10",
    "documents": "Documents, nDCG@10",
    "english": "English paragraphs, nDCG@10",
    "german": "German paragraphs, nDCG@10",
    "chinese": "Chinese paragraphs, nDCG@10",
}


def measure() -> dict[str, dict[str, float]]:
    figures = {}
    for track, label in _LABELS.items():
        found = {
            "default": scores(track),
            "keywords": scores(track, encoder="none"),
            "bm25": [_plain_bm25(corpus) for corpus in data.TRACKS[track]()],
        }
        figures[label] = {name: data.mean_of(each) for name, each in found.items()}
        if track in ("conversations", "facts"):
            held_out = {name: data.mean_of(each[: data.HELD_OUT]) for name, each in found.items()}
            figures[f"{track.title()}, first three only"] = held_out
    own, silent = relevance_floor()
    figures["Facts through `context()`, recall@10"] = {"default": own}
    figures["Another user's questions that get no memories"] = {"default": silent}
    return figures


def scores(track: str, **settings: str) -> list[list[float]]:
    """For each user, the score of each question."""
    with stores.track_store(track, **settings) as store:
        store.core.searcher.encoder.ready(patient=True)
        return [tracks.ask(store.memory(user=corpus.user), corpus) for corpus in data.TRACKS[track]()]


def relevance_floor() -> tuple[float, float]:
    """Each user's context() is given that user's own questions, and then those of the next user."""
    corpora = data.facts()
    own, silent = [], []
    with stores.track_store("facts") as store:
        store.core.searcher.encoder.ready(patient=True)
        for corpus, other in zip(corpora, [*corpora[1:], corpora[0]], strict=True):
            memory = store.memory(user=corpus.user)
            found = [memory.context(question.text).memories for question in corpus.questions]
            own += corpus.score([[hit.metadata["ref"] for hit in hits] for hits in found])
            silent += [not memory.context(question.text).memories for question in other.questions]
    return fmean(own), fmean(silent)


def _plain_bm25(corpus: data.Corpus) -> list[float]:
    """Over whole items, with the same terms as Wellkept's."""
    held = {item.ref: text_terms(item.line) for item in corpus.items}
    usual, postings = fmean(map(len, held.values())), defaultdict(dict)
    for ref, terms in held.items():
        for term, count in Counter(terms).items():
            postings[term][ref] = count / (count + 1.2 * (0.25 + 0.75 * len(terms) / usual))
    found = []
    for question in corpus.questions:
        totals = Counter()
        for term in keywords(words(question.text)):
            rarity = math.log((len(held) + 1) / (len(postings[term]) + 0.5))
            totals.update({ref: rarity * gain for ref, gain in postings[term].items()})
        found.append([ref for ref, _ in totals.most_common(data.TOP)])
    return corpus.score(found)
