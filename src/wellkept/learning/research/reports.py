"""Reading, cancelling and deleting research runs."""

from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.rights import MANAGER, WRITER
from wellkept.access.view import View
from wellkept.entries import erase, report_erasure
from wellkept.entries.caller import Caller
from wellkept.learning.company import studies
from wellkept.storage.schema.company import studies as study_rows
from wellkept.storage.schema.company import study_findings
from wellkept.types.company import ReportDeletion, Study
from wellkept.types.errors import Forbidden, NotFound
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
        if blocked := report_erasure.blocked(conn, view, row):
            return ReportDeletion("blocked", blocked, facts, ["Nothing was deleted.", blocked[0].reason])
        report_erasure.erase_report(conn, view, row)
    erase.finish_erasing(caller.core)
    remains = [f"Its facts stay in memory with their quotes ({len(facts)}). Forget or erase them there."] * bool(facts)
    remains += ["Files that it reused stay with the runs that they were uploaded for."] * bool(row.reused)
    remains += [f"What {row.provider} received is under that provider's own terms."] * bool(row.provider)
    remains += ["Other reports, downloaded PDFs, earlier backups and the audit log's ids are unchanged."]
    return ReportDeletion("deleted", [], facts, remains)
