"""Background work as people see it. Administrators see the organization's, and everyone sees their own."""

from typing import Any

from sqlalchemy import Connection, and_, select, true

from wellkept.access import audit
from wellkept.access.view import View
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.jobs import jobs
from wellkept.types.errors import Forbidden, NotFound
from wellkept.types.governance import JobInfo
from wellkept.types.ids import now
from wellkept.types.results import Page


def list_jobs(conn: Connection, view: View, state: str | None, cursor: str | None, limit: int) -> Page[JobInfo]:
    found = select(jobs).where(_seen_by(view), jobs.c.id < (cursor or "~"), jobs.c.state == state if state else true())
    rows = conn.execute(found.order_by(jobs.c.id.desc()).limit(limit + 1)).all()
    listed = [
        JobInfo(r.id, r.kind, r.state, r.attempts, r.progress, r.error, r.run_at, r.created_at) for r in rows[:limit]
    ]
    return Page(listed, rows[limit - 1].id if len(rows) > limit else None)


def retry(conn: Connection, view: View, job_id: str) -> None:
    if view.actor.read_only:
        raise Forbidden("This handle is read-only. Ask the host for one that can write.")
    failed = jobs.update().where(_seen_by(view), jobs.c.id == job_id, jobs.c.state == "failed")
    if not conn.execute(failed.values(state="queued", attempts=0, error=None, run_at=now())).rowcount:
        raise NotFound("There is no failed job with this id. List the jobs to see those that failed.")
    audit.record(conn, view, "job.retry", job_id)


def _seen_by(view: View) -> Any:
    if not view.is_person:
        raise Forbidden("Only a person, acting directly, can see or retry background work.")
    own = select(spaces.c.id).filter_by(org_id=view.org_id, person_id=view.person_id)
    return and_(jobs.c.org_id == view.org_id, true() if view.admin else jobs.c.space_id.in_(own))
