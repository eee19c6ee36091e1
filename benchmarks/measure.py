"""One measurement of one system, in a process of its own: `python -m benchmarks.measure SYSTEM PART` prints JSON."""

import json
import os
import pkgutil
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import data
from benchmarks.cache import prepared

SYSTEMS = {
    "wellkept": "ours:Wellkept",
    "mem0": "peers:Mem0",
    "mem0-reranked": "peers:Mem0Reranked",
    "langgraph": "peers:LangGraph",
    "fusion": "peers:Fusion",
    "hindsight": "hindsight:Hindsight",
}
SLOW = ("mem0-reranked", "hindsight")
"""These answer only the first three conversations' questions."""
USER = "ana"
_QUERIES, _SAVES, _WARM_UP, _TURN = 1_000, 100, 20, 50
_SECONDS = 10

Figures = dict[str, float]


def recall(name: str) -> Figures:
    corpora = data.conversations()[: data.HELD_OUT if name in SLOW else None]
    with closing(_open(name, _conversations(name))) as system:
        system.kinds = ["message"]
        scores, times = [], []
        for corpus in corpora:
            system.search(corpus.user, "Is the index loaded?")
            found = []
            for question in corpus.questions:
                start = time.perf_counter()
                found.append(system.search(corpus.user, question.text))
                times.append(1_000 * (time.perf_counter() - start))
            scores.append(corpus.score(found))
    figures = {"first_three": data.mean_of(scores[: data.HELD_OUT]), "search": statistics.median(times)}
    return figures if name in SLOW else figures | {"all_ten": data.mean_of(scores)}


def small(name: str) -> Figures:
    """1,000 facts, imported afresh."""
    items = list(data.filler(1_000))
    with tempfile.TemporaryDirectory() as folder:
        with closing(_open(name, Path(folder))) as system:
            system.add("warm-up", items[:_WARM_UP])
            _set_threads(name, os.cpu_count() or 1)
            start = time.perf_counter()
            system.add(USER, items)
            figures = {"import": len(items) / (time.perf_counter() - start)}
            _set_threads(name, 1)
            figures |= _searches(system) | ({} if name == "fusion" else _saves(system))
        # Wellkept's is its command line, which loads more than its library does.
        ours = ["wellkept", "--store", f"{folder}/store.db", "search", "Who paints?"]
        if name == "wellkept":
            _fill_owner(Path(folder), items)
        command = [sys.executable, "-m", *(ours if name == "wellkept" else [__spec__.name, name, "once", folder])]
        starts = _times(lambda _: subprocess.run(command, check=True, capture_output=True), range(5), least=1)
    return figures | {"cold": statistics.median(starts)}


def large(name: str, count: int) -> Figures:
    if name == "wellkept":
        from benchmarks import stores

        folder = stores.filled(count)
    else:
        folder = prepared(f"{name}-{count}", lambda new: _fill(name, new, "pad", {USER: list(data.filler(count))}))
    disk = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / count
    with closing(_open(name, folder)) as system:
        system.encode("Is the encoder loaded?")
        figures = {"disk": disk, "first": _times(partial(system.search, USER), ["Who paints?"])[0]}
        figures |= _searches(system) | ({} if name == "fusion" else _saves(system))
    return figures | {"resident": _peak_megabytes()}


def users(name: str, count: int = 10_000) -> Figures:
    """Every call comes from a user whom this process has not served yet, and then from one whom it has."""
    from benchmarks import stores

    queries = data.timing_queries(_QUERIES)
    with closing(_open(name, stores.many_users(count))) as system:

        def search(number: int) -> None:
            system.search(f"user-{number}", queries[number % len(queries)])

        first = _times(search, range(count), least=count)
        again = _times(search, range(count - _QUERIES, count))
        encode = _times(system.encode, queries)
    figures = {"first": first, "search": again, "encode": encode}
    return {key: statistics.median(each) for key, each in figures.items()} | {"resident": _peak_megabytes()}


def once(name: str, folder: str) -> Figures:
    with closing(_open(name, Path(folder))) as system:
        return {"hits": len(system.search(USER, "Who paints?"))}


def _open(name: str, folder: Path) -> Any:
    _set_threads(name, 1)
    return pkgutil.resolve_name(f"benchmarks.{SYSTEMS[name]}")(folder)


def _set_threads(name: str, count: int) -> None:
    """Wellkept encodes one text on one thread, and a batch on every core. Peers get the same."""
    if name != "wellkept":
        import torch

        torch.set_num_threads(count)


def _conversations(name: str) -> Path:
    if name == "wellkept":
        from benchmarks import stores

        with stores.track_store("conversations") as store:
            return Path(store.location).parent
    name = name.removesuffix("-reranked")
    items = {corpus.user: corpus.items for corpus in data.conversations()[: data.HELD_OUT if name in SLOW else None]}
    return prepared(f"{name}-conversations", lambda folder: _fill(name, folder, "add", items))


def _fill(name: str, folder: Path, how: str, items: dict[str, list[data.Item]]) -> None:
    with closing(_open(name, folder)) as system:
        for user, own in items.items():
            getattr(system, how)(user, own)


def _fill_owner(folder: Path, items: list[data.Item]) -> None:
    from benchmarks import tracks

    with closing(_open("wellkept", folder)) as system:
        tracks.save_facts(system.store.owner(), items)


def _searches(system: Any) -> Figures:
    queries, search = data.timing_queries(_WARM_UP + _QUERIES), partial(system.search, USER)
    _times(search, queries[:_WARM_UP], least=1)
    queries = queries[_WARM_UP:]
    times, encodings, deadline = [], [], time.perf_counter() + _SECONDS
    # In turns, so that a machine whose speed drifts treats both alike.
    while (some := queries[len(times) : len(times) + _TURN]) and time.perf_counter() < deadline:
        times += (taken := _times(search, some))
        encodings += _times(system.encode, some[: len(taken)])
    figures = {
        "search": statistics.median(times),
        "p95": statistics.quantiles(times, n=20, method="inclusive")[-1],
        "encode": statistics.median(encodings),
    }
    if hasattr(system, "store"):
        figures["context"] = statistics.median(_times(system.store.memory(user=USER).context, queries))
    return figures


def _saves(system: Any) -> Figures:
    """Saves and searches take turns."""
    saves, searches, run = [], [], time.time_ns()
    for item, query in zip(data.filler(_SAVES), data.timing_queries(_SAVES), strict=True):
        new = replace(item, ref=f"{item.ref}-{run}", text=f"{item.text} ({run % 100_000})")
        saves += _times(partial(system.add, USER), [[new]])
        searches += _times(partial(system.search, USER), [query])
        if sum(saves + searches) > 1_000 * _SECONDS:
            break
    return {"save": statistics.median(saves), "after_save": statistics.median(searches)}


def _times(call: Callable[[Any], object], arguments: Iterable[Any], least: int = 5) -> list[float]:
    """Milliseconds for each call. A slow system stops early."""
    times: list[float] = []
    deadline = time.perf_counter() + _SECONDS
    for argument in arguments:
        start = time.perf_counter()
        if start > deadline and len(times) >= least:
            break
        call(argument)
        times.append(1_000 * (time.perf_counter() - start))
    return times


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


PARTS: dict[str, Callable[..., Figures]] = {
    "recall": recall,
    "1k": small,
    "100k": partial(large, count=100_000),
    "1m": partial(large, count=1_000_000),
    "users": users,
    "once": once,
}

if __name__ == "__main__":
    system_name, part, *rest = sys.argv[1:]
    print(json.dumps(PARTS[part](system_name, *rest)))
