"""Reading, cancelling and deleting research runs."""

from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.rights import MANAGER, WRITER
from wellkept.access.view import View
from wellkept.entries import erase, retention
from wellkept.entries.caller import Caller
from wellkept.learning.company import studies
from wellkept.storage import jobs
from wellkept.storage.schema.company import studies as study_rows
from wellkept.storage.schema.company import study_findings, study_inputs
from wellkept.storage.schema.retention import holds
from wellkept.types.company import ReportDeletion, Study
from wellkept.types.errors import Forbidden, NotFound
from wellkept.types.records import Blocked
from wellkept.types.results import Page, offset_of


def find(conn: Connection, view: View, study_id: str) -> Any:
    row = conn.execute(studies.of_kind(view, "research").where(study_rows.c.id == study_id)).first()
    if row is None or not studies.holds_role(view, WRITER):
        raise NotFound("There is no research run with this id. The history lists them.")
    return row


def readable(conn: Connection, view: View, study_id: str) -> Any:
    """A report repeats the workspace's facts, so it is closed while they are."""
    row = find(conn, view, study_id)
    if not view.memory_on:
        raise Forbidden("Memory is off here, so reports can't be read.")
    return row


def history(conn: Connection, view: View, cursor: str | None, limit: int) -> Page[Study]:
    studies.require_role(view, WRITER, changing=False)
    offset = offset_of(cursor)
    rows = conn.execute(studies.of_kind(view, "research").offset(offset).limit(limit + 1)).all()
    return Page(studies.describe(conn, view, rows[:limit]), str(offset + limit) if len(rows) > limit else None)


def cancel(conn: Connection, view: View, study_id: str) -> None:
    row = find(conn, view, study_id)
    studies.require_role(view, WRITER if row.starter_id == view.person_id else MANAGER)
    studies.cancel(conn, view, row)


def delete(caller: Caller, study_id: str) -> ReportDeletion:
    with caller.writing() as (conn, view):
        row = find(conn, view, study_id)
        studies.require_role(view, MANAGER)
        cited = select(study_findings.c.entry_id).filter_by(org_id=view.org_id, study_id=row.id)
        facts = sorted(set(conn.scalars(cited)))
        if blocked := _blocked(conn, view, row):
            return ReportDeletion("blocked", blocked, facts, ["Nothing was deleted.", blocked[0].reason])
        remove(conn, view.org_id, row.id)
        audit.record(conn, view, "research.delete", row.id, row.space_id)
    erase.finish_erasing(caller.core)
    remains = [f"Its facts stay in memory with their quotes ({len(facts)}). Forget or erase them there."] * bool(facts)
    remains += ["Files that it reused stay with the runs that they were uploaded for."] * bool(row.reused)
    remains += [f"What {row.provider} received is under that provider's own terms."] * bool(row.provider)
    remains += ["Other reports, downloaded PDFs, earlier backups and the audit log's ids are unchanged."]
    return ReportDeletion("deleted", [], facts, remains)


def remove(conn: Connection, org_id: str, study_id: str) -> None:
    """With its files and private context. It checks nothing."""
    studies.drop_job(conn, org_id, study_id)
    for table in (study_inputs, study_findings):
        conn.execute(table.delete().filter_by(org_id=org_id, study_id=study_id))
    conn.execute(study_rows.delete().filter_by(org_id=org_id, id=study_id))
    jobs.enqueue(conn, org_id, erase.SCRUB_JOB, org_id)


def _blocked(conn: Connection, view: View, row: Any) -> list[Blocked]:
    """A report counts as a document of the workspace, written by whoever started it."""
    if conn.execute(select(holds.c.id).filter_by(org_id=view.org_id, target_id=row.starter_id)).first():
        return [Blocked(row.id, "Whoever started it is under a legal hold.")]
    dated = row.completed_at or row.started_at
    as_entry = SimpleNamespace(id=row.id, space_id=row.space_id, kind="document", updated_at=dated)
    return retention.blocked(conn, view, [as_entry])
