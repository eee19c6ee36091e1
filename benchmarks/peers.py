"""The other systems, behind one interface. This module runs in the peers' environment, which has no Wellkept."""

import uuid
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import TOP, Item

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_DIMENSIONS = 384
_BATCH = 1_000


class Peer:
    """`add` takes many items in the quickest way that the system offers. `search` returns refs, best first."""

    def encode(self, text: str) -> object:
        return _encoder().encode(text)

    def add(self, user: str, items: Sequence[Item]) -> None:
        raise NotImplementedError

    def pad(self, user: str, items: Sequence[Item]) -> None:
        """Add items with random vectors. These systems scan every vector, so the values don't change their speed."""
        raise NotImplementedError

    def search(self, user: str, text: str) -> list[str]:
        raise NotImplementedError

    def close(self) -> None:
        pass


class Mem0(Peer):
    """Hybrid search on its default store, with no language model."""

    reranks = False

    def __init__(self, folder: Path) -> None:
        from fastembed.sparse.bm25 import Bm25
        from mem0 import Memory
        from spacy.lang.en.stop_words import STOP_WORDS

        store = {"path": str(folder / "qdrant"), "embedding_model_dims": _DIMENSIONS, "on_disk": True}
        config: dict[str, Any] = {
            "vector_store": {"provider": "qdrant", "config": store},
            "embedder": {"provider": "huggingface", "config": {"model": ENCODER}},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": str(folder / "history.db"),
        }
        if self.reranks:
            reranker = {"model": "cross-encoder/ms-marco-MiniLM-L6-v2"}
            config["reranker"] = {"provider": "sentence_transformer", "config": reranker}
        self._memory = Memory.from_config(config)
        # mem0 would download a list of stop words, and silently search by vectors alone if it couldn't.
        keywords = Bm25("Qdrant/bm25", specific_model_path=str(folder), stopwords=set(STOP_WORDS))
        self._memory.vector_store._bm25_encoder = keywords

    def add(self, user: str, items: Sequence[Item]) -> None:
        for item in items:
            metadata = {"ref": item.ref, "date": item.at.isoformat()}
            self._memory.add(item.line, user_id=user, metadata=metadata, infer=False)

    def pad(self, user: str, items: Sequence[Item]) -> None:
        store = self._memory.vector_store
        store._bm25_encoder = False  # Vectors alone, which only makes it quicker.
        payloads = [{"data": item.line, "user_id": user, "ref": item.ref} for item in items]
        store.insert(_random_vectors(len(items)).tolist(), payloads, [str(uuid.uuid4()) for _ in items])

    def search(self, user: str, text: str) -> list[str]:
        # Keywords and the reranker only reorder the nearest vectors, and asking for more results widens those.
        found = self._memory.search(text, top_k=5 * TOP, filters={"user_id": user}, threshold=0, rerank=self.reranks)
        return [hit["metadata"]["ref"] for hit in found["results"][:TOP]]

    def close(self) -> None:
        self._memory.vector_store.client.close()


class Mem0Reranked(Mem0):
    reranks = True


class LangGraph(Peer):
    def __init__(self, folder: Path) -> None:
        import sqlite3

        from langgraph.store.sqlite import SqliteStore

        self._padding = False
        self._conn = sqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        self._store = SqliteStore(
            self._conn, index={"dims": _DIMENSIONS, "embed": self._embed, "text_fields": ["text"]}
        )
        self._store.setup()

    def add(self, user: str, items: Sequence[Item]) -> None:
        from langgraph.store.base import PutOp

        puts = [PutOp((user,), item.ref, {"text": item.line, "date": item.at.isoformat()}) for item in items]
        for start in range(0, len(puts), _BATCH):
            self._store.batch(puts[start : start + _BATCH])

    def pad(self, user: str, items: Sequence[Item]) -> None:
        self._padding = True
        self.add(user, items)
        self._padding = False

    def search(self, user: str, text: str) -> list[str]:
        return [hit.key for hit in self._store.search((user,), query=text, limit=TOP)]

    def close(self) -> None:
        self._conn.close()

    def _embed(self, texts: Sequence[str]) -> list[list[float]]:
        return (_random_vectors(len(texts)) if self._padding else _encoder().encode(list(texts))).tolist()


class Fusion(Peer):
    """BM25 and cosine, joined by reciprocal rank. It is a baseline with no database, no history and no access rules."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._load = cache(self._index)

    def add(self, user: str, items: Sequence[Item]) -> None:
        self._keep(user, items, _encoder().encode([item.line for item in items]))

    def pad(self, user: str, items: Sequence[Item]) -> None:
        self._keep(user, items, _random_vectors(len(items)))

    def search(self, user: str, text: str) -> list[str]:
        refs, vectors, keywords = self._load(user)
        scores = np.zeros(len(refs))
        for each in (vectors @ self.encode(text), keywords.get_scores(_tokens([text])[0] or ["?"])):
            best = np.argpartition(-each, 100)[:100]
            scores[best[np.argsort(-each[best])]] += 1 / (60 + np.arange(1, 101))
        best = scores.nonzero()[0]
        return refs[best[np.argsort(-scores[best])[:TOP]]].tolist()

    def _keep(self, user: str, items: Sequence[Item], vectors: np.ndarray) -> None:
        columns = {"refs": [item.ref for item in items], "lines": [item.line for item in items], "vectors": vectors}
        np.savez(self._folder / f"{user}.npz", **columns)

    def _index(self, user: str) -> tuple[Any, Any, Any]:
        import bm25s

        kept, keywords = np.load(self._folder / f"{user}.npz"), bm25s.BM25()
        keywords.index(_tokens(kept["lines"].tolist()), show_progress=False)
        return kept["refs"], kept["vectors"], keywords


@cache
def _encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER, device="cpu")


def _tokens(texts: list[str]) -> list[list[str]]:
    import bm25s
    import Stemmer

    return bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)


def _random_vectors(count: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((count, _DIMENSIONS), np.float32) / np.float32(_DIMENSIONS**0.5)
