"""A study is one run of website learning or of research: who may have one, its state, and its report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Select, and_, select

from wellkept.access import audit
from wellkept.access.actor import Actor
from wellkept.access.rights import MANAGER, WRITER
from wellkept.access.view import View
from wellkept.entries.caller import Caller, Core
from wellkept.learning import workers
from wellkept.storage import jobs
from wellkept.storage.jobs import Job, LeaseLost
from wellkept.storage.schema.access import organizations, principals, spaces
from wellkept.storage.schema.company import studies, study_findings
from wellkept.storage.schema.jobs import jobs as job_rows
from wellkept.types.company import Consulted, Finding, Report, Study
from wellkept.types.errors import Conflict, Forbidden
from wellkept.types.ids import now

StudyKind = Literal["website", "research"]

_STARTER = and_(principals.c.org_id == studies.c.org_id, principals.c.id == studies.c.starter_id)
_JOB = and_(job_rows.c.org_id == studies.c.org_id, job_rows.c.subject == studies.c.id)
_ROWS = (
    select(studies, principals.c.label.label("starter"), job_rows.c.state.label("job_state"), job_rows.c.error)
    .outerjoin(principals, _STARTER)
    .outerjoin(job_rows, _JOB)
)


def holds_role(view: View, rank: int) -> bool:
    return view.is_person and (view.admin or view.rank(view.workspace.id) >= rank)


def require_role(view: View, rank: int, *, changing: bool = True) -> None:
    if not holds_role(view, rank) or (changing and view.actor.read_only):
        role = "manager" if rank == MANAGER else "writer"
        raise Forbidden(f"Only a {role} of the workspace, acting directly, can do this.")


def mandate(conn: Connection, core: Core, view: View, kind: StudyKind) -> workers.Mandate:
    """Raises Forbidden, with the reason, unless this person may have such a study done now."""
    require_role(view, MANAGER if kind == "website" else WRITER)
    return workers.mandate_for(conn, core, view, view.workspace, kind)


def of_kind(view: View, kind: StudyKind) -> Select[*tuple[Any, ...]]:
    """The workspace's, newest first, without drafts."""
    here = _ROWS.where(studies.c.org_id == view.org_id, studies.c.space_id == view.workspace.id)
    return here.where(studies.c.kind == kind, studies.c.state != "draft").order_by(studies.c.started_at.desc())


def start(conn: Connection, view: View, kind: StudyKind, study_id: str) -> Study:
    """Turns a draft into a queued run. Wake the worker after the commit."""
    if conn.execute(of_kind(view, kind).where(job_rows.c.state != "failed")).first():
        raise Conflict(f"A {kind} run is under way in this workspace. Wait for it, or cancel it.")
    conn.execute(studies.update().filter_by(org_id=view.org_id, id=study_id).values(state="started", started_at=now()))
    drop_job(conn, view.org_id, study_id)
    jobs.enqueue(conn, view.org_id, f"{kind}.run", study_id, space_id=view.workspace.id)
    audit.record(conn, view, f"{kind}.start", study_id, view.workspace.id)
    return describe(conn, view, conn.execute(of_kind(view, kind).where(studies.c.id == study_id)).all())[0]


def cancel(conn: Connection, view: View, row: Any) -> None:
    if row.state != "started":
        raise Conflict("This run has ended already, so nothing was cancelled.")
    drop_job(conn, view.org_id, row.id)
    conn.execute(studies.update().filter_by(org_id=view.org_id, id=row.id).values(state="cancelled"))
    audit.record(conn, view, f"{row.kind}.cancel", row.id, row.space_id)


def drop_job(conn: Connection, org_id: str, study_id: str) -> None:
    """A worker that holds the job loses its lease, and with it the right to publish."""
    conn.execute(job_rows.delete().filter_by(org_id=org_id, subject=study_id))


def describe(conn: Connection, view: View, rows: Sequence[Any]) -> list[Study]:
    if not rows:
        return []
    done = of_kind(view, rows[0].kind).where(studies.c.state == "done").order_by(None)
    active = conn.execute(done.order_by(studies.c.completed_at.desc()).limit(1)).first()
    return [
        Study(
            row.id,
            row.name,
            row.website,
            (row.job_state or "failed") if row.state == "started" else row.state,
            row.method,
            active is not None and row.id == active.id,
            "owner" if row.starter == "" else row.starter,
            row.started_at,
            row.completed_at,
            row.error,
        )
        for row in rows
    ]


def report_of(conn: Connection, view: View, row: Any) -> Report:
    rows = conn.execute(select(study_findings).filter_by(org_id=view.org_id, study_id=row.id).order_by("number"))
    findings = [Finding(r.text, r.quote, r.topic, r.source, r.url, r.entry_id, r.outcome) for r in rows]
    sources = [Consulted(**source) for source in row.sources or ()]
    return Report(describe(conn, view, [row])[0], row.focus, findings, sources, row.questions or [])


@dataclass(frozen=True)
class Running:
    """A study in a worker's hands."""

    job: Job
    row: Any
    starter: Caller

    @classmethod
    def of(cls, core: Core, job: Job) -> "Running":
        labels = (organizations.c.label.label("org"), spaces.c.name.label("workspace"))
        found = (
            _ROWS.add_columns(*labels)
            .join(organizations, organizations.c.id == studies.c.org_id)
            .join(spaces, and_(spaces.c.org_id == studies.c.org_id, spaces.c.id == studies.c.space_id))
            .where(studies.c.org_id == job.org_id, studies.c.id == job.subject)
        )
        with core.database.read() as conn:
            row = conn.execute(found).first()
        if row is None:
            raise LeaseLost
        if row.starter is None:
            raise Forbidden("Whoever started this run has been erased. Start another.")
        actor = Actor("user", row.org, row.workspace, user=row.starter or None, owner=not row.starter)
        return cls(job, row, Caller(core, actor))

    def permitted(self, conn: Connection, view: View) -> workers.Mandate:
        """`view` is the starter's. Raises LeaseLost once the run is cancelled, and Forbidden once a right is gone."""
        if conn.execute(select(job_rows.c.id).where(self.job.row)).first() is None:
            raise LeaseLost
        if self.row.provider is not None and self.row.provider != approved_provider(view):
            raise Forbidden("The provider is no longer approved for research. Ask an administrator.")
        return mandate(conn, self.starter.core, view, self.row.kind)

    def check(self) -> workers.Mandate:
        """Call this before each request to the website or the model."""
        with self.starter.reading() as (conn, view):
            return self.permitted(conn, view)


def approved_provider(view: View) -> str | None:
    provider: str | None = view.org_settings.get("research", {}).get("provider")
    return provider
