"""Times each feature on an input and on ten times as much, to show what grows faster than it should.

    python -m benchmarks.wide [FEATURE ...] [--shrink 1]

Stores are on SQLite, with the encoder off, whose cost is the same at every size and is measured on its own.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import wellkept
from benchmarks import wide_interfaces  # noqa: F401  (It adds its features to the table.)
from benchmarks.wide_features import FEATURES

_REPEATS = 7


def milliseconds(call):
    times = []
    for _ in range(1 if hasattr(call, "once") else _REPEATS):
        started = time.perf_counter()
        call()
        times.append((time.perf_counter() - started) * 1_000)
    return statistics.median(times)


def rows_of(name, shrink):
    title, large, feature = FEATURES[name]
    sizes, times = (large // shrink // 10, large // shrink), defaultdict(list)
    for size in sizes:
        with (
            tempfile.TemporaryDirectory() as folder,
            wellkept.open(Path(folder, "store.db"), worker=False, encoder="none") as store,
        ):
            for label, call in feature(store, size, Path(folder)):
                times[label].append(milliseconds(call))
    yield f"| **{title}** | **{sizes[0]:,}** | **{sizes[1]:,}** | |"
    for label, (small, big) in times.items():
        yield f"| {label} | {_shown(small)} | {_shown(big)} | {big / small:.1f}× |"


def _shown(time_taken):
    return f"{time_taken / 1_000:.1f} s" if time_taken >= 1_000 else f"{time_taken:.{int(time_taken < 10)}f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    arguments = parser.parse_args()
    print("| Input | Small | Ten times as much | Growth |\n|---|---|---|---|")
    for name in arguments.features or FEATURES:
        print("\n".join(rows_of(name, arguments.shrink)), flush=True)


if __name__ == "__main__":
    main()
