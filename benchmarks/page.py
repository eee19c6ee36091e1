"""How long each screen of the Memory page takes to answer with 100,000 entries.

python -m benchmarks.page [--store FILE] [--encoder NAME]
"""

import argparse
import random
import statistics
import tempfile
import threading
import time
from itertools import accumulate
from pathlib import Path

import httpx2

import wellkept
from wellkept.http.serving import Server
from wellkept.web import sample

FACTS, NOTES, MESSAGES = 80_000, 15_000, 5_000
REPEATS = 7


def fill(store):
    """Invented text whose words follow Zipf's law, beside the demo's sample content."""
    chance = random.Random(0)
    words = ["invoice", "delivery", "refund", *(f"word{number}" for number in range(20_000))]
    weights = [*accumulate(1 / (rank + 3) for rank in range(len(words)))]

    def text(length):
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    sample.fill(store)
    me, agent = store.owner(), store.owner(agent="Claude")
    for start in range(0, NOTES, 1_000):
        agent.notes.write_many({f"topic {n % 50}/note {n}.md": text(60) for n in range(start, start + 1_000)})
    for number in range(MESSAGES // 50):
        agent.conversations.add(f"chat {number}", [{"role": "user", "content": text(20)} for _ in range(50)])
    for number in range(30):
        me.documents.add(text(2_000).encode(), name=f"report {number}.txt")
        agent.instructions.add(text(8), reason="A suggestion")
    for start in range(0, FACTS, 5_000):
        me.save_many([text(12) for _ in range(5_000)], space="workspace" if start % 10_000 else None)
    for _ in range(30):
        agent.runs.end(agent.runs.start(text(5)).id)
    store.wait()


def screens(me):
    fact, note, document = (me.list(kinds=[kind], limit=1)[0].id for kind in ("fact", "note", "document"))
    return [
        *("/", "/?q=invoice+delivery+word77", "/?kind=claim", f"/entries/{fact}", f"/receipts/{fact}"),
        *("/notes", "/notes?folder=topic+7/", "/notes/unfiled", "/notes/index", f"/notes/{note}"),
        *(f"/notes/{note}/edit", f"/entries/{note}/versions", "/documents", f"/documents/{document}"),
        *("/conversations", "/conversations/chat 7", "/skills", "/instructions", "/review"),
        *(f"/review/{me.proposals.list()[0].id}", "/preview?task=refund+word77", "/runs"),
        *(f"/runs/{me.runs.list()[0].id}", "/runs/written?agent=Claude", "/archive", "/start"),
        *(f"/settings/{name}" for name in ("people", "spaces", "learning", "jobs", "audit", "audit?action=erase")),
    ]


def timed(client, address):
    wall, cpu = time.perf_counter(), time.process_time()
    client.get(address).raise_for_status()
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def measure(store):
    me, server = store.owner(), Server(store, port=0)
    thread = threading.Thread(target=server.run)
    thread.start()
    url = f"http://127.0.0.1:{server.port}"
    try:
        with httpx2.Client(base_url=url, trust_env=False, timeout=600) as client:
            client.get(me.tokens.signin_link(url=url).url)
            print(f"{store.status().entries:,} entries. Milliseconds; CPU time includes the client's.")
            print(f"{'first':>8} {'median':>8} {'CPU':>8} {'CPU after a write':>18}")
            for address in screens(me):
                (first, _), *later = (timed(client, address) for _ in range(1 + REPEATS))
                wall, cpu = (statistics.median(column) for column in zip(*later, strict=True))
                me.notes.write(f"written/{time.time_ns()}.md", "A new note")
                print(f"{first:8.0f} {wall:8.0f} {cpu:8.0f} {timed(client, address)[1]:18.0f}  {address}")
    finally:
        server.stop()
        thread.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="Keep the store in this file, and use it again if it is there.")
    parser.add_argument("--encoder", default="none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        location = options.store or Path(folder, "page.db")
        with wellkept.open(location, worker=False, encoder=options.encoder) as store:
            store.core.searcher.encoder.ready(patient=True)
            if not store.status().entries:
                fill(store)
            measure(store)


if __name__ == "__main__":
    main()
