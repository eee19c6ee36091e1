"""Wellkept on PostgreSQL: its search time beside peers on the same database, and its recall beside SQLite's.

python -m benchmarks.postgres URL [--write]

URL is a server on which it may create databases named wellkept_bench_*. The first run fills the cached stores and
the peers' tables, and takes about a quarter of an hour. --write puts the tables into docs/scaling.md.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median, quantiles

import numpy as np
import psycopg
from sqlalchemy import make_url, select

import wellkept
from benchmarks import data, stores, tracks
from benchmarks.cache import CACHE
from wellkept.storage.database import chunks
from wellkept.storage.schema import whole_schema
from wellkept.storage.schema.passages import passages

_SIZES = (1_000, 100_000)
_TRACKS = ("conversations", "facts", "documents")
_WARM_UP, _TIMED, _TURN = 50, 1_200, 50
_PAGE = Path(__file__).parents[1] / "docs" / "scaling.md"
_PEERS_PYTHON = os.environ.get("WELLKEPT_BENCH_PEERS", CACHE / "peers" / "bin" / "python")


def database_for(server, name):
    """It is kept between runs for the peers' tables. Wellkept's are dropped."""
    name = f"wellkept_bench_{name}"
    with psycopg.connect(server, autocommit=True) as conn:
        if not conn.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
            conn.execute(f"CREATE DATABASE {name}")
    url = make_url(server).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(url) as conn:
        conn.execute(f"DROP TABLE IF EXISTS wellkept_format, {', '.join(whole_schema().tables)}")
    return url


@contextmanager
def copied(source, url):
    """Yields the store on PostgreSQL, and what moving it there took."""
    with tempfile.TemporaryDirectory() as folder, wellkept.open(url, worker=False) as store:
        backup, backing_up = timed(source.backup, Path(folder, "backup"))
        _, restoring = timed(store.restore, backup.path)
        with psycopg.connect(url, autocommit=True) as conn:  # As autovacuum would within a minute.
            conn.execute(f"VACUUM ANALYZE {', '.join(whole_schema().tables)}")
        for each in (source, store):
            each.core.searcher.encoder.ready(patient=True)
        yield store, f"{backing_up:.1f} s, {backup.bytes / 1e6:,.0f} MB | {restoring:.1f} s"


def timed(call, *arguments):
    started = time.perf_counter()
    return call(*arguments), time.perf_counter() - started


def save_vectors(store, size, path):
    with store.core.database.read() as conn:
        held = conn.scalars(select(passages.c.vector).order_by(passages.c.id).limit(size)).all()
    vectors = np.frombuffer(b"".join(held), np.int8).reshape(len(held), -1).astype(np.float32)
    np.save(path, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def in_turns(memory, url, vector_file, queries):
    """Each system's times. They take turns, so that a machine whose speed drifts treats them alike."""
    command, times = [_PEERS_PYTHON, "-m", "benchmarks.postgres_peers"], defaultdict(list)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peers:
        print(json.dumps([url, str(vector_file)]), file=peers.stdin)
        for some in chunks(queries, _TURN):
            print(json.dumps(some), file=peers.stdin, flush=True)
            theirs = json.loads(peers.stdout.readline())
            ours = [timed(memory.search, query, data.TOP)[1] for query in some]
            for name, seconds in ({"Wellkept": ours} | theirs).items():
                times[name] += seconds
    return times


def speed(server, folder):
    queries, systems, details = data.timing_queries(_WARM_UP + _TIMED), defaultdict(dict), []
    for size in _SIZES:
        url = database_for(server, size)
        with (
            wellkept.open(stores.filled(size) / "store.db", worker=False) as source,
            copied(source, url) as (store, moving),
        ):
            save_vectors(source, size, folder / f"{size}.npy")
            memory = store.memory(user=stores.USER)
            for name, times in in_turns(memory, url, folder / f"{size}.npy", queries).items():
                systems[name][size] = times[_WARM_UP:]
            found = [memory.search(query, data.TOP) for query in queries]
            exact = [source.memory(user=stores.USER).search(query, data.TOP) for query in queries]
            shared = fmean(
                len({h.id for h in a} & {h.id for h in b}) / len(b) for a, b in zip(found, exact, strict=True)
            )
            saving = median(timed(memory.save, query)[1] for query in queries[:100])
            details.append(f"| {size:,} | {shared:.0%} | {saving * 1e3:.1f} ms | {moving} |")
    ours, *peers = systems.values()

    def cell(times):
        return f"{median(times) * 1e3:.1f} ms ({quantiles(times, n=20)[-1] * 1e3:.1f})"

    shares = (median(ours[size]) / min(median(times[size]) for times in peers) for size in _SIZES)
    return [
        f"| Search p50 (p95) | {' | '.join(f'{size:,} facts' for size in _SIZES)} |",
        "|---|---|---|",
        *(f"| {name} | {' | '.join(cell(times[size]) for size in _SIZES)} |" for name, times in systems.items()),
        f"| Wellkept ÷ the fastest peer (target: at most 0.5) | {' | '.join(f'{share:.2f}' for share in shares)} |",
        "",
        "| Facts | Top 10 in common with SQLite | Save p50 | Backup from SQLite | Restore into PostgreSQL |",
        "|---|---|---|---|---|",
        *details,
    ]


def quality(server):
    lines = ["| Track | SQLite | PostgreSQL | Difference (target: within 0.01) |", "|---|---|---|---|"]
    for track in _TRACKS:
        corpora = data.TRACKS[track]()
        with stores.track_store(track) as source, copied(source, database_for(server, track)) as (store, _):
            here, there = (
                data.mean_of([tracks.ask(each.memory(user=corpus.user), corpus) for corpus in corpora])
                for each in (source, store)
            )
        measure = "nDCG@10" if track == "documents" else "recall@10"
        lines.append(f"| {track.capitalize()}, {measure} | {here:.3f} | {there:.3f} | {there - here:+.3f} |")
    return lines


def setting(server):
    facts = """SELECT current_setting('server_version'), default_version, current_setting('shared_buffers'),
        current_setting('fsync') FROM pg_available_extensions WHERE name = 'vector'"""
    with psycopg.connect(server) as conn:
        template = "PostgreSQL {}, pgvector {}, `shared_buffers` {}, `fsync` {}, on loopback"
        return f"{template.format(*conn.execute(facts).fetchone())}; {os.cpu_count()} cores for client and server."


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("--write", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report = "\n".join([setting(given.url), "", *speed(given.url, Path(folder)), "", *quality(given.url)])
    print(report)
    if given.write:
        between = r"(?<=<!-- benchmarks.postgres -->\n).*(?=<!-- /benchmarks.postgres -->)"
        _PAGE.write_text(re.sub(between, lambda _: f"{report}\n", _PAGE.read_text("utf-8"), flags=re.DOTALL), "utf-8")


if __name__ == "__main__":
    main()
