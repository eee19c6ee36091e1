"""The Wellkept stores that the benchmarks search."""

import shutil
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

import wellkept
from benchmarks import data, tracks
from benchmarks.cache import prepared
from wellkept.search.encoder import Encoding

USER = "ana"
ENCODED = 100_000
"""Facts past this many get stand-in vectors."""
FACTS_OF_A_SMALL_USER = 10
_BATCH = 1_000


def track_store(track: str, **settings: str) -> wellkept.Store:
    """A store that holds a track, with one user for each of its corpora."""

    def build(folder: Path) -> None:
        with wellkept.open(folder / "store.db", worker=False) as store:
            for corpus in data.TRACKS[track]():
                tracks.fill(store.memory(user=corpus.user), corpus)
                store.wait()

    return wellkept.open(prepared(f"wellkept-{track}", build) / "store.db", worker=False, **settings)


def filled(count: int) -> Path:
    """A folder whose store has this many facts of one user."""

    def build(folder: Path) -> None:
        start = ENCODED if count > ENCODED else 0
        if start:
            shutil.copy(filled(start) / "store.db", folder)
        items = islice(data.filler(count), start, None)
        with wellkept.open(folder / "store.db", worker=False) as store:
            store.core.searcher.encoder.ready(patient=True)
            if start:
                _stand_in_for_encoder(store)
            while batch := list(islice(items, _BATCH)):
                tracks.save_facts(store.memory(user=USER), batch)

    return prepared(f"wellkept-{count}", build)


def many_users(count: int) -> Path:
    """A folder whose store has a few facts for each of "user-0", "user-1" and so on, with stand-in vectors."""

    def build(folder: Path) -> None:
        items = data.filler(count * FACTS_OF_A_SMALL_USER)
        with wellkept.open(folder / "store.db", worker=False) as store:
            _stand_in_for_encoder(store)
            store.core.searcher.similar = lambda *_: []  # The receipts are thrown away.
            for number in range(count):
                tracks.save_facts(store.memory(user=f"user-{number}"), list(islice(items, FACTS_OF_A_SMALL_USER)))

    return prepared(f"wellkept-{count}-users", build)


def _stand_in_for_encoder(store: wellkept.Store) -> None:
    """From now on, each text gets the encoding of some real statement, with noise added to its vector."""
    encoder, chance = store.core.searcher.encoder, np.random.default_rng(0)
    encoder.ready(patient=True)
    real = encoder.encode([item.text for item in data.filler(2_500)])
    vectors = np.array([np.frombuffer(each.vector, np.int8) for each in real], np.int16)

    def encode(texts: Sequence[str], query: bool = False) -> list[Encoding]:
        picks = chance.integers(len(real), size=len(texts))
        noise = chance.integers(-30, 31, (len(texts), vectors.shape[1]), np.int16)
        noisy = (vectors[picks] + noise).clip(-127, 127).astype(np.int8)
        return [Encoding(vector.tobytes(), real[pick].tokens) for vector, pick in zip(noisy, picks, strict=True)]

    encoder.encode = encode
