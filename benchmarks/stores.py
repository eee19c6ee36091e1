"""Stores that take minutes to fill, kept in a cache folder between runs."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import wellkept
from benchmarks import data, tracks

CACHE = Path(os.environ.get("WELLKEPT_BENCH_CACHE", ".benchmarks"))


def prepared(name: str, build: Callable[[Path], None]) -> Path:
    """A folder that `build` has filled, now or in an earlier run. Delete it to have it built again."""
    folder = CACHE / name
    if not folder.exists():
        print(f"Preparing {folder}", flush=True)
        unfinished = CACHE / f"{name}.part"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        build(unfinished)
        unfinished.rename(folder)
    return folder


def track_store(track: str, **settings: str) -> wellkept.Store:
    """A store that holds a track, with one user for each of its corpora."""

    def build(folder: Path) -> None:
        with wellkept.open(folder / "store.db", worker=False) as store:
            for corpus in data.TRACKS[track]():
                tracks.fill(store.memory(user=corpus.user), corpus)
                store.wait()

    return wellkept.open(prepared(f"wellkept-{track}", build) / "store.db", worker=False, **settings)
