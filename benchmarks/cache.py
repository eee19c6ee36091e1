"""Stores and environments that take minutes to make, kept in a folder between runs."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("WELLKEPT_BENCH_CACHE", ".benchmarks")).absolute()


def prepared(name: str, build: Callable[[Path], None]) -> Path:
    """A folder that `build` has filled, now or in an earlier run. Delete it to have it built again."""
    folder = CACHE / name
    if not folder.exists():
        print(f"Preparing {folder}", file=sys.stderr, flush=True)
        unfinished = CACHE / f"{name}.part"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        build(unfinished)
        unfinished.rename(folder)
    return folder
