"""Hindsight with no language model and its default reranker. It runs in an environment of its own."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import TOP, Item
from benchmarks.peers import ENCODER, Peer


class Hindsight(Peer):
    """Its data goes into its embedded PostgreSQL, or the one that HINDSIGHT_API_DATABASE_URL names."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("HINDSIGHT_API_DATABASE_URL", "pg0://wellkept-benchmark")
        os.environ["HINDSIGHT_API_LLM_PROVIDER"] = "none"
        os.environ["HINDSIGHT_API_EMBEDDINGS_LOCAL_MODEL"] = ENCODER
        os.environ["HINDSIGHT_API_RERANKER_LOCAL_MODEL"] = "cross-encoder/ms-marco-MiniLM-L6-v2"
        from hindsight_api import MemoryEngine, RequestContext

        self._runner, self._context = asyncio.Runner(), RequestContext()
        self._engine = MemoryEngine()
        self._runner.run(self._engine.initialize())

    def add(self, user: str, items: Sequence[Item]) -> None:
        contents = [{"content": item.line, "event_date": item.at, "document_id": item.ref} for item in items]
        self._runner.run(self._engine.retain_batch_async(user, contents, request_context=self._context))

    def search(self, user: str, text: str) -> list[str]:
        found = self._runner.run(self._engine.recall_async(user, text, request_context=self._context))
        return list(dict.fromkeys(fact.document_id for fact in found.results))[:TOP]

    def close(self) -> None:
        self._runner.run(self._engine.close())
        self._runner.close()
