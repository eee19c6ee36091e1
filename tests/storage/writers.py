"""Writers that run in processes of their own, and record each write once it has been acknowledged."""

import itertools
import json
import multiprocessing
import os
import random
import resource
import secrets
from contextlib import suppress

import wellkept
from wellkept.storage.schema.access import audit
from wellkept.storage.schema.entries import revisions

COUNTERS = ["count/a.md", "count/b.md", "count/c.md"]

# Forked from a process that has done the imports, so that a writer is at work within milliseconds.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([__name__, "wellkept.store.store", "wellkept.entries.erase", "psycopg"])


def prepare(location):
    with wellkept.open(location, worker=False, encoder="none") as store:
        store.memory(user="ana").notes.write_many(dict.fromkeys(COUNTERS, "0"))


def write_for_ever(location, journal):
    descriptor = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def acknowledge(*event):
        os.write(descriptor, json.dumps(event).encode() + b"\n")

    random.seed()
    with wellkept.open(location, encoder="none") as store:
        memory = store.memory(user="ana")
        acknowledge("started", os.getpid())
        while True:
            with suppress(wellkept.Conflict):
                random.choices([save_some, count_up, erase_one], [5, 5, 1])[0](memory, acknowledge)


def save_some(memory, acknowledge):
    batch = f"b{secrets.token_hex(6)}"
    memory.save_many([{"text": f"Part {part} of {batch}", "tags": [batch]} for part in range(4)])
    acknowledge("saved", batch)


def count_up(memory, acknowledge):
    """Three notes that change together, and that every writer competes for."""
    note = memory.notes.read(COUNTERS[0])
    count = int(note.text) + 1
    memory.notes.write_many([{"path": path, "text": str(count), "version": note.version} for path in COUNTERS])
    acknowledge("counted", count)


def erase_one(memory, acknowledge):
    receipt = memory.save(f"Passing thought {secrets.token_hex(6)}")
    memory.erase(receipt.id)
    acknowledge("erased", receipt.id)


def fill_the_disk(location, journal, file_limit):
    """Saves until it is refused, with files limited to this size. Then it has room again, and saves once more."""
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    events = []
    with wellkept.open(location, worker=False, encoder="none") as store:
        memory = store.memory(user="ana")
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, hard))
        try:
            for _ in itertools.count():
                save_some(memory, lambda *event: events.append(event))
        except wellkept.Unavailable as error:
            events.append(("refused", str(error)))
        events.append(("still read", len(memory.search("Part"))))
        resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
        save_some(memory, lambda *event: events.append(event))
    journal.write_text("".join(json.dumps(event) + "\n" for event in events))


def events_in(journal, kind):
    lines = journal.read_text().splitlines(keepends=True) if journal.exists() else []
    return [value for name, value in (json.loads(line) for line in lines if line.endswith("\n")) if name == kind]


def assert_nothing_lost_or_half_done(location, journal):
    with wellkept.open(location, worker=False, encoder="none") as store:
        memory, facts, cursor = store.memory(user="ana"), [], None
        while True:
            facts += (page := memory.list(kinds=["fact"], limit=1_000, cursor=cursor))
            if not (cursor := page.cursor):
                break
        batches = {tag: len(list(parts)) for tag, parts in itertools.groupby(sorted(t for f in facts for t in f.tags))}
        assert set(events_in(journal, "saved")) <= set(batches)
        assert set(batches.values()) == {4}
        for batch in events_in(journal, "saved")[-20:]:
            assert sum(batch in hit.text for hit in memory.search(batch)) == 4
        assert not set(events_in(journal, "erased")) & {fact.id for fact in facts}

        counted, notes = events_in(journal, "counted"), [memory.notes.read(path) for path in COUNTERS]
        assert len(counted) == len(set(counted))
        assert {(note.text, note.version) for note in notes} == {(notes[0].text, int(notes[0].text) + 1)}
        assert int(notes[0].text) >= max(counted, default=0)

        with store.core.database.read() as conn:
            audited = {(row.target_id, row.version) for row in conn.execute(audit.select())}
            assert {(row.entry_id, row.version) for row in conn.execute(revisions.select())} <= audited
        assert store.doctor(repair=False).healthy
