"""The queue, with handlers of the tests' own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest

import wellkept
from wellkept.storage import jobs
from wellkept.storage.location import open_database
from wellkept.storage.schema.jobs import jobs as job_rows
from wellkept.storage.schema.jobs import store_facts
from wellkept.storage.worker import Worker


@pytest.fixture
def database(location):
    with closing(open_database(location)) as opened:
        yield opened


def enqueue(database, *subjects):
    with database.write() as conn:
        for subject in subjects:
            jobs.enqueue(conn, "org", "note", subject)


def take_effect(database, job):
    with database.write() as conn:
        conn.execute(store_facts.insert().values(name=f"{job.subject} {job.lease}", value=job.subject))
        job.finish(conn)


def rows(database, table):
    with database.read() as conn:
        return conn.execute(table.select()).all()


def test_several_workers_run_each_job_once(database, location):
    subjects, started = [str(number) for number in range(60)], []
    enqueue(database, *subjects)

    def work(own):
        Worker(own, {"note": lambda job: (started.append(job.subject), take_effect(own, job))}).drain()

    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        list(pool.map(work, [stack.enter_context(closing(open_database(location))) for _ in range(4)]))

    assert sorted(started) == sorted(row.value for row in rows(database, store_facts)) == sorted(subjects)


def test_a_worker_that_outlives_its_lease_has_no_effect(database, monkeypatch):
    enqueue(database, "a")
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "LEASE", timedelta(0))
        frozen = jobs.claim(database, ["note"])

    Worker(database, {"note": lambda job: take_effect(database, job)}).drain()
    with pytest.raises(jobs.LeaseLost):
        take_effect(database, frozen)

    assert len(rows(database, store_facts)) == 1


def test_a_job_that_keeps_killing_its_worker_is_shown_as_failed(database, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE", timedelta(0))
    enqueue(database, "a")

    claimed = [jobs.claim(database, ["note"]) is not None for _ in range(jobs.ATTEMPTS + 1)]

    assert claimed == [True] * jobs.ATTEMPTS + [False]
    assert [(row.state, "stopped" in row.error) for row in rows(database, job_rows)] == [("failed", True)]


def test_an_outage_is_retried_and_a_stranger_s_message_is_not_stored(database):
    errors = [ValueError("Zorblat is leaving"), wellkept.Unavailable("Down."), wellkept.Unavailable("Down.")]

    def fail(job):
        raise errors.pop()

    enqueue(database, "a")
    Worker(database, {"note": fail}).drain()

    [row] = rows(database, job_rows)
    assert (errors, row.state) == ([], "failed")
    assert "ValueError" in row.error and "Zorblat" not in row.error
