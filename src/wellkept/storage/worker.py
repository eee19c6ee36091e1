"""Runs queued jobs, on a background thread or on the caller's."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from wellkept.storage import jobs
from wellkept.storage.database import Database
from wellkept.storage.jobs import Job, Later, LeaseLost
from wellkept.types.errors import Error, Unavailable

Handler = Callable[[Job], None]

_log = logging.getLogger("wellkept")
_POLL_SECONDS = 1.0


class Worker:
    def __init__(self, database: Database, handlers: Mapping[str, Handler]) -> None:
        self._database = database
        self._handlers = handlers
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._running: dict[str, Job] = {}

    def start(self) -> None:
        self._thread = threading.Thread(target=self.serve, name="wellkept-worker", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        """Give a running job a moment to end, then hand it back, so that nobody waits for its lease."""
        self._stopping.set()
        self._wake.set()
        if self._thread:
            self._thread.join(timeout=1)
        for job in list(self._running.values()):
            with suppress(Unavailable), self._database.write() as conn:
                jobs.postpone(conn, job, Later("Its worker was stopped.", 0))

    def serve(self) -> None:
        paused = False
        while not self._stopping.is_set():
            self._wake.clear()
            try:
                if self.run_one():
                    continue
                paused = False
            except Unavailable as error:
                if not paused and not self._stopping.is_set():
                    _log.warning("Background work is paused. %s", error)
                paused = True
            self._wake.wait(_POLL_SECONDS)

    def drain(self, timeout: float | None = None) -> None:
        """Work alongside the other workers until no job is due, running or about to be retried."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            if not self.run_one():
                with self._database.read() as conn:
                    if not jobs.any_in_hand(conn, self._handlers):
                        return
                time.sleep(0.02)
            if deadline is not None and time.monotonic() > deadline:
                raise Unavailable(f"Background work is still going after {timeout:g} s. Wait again, or see its status.")

    def run_one(self) -> bool:
        job = jobs.claim(self._database, self._handlers)
        if job is None:
            return False
        try:
            with self._holding(job):
                self._handlers[job.kind](job)
            with self._database.write() as conn:
                job.finish(conn)
        except LeaseLost:
            pass  # It finished in its own transaction, or it is no longer ours.
        except Later as later:
            with self._database.write() as conn:
                jobs.postpone(conn, job, later)
        except Exception as error:
            self._fail(job, error)
        return True

    def _fail(self, job: Job, error: Exception) -> None:
        # Our own messages never quote stored text. Other libraries' may, so only their type is kept.
        ours = isinstance(error, Error)
        if not ours:
            _log.exception("The job %s (%s) failed.", job.id, job.kind)
        reason = str(error) if ours else f"An unexpected {type(error).__name__}; the worker's log has the details."
        with self._database.write() as conn:
            jobs.fail(conn, job, reason, final=ours and not isinstance(error, Unavailable))

    @contextmanager
    def _holding(self, job: Job) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(jobs.LEASE.total_seconds() / 3):
                with suppress(LeaseLost, Unavailable), self._database.write() as conn:
                    job.renew(conn)

        self._running[job.id] = job
        threading.Thread(target=renew, name="wellkept-lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            del self._running[job.id]
