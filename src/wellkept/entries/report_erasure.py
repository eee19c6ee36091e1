"""Erases research reports. They are not entries, but retention rules, holds and restores treat them as documents."""

from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, and_, select

from wellkept.access import audit
from wellkept.access.view import View
from wellkept.entries import erase, retention
from wellkept.storage import jobs
from wellkept.storage.schema.company import studies, study_findings, study_inputs
from wellkept.storage.schema.entries import erasures
from wellkept.storage.schema.jobs import jobs as job_rows
from wellkept.storage.schema.retention import holds
from wellkept.types.records import Blocked


def blocked(conn: Connection, view: View, row: Any) -> list[Blocked]:
    """A report counts as a document of the workspace, written by whoever started it."""
    if conn.execute(select(holds.c.id).filter_by(org_id=view.org_id, target_id=row.starter_id)).first():
        return [Blocked(row.id, "Whoever started it is under a legal hold.")]
    dated = row.completed_at or row.started_at
    as_entry = SimpleNamespace(id=row.id, space_id=row.space_id, kind="document", updated_at=dated)
    return retention.blocked(conn, view, [as_entry])


def erase_report(conn: Connection, view: View, row: Any) -> None:
    """Of a report that the caller has checked the right and the retention of. Call `finish_erasing` after commit."""
    remove(conn, view.org_id, row.id)
    erase.remember_erased(conn, view.org_id, [(row.id, row.space_id)])
    audit.record(conn, view, "research.delete", row.id, row.space_id)


def remove(conn: Connection, org_id: str, study_id: str) -> None:
    """With its job, files and private context. It checks nothing."""
    conn.execute(job_rows.delete().filter_by(org_id=org_id, subject=study_id))
    for table in (study_inputs, study_findings):
        conn.execute(table.delete().filter_by(org_id=org_id, study_id=study_id))
    conn.execute(studies.delete().filter_by(org_id=org_id, id=study_id))
    jobs.enqueue(conn, org_id, erase.SCRUB_JOB, org_id)


def erase_again(conn: Connection) -> None:
    """Those that a restore has brought back."""
    same = and_(studies.c.org_id == erasures.c.org_id, studies.c.id == erasures.c.entry_id)
    for org_id, study_id in conn.execute(select(*studies.c["org_id", "id"]).join_from(studies, erasures, same)).all():
        remove(conn, org_id, study_id)
