"""No acknowledged write is lost, and none is half applied. WELLKEPT_TEST_KILLS=200 runs the long kill test."""

import json
import os
import random
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import make_url, text

import wellkept
from tests.storage import writers
from tests.storage.writers import assert_nothing_lost_or_half_done, events_in
from tests.support.traces import traces_of
from wellkept.storage.schema.entries import entries

MIB = 1024 * 1024


def until(condition):
    while not condition():  # The suite's own timeout ends a wait that is in vain.
        time.sleep(0.005)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_writers_that_are_killed_at_random_moments_lose_nothing(new_location, tmp_path, kind):
    location, journal, chance = new_location(kind), tmp_path / "journal", random.Random(0)
    writers.prepare(location)

    def start():
        process = writers.processes.Process(target=writers.write_for_ever, args=(location, journal), daemon=True)
        process.start()
        return process

    running = [start() for _ in range(4)]
    try:
        until(lambda: events_in(journal, "saved") and events_in(journal, "counted"))
        for _ in range(int(os.environ.get("WELLKEPT_TEST_KILLS", 10))):
            victim = running[chance.randrange(len(running))]
            if chance.random() < 0.9:  # The rest may die while they open the store.
                until(lambda: victim.pid in events_in(journal, "started") or not victim.is_alive())  # noqa: B023
            time.sleep(chance.uniform(0, 0.2))
            assert all(process.is_alive() for process in running), "A writer failed by itself."
            victim.kill()
            victim.join()
            running[running.index(victim)] = start()
    finally:
        for process in running:
            process.kill()
            process.join()

    assert_nothing_lost_or_half_done(location, journal)


def test_a_full_disk_refuses_writes_until_there_is_room(new_location, tmp_path):
    location, journal = new_location("sqlite"), tmp_path / "journal"
    writers.prepare(location)

    process = writers.processes.Process(target=writers.fill_the_disk, args=(location, journal, 2 * MIB))
    process.start()
    process.join()

    assert process.exitcode == 0
    assert "disk" in events_in(journal, "refused")[0]
    assert events_in(journal, "still read") == [10]
    assert_nothing_lost_or_half_done(location, journal)


def test_a_full_disk_on_the_server_refuses_writes_until_there_is_room(cluster):
    cluster.crash()
    cluster.start(file_limit=17 * MIB)  # Just above the size of one file of its log.
    with wellkept.open(cluster.url, worker=False, encoder="none") as store:
        memory, saved = store.memory(user="ana"), []

        def save():
            padding = [{"padding": secrets.token_hex(30_000)} for _ in range(10)]
            return memory.save_many([{"text": secrets.token_hex(4), "metadata": each} for each in padding])

        with pytest.raises(wellkept.Unavailable, match="could not extend file"):
            while True:
                saved += save()
        assert memory.get(saved[0].id).text == saved[0].statement

        cluster.crash()
        cluster.start()
        saved += save()

        assert {entry.id for entry in memory.list(limit=1_000)} == {receipt.id for receipt in saved}
        assert store.doctor(repair=False).findings == []


def test_a_database_crash_under_load_loses_nothing_and_needs_no_reopening(cluster, tmp_path):
    journal, stop, outages = tmp_path / "journal", threading.Event(), []
    writers.prepare(cluster.url)

    def work(memory):
        with journal.open("a", buffering=1) as file:
            while not stop.is_set():
                try:
                    write = random.choice([writers.save_some, writers.count_up])
                    write(memory, lambda *event: file.write(json.dumps(event) + "\n"))
                except wellkept.Conflict:
                    pass
                except wellkept.Unavailable as error:
                    outages.append(str(error))
                    time.sleep(0.05)

    def more_saves():
        before = len(events_in(journal, "saved"))
        until(lambda: len(events_in(journal, "saved")) > before + 5 or any(each.done() for each in working))

    with wellkept.open(cluster.url, encoder="none") as store, ThreadPoolExecutor() as pool:
        working = [pool.submit(work, store.memory(user="ana")) for _ in range(3)]
        try:
            for _ in range(2):
                more_saves()
                cluster.crash()
                with pytest.raises(wellkept.Unavailable):  # Never an empty result.
                    store.memory(user="ana").search("Part")
                cluster.start()
            more_saves()
        finally:
            stop.set()
        for each in working:
            each.result()

    assert outages
    assert not any(make_url(cluster.url).password in outage for outage in outages)
    assert_nothing_lost_or_half_done(cluster.url, journal)


def disconnect(postgres, location):
    statement = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
    postgres.execute(statement, make_url(location).database)


def test_a_connection_that_was_lost_while_idle_is_replaced_unnoticed(postgres, new_location):
    location = new_location("postgres")
    with wellkept.open(location, worker=False, encoder="none") as store:
        memory = store.memory(user="ana")
        memory.save("Dock 4 opens at 6")

        disconnect(postgres, location)
        memory.save("Dock 5 opens at 7")
        disconnect(postgres, location)

        assert len(memory.search("dock")) == 2


def test_a_connection_that_is_lost_during_a_write_undoes_it(postgres, new_location):
    location = new_location("postgres")
    with wellkept.open(location, worker=False, encoder="none") as store:
        memory = store.memory(user="ana")
        receipt = memory.save("Dock 4 opens at 6")

        with pytest.raises(wellkept.Unavailable), store.core.database.write() as conn:
            conn.execute(entries.delete())
            disconnect(postgres, location)

        assert memory.get(receipt.id).text == "Dock 4 opens at 6"


def test_a_long_reader_delays_only_the_clearing_of_erased_bytes(new_location):
    with wellkept.open(new_location("sqlite"), worker=False, encoder="none") as store:
        memory = store.memory(user="ana")
        receipt = memory.save("Zorblat is leaving")

        with store.core.database.read() as conn:
            conn.execute(entries.select()).all()
            assert memory.erase(receipt.id).status == "erased"
        store.wait()

        assert traces_of(store, "Zorblat") == []


def test_a_result_that_was_left_half_read_pins_nothing(new_location):
    with wellkept.open(new_location("sqlite"), worker=False, encoder="none") as store:
        memory = store.memory(user="ana")
        receipts = memory.save_many(["Zorblat is leaving", "Dock 4 opens at 6", "Dock 5 opens at 7"])
        with store.core.database.read() as conn:
            abandoned = conn.execute(text("SELECT id FROM entries"))
            abandoned.fetchone()

        memory.erase(receipts[0].id)

        assert traces_of(store, "Zorblat") == []
