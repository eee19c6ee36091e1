"""Stores a corpus in Wellkept and asks its questions, through the public API alone."""

from itertools import groupby

from benchmarks.data import TOP, Corpus, Item
from wellkept import Memory

_BATCH = 1_000


def fill(memory: Memory, corpus: Corpus) -> None:
    """Call `store.wait()` afterwards."""
    if corpus.kind == "fact":
        save_facts(memory, corpus.items)
    elif corpus.kind == "document":
        for item in corpus.items:
            memory.documents.add(item.text.encode(), name=f"{item.ref}.md")
    else:
        for session, turns in groupby(corpus.items, key=lambda item: item.session):
            memory.conversations.add(session, [_message(turn) for turn in turns])


def save_facts(memory: Memory, items: list[Item]) -> None:
    for start in range(0, len(items), _BATCH):
        some = items[start : start + _BATCH]
        memory.save_many([{"text": item.text, "at": item.at, "metadata": {"ref": item.ref}} for item in some])


def ask(memory: Memory, corpus: Corpus) -> list[float]:
    """The score of each question."""
    kinds = ["message"] if corpus.kind == "message" else None
    found = [memory.search(question.text, TOP, kinds=kinds) for question in corpus.questions]
    return corpus.score([[hit.ref or ref_of(hit.metadata, hit.path) for hit in hits] for hits in found])


def ref_of(metadata: dict[str, str], path: str) -> str:
    """The item that a fact or a document was made from."""
    return metadata.get("ref") or path.rpartition("/")[2].removesuffix(".md")


def _message(turn: Item) -> dict[str, object]:
    speaker = "role" if turn.speaker in ("user", "assistant") else "name"
    return {"content": turn.text, speaker: turn.speaker, "at": turn.at, "ref": turn.ref}
