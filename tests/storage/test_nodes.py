"""Two servers and two workers, each a process of its own, on one PostgreSQL database."""

import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import wellkept
from tests.storage.test_faults import until
from tests.support.commands import WELLKEPT


@pytest.fixture
def start(new_location):
    location = new_location("blank postgres")
    with ExitStack() as stack:

        def start_(*command, **settings):
            environment = os.environ | {"WELLKEPT_STORE": location} | settings
            process = subprocess.Popen([*WELLKEPT, *command], env=environment, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start_.location = location
        yield start_


def test_servers_and_workers_share_one_database(start):
    # The servers have no encoder, so a search by meaning works only once the workers have done their jobs.
    servers = [start("serve", "--port", "0", "--no-worker", WELLKEPT_ENCODER="none") for _ in range(2)]
    workers = [start("worker") for _ in range(2)]
    urls = [re.search(r" at (http\S+)", server.stdout.readline())[1] for server in servers]
    with wellkept.open(start.location, worker=False) as store:
        admin, sales = store.admin, store.admin.create_space("Sales")
        admin.invite("ana")
        admin.grant(sales, "writer", user="ana")
        token = store.memory(user="ana").tokens.create().token
        first, second = (wellkept.connect(url, token) for url in urls)

        receipt = first.save("Orvane pays in 45 days", space=sales)
        assert [hit.id for hit in second.search("Orvane")] == [receipt.id]

        until(lambda: not store.memory(user="ana").search("invoices").degraded)
        assert store.memory(user="ana").search("when are invoices settled?")[0].id == receipt.id

        assert first.search("Orvane")
        admin.revoke(sales, user="ana")
        assert first.search("Orvane") == second.search("Orvane") == []

        acknowledged, busy = [], threading.Event()

        def save_until_refused():
            while True:
                number = len(acknowledged)
                try:
                    acknowledged.append(first.save(f"Crate {number}", idempotency_key=f"crate-{number}").id)
                except wellkept.Unavailable:
                    return number
                if number == 10:
                    busy.set()

        with ThreadPoolExecutor() as pool:
            saving = pool.submit(save_until_refused)
            busy.wait(60)
            servers[0].kill()
            cut_off = saving.result()
        # Whether or not the last save went through, its retry on the other server leaves one.
        acknowledged.append(second.save(f"Crate {cut_off}", idempotency_key=f"crate-{cut_off}").id)

        assert sorted(entry.id for entry in second.list(limit=1_000)) == sorted(acknowledged)
        until(lambda: store.status().jobs["queued"] + store.status().jobs["running"] == 0)
        assert [each.problem for each in store.doctor(repair=False).findings if "settings" not in each.problem] == []
        assert [worker.poll() for worker in workers] == [None, None]
