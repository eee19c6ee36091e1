"""Wellkept behind the peers' interface, with default settings."""

from collections.abc import Sequence
from pathlib import Path

import wellkept
from benchmarks import tracks
from benchmarks.data import TOP, Item


class Wellkept:
    def __init__(self, folder: Path) -> None:
        self.store = wellkept.open(folder / "store.db")
        self.kinds: list[str] | None = None

    def encode(self, text: str) -> object:
        return self.store.core.searcher.encoder.encode([text], query=True)

    def add(self, user: str, items: Sequence[Item]) -> None:
        tracks.save_facts(self.store.memory(user=user), list(items))

    def search(self, user: str, text: str) -> list[str]:
        hits = self.store.memory(user=user).search(text, TOP, kinds=self.kinds)
        assert not hits.degraded, hits.degraded
        return [hit.ref or hit.metadata["ref"] for hit in hits]

    def close(self) -> None:
        self.store.close()
