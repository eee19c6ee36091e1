"""The job queue: leased rows that commit with the write that causes them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, literal_column, or_, select

from wellkept.storage.database import Database
from wellkept.storage.schema.jobs import jobs
from wellkept.types.ids import new_id, now

LEASE = timedelta(seconds=30)
ATTEMPTS = 3
_FIRST_RETRY = timedelta(milliseconds=250)
# Spelled out, because SQLite uses a partial index only if it can see the constant.
_UNFINISHED = jobs.c.state != literal_column("'failed'")


class Later(Exception):
    """Raised by a job that can't run yet. It costs no attempt, and nobody waits for it."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.delay = timedelta(seconds=seconds)


class LeaseLost(Exception):
    """The job was cancelled or given to another worker, so this run must leave no effect."""


@dataclass(frozen=True)
class Job:
    org_id: str
    id: str
    kind: str
    subject: str
    space_id: str | None
    payload: dict[str, Any]
    attempts: int
    lease: str

    @property
    def row(self) -> ColumnElement[bool]:
        return and_(jobs.c.org_id == self.org_id, jobs.c.id == self.id, jobs.c.lease == self.lease)

    def finish(self, conn: Connection) -> None:
        """Call this in the transaction that holds the job's effects, so that they happen once."""
        if not conn.execute(jobs.delete().where(self.row)).rowcount:
            raise LeaseLost

    def renew(self, conn: Connection, progress: float | None = None) -> None:
        values = {"run_at": now() + LEASE} | ({} if progress is None else {"progress": progress})
        if not conn.execute(jobs.update().where(self.row).values(values)).rowcount:
            raise LeaseLost


def enqueue(
    conn: Connection,
    org_id: str,
    kind: str,
    subject: str,
    payload: dict[str, Any] | None = None,
    *,
    space_id: str | None = None,
    run_at: datetime | None = None,
) -> str:
    """Queue a job. If one of this kind already waits for the subject, it is rescheduled with this payload."""
    values = {"payload": payload or {}, "run_at": run_at or now(), "attempts": 0, "error": None}
    waiting = and_(jobs.c.org_id == org_id, jobs.c.subject == subject, jobs.c.kind == kind, jobs.c.state == "queued")
    if found := conn.scalars(jobs.update().where(waiting).values(values).returning(jobs.c.id)).all():
        return str(found[0])
    job_id = new_id()
    row = {"org_id": org_id, "id": job_id, "kind": kind, "subject": subject, "space_id": space_id, "state": "queued"}
    conn.execute(jobs.insert(), row | values | {"created_at": now()})
    return job_id


def claim(database: Database, kinds: Collection[str]) -> Job | None:
    """Lease the job that has been due longest. A running job whose lease ended is due again."""
    due = select(jobs).where(_among(kinds), jobs.c.run_at <= now()).order_by(jobs.c.run_at).limit(1)
    with database.read() as conn:  # An idle worker must not take the write lock.
        if conn.execute(due).first() is None:
            return None
    with database.write() as conn:
        while row := conn.execute(due.with_for_update(skip_locked=True)).first():
            update = jobs.update().where(jobs.c.org_id == row.org_id, jobs.c.id == row.id)
            if row.attempts >= ATTEMPTS:
                conn.execute(update.values(state="failed", lease=None, error="Its worker stopped before it finished."))
                continue
            job = Job(row.org_id, row.id, row.kind, row.subject, row.space_id, row.payload, row.attempts + 1, new_id())
            conn.execute(update.values(state="running", attempts=job.attempts, lease=job.lease, run_at=now() + LEASE))
            return job
    return None


def fail(conn: Connection, job: Job, reason: str, *, final: bool = False) -> None:
    state = "failed" if final or job.attempts >= ATTEMPTS else "queued"
    run_at = now() + _FIRST_RETRY * 4 ** (job.attempts - 1)
    conn.execute(jobs.update().where(job.row).values(state=state, lease=None, error=reason, run_at=run_at))


def postpone(conn: Connection, job: Job, later: Later) -> None:
    values = {"state": "queued", "lease": None, "attempts": 0, "error": str(later), "run_at": now() + later.delay}
    conn.execute(jobs.update().where(job.row).values(values))


def any_in_hand(conn: Connection, kinds: Collection[str]) -> bool:
    """Whether a job is due, running or about to be retried. Jobs that are scheduled for later don't count."""
    in_hand = or_(jobs.c.run_at <= now(), jobs.c.attempts > 0)
    return conn.execute(select(jobs.c.id).where(_among(kinds), in_hand).limit(1)).first() is not None


def _among(kinds: Collection[str]) -> ColumnElement[bool]:
    return and_(_UNFINISHED, jobs.c.kind.in_(list(kinds)))
