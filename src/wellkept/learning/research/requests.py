"""From a request to a run: the provider's approval, the disclosure, and the person's confirmation of it."""

import hmac
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.administration import configure_org, require_admin
from wellkept.access.view import View
from wellkept.entries import report_erasure
from wellkept.entries.caller import Caller, Core
from wellkept.entries.writing.secrets import refuse_secrets
from wellkept.learning import models
from wellkept.learning.company import studies
from wellkept.learning.research import inputs
from wellkept.learning.website.addresses import website_url
from wellkept.learning.workers import Mandate
from wellkept.storage import jobs
from wellkept.storage.jobs import Job
from wellkept.storage.schema.company import studies as study_rows
from wellkept.storage.schema.company import study_inputs
from wellkept.types.company import Attachment, Disclosure, ResearchSettings, Study
from wellkept.types.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.types.ids import new_id, now

_DRAFT_LIFE = timedelta(hours=24)


def provider_of(model: models.Model | None) -> str | None:
    return f"{model.name} at {model.host}" if model else None


def settings(conn: Connection, core: Core, view: View) -> ResearchSettings:
    provider, obstacle = provider_of(models.configured(core)), None
    try:
        _ready(conn, core, view)
    except Forbidden as error:
        obstacle = str(error)
    approved = provider in (None, studies.approved_provider(view))
    return ResearchSettings(provider if view.is_person else None, approved, obstacle)


def approve(conn: Connection, core: Core, view: View, provider: str) -> None:
    require_admin(view)
    if (current := provider_of(models.configured(core))) is None:
        raise Invalid("No model is configured, so nothing is sent anywhere and there is no provider to approve.")
    if provider != current:
        raise Conflict(f"The configured provider is '{current}'. Name exactly that to approve it.")
    configure_org(conn, view, "research", {"provider": provider})


def prepare(
    caller: Caller, name: str, website: str, focus: str, context: str, files: Sequence[Attachment], reuse: bool
) -> Disclosure:
    core = caller.core
    with caller.reading() as (conn, view):
        _ready(conn, core, view)
    name, focus, url = " ".join(name.split()), " ".join(focus.split()), website_url(website)
    if not name:
        raise Invalid("The company's name is empty. Give it.")
    refuse_secrets(name, "name")
    refuse_secrets(focus, "focus")
    given = [*inputs.read_context(context), *inputs.read_files(files, f"{name} {focus}", view.limits)]
    with caller.writing() as (conn, view):
        for earlier in conn.execute(_drafts(view)).all():
            report_erasure.remove(conn, view.org_id, earlier.id)
        study_id, place = new_id(), {"org_id": view.org_id, "space_id": view.workspace.id}
        about = {"kind": "research", "name": name, "website": url, "focus": focus, "method": models.EXTRACTIVE}
        draft = {"id": study_id, "state": "draft", "starter_id": view.person_id, "started_at": now()}
        reused = inputs.earlier_files(conn, view, given) if reuse else []
        conn.execute(study_rows.insert(), place | about | draft | {"reused": reused})
        for number, each in enumerate(given):
            owned = {"id": f"{study_id}/{number}", "study_id": study_id, "person_id": view.person_id}
            conn.execute(study_inputs.insert(), place | owned | asdict(each))
        jobs.enqueue(conn, view.org_id, "research.expire", study_id, run_at=now() + _DRAFT_LIFE)
        return _disclose(conn, core, view, _draft(conn, view, study_id))


def start(caller: Caller, study_id: str, confirmation: str) -> Study:
    core = caller.core
    with caller.writing() as (conn, view):
        disclosure = _disclose(conn, core, view, _draft(conn, view, study_id))
        if not hmac.compare_digest(disclosure.confirmation.encode(), confirmation.encode()):
            raise Conflict("This confirmation is not for what would happen now. Prepare the request again and read it.")
        confirmed = {"provider": disclosure.provider, "method": models.method(core.settings)}
        conn.execute(study_rows.update().filter_by(org_id=view.org_id, id=study_id).values(confirmed))
        study = studies.start(conn, view, "research", study_id)
    core.wake_worker()
    return study


def expire_job(core: Core, job: Job) -> None:
    """A request that nobody confirmed does not keep its files."""
    with core.database.write() as conn:
        job.finish(conn)  # Confirming deletes this job, so the study is still a draft.
        report_erasure.remove(conn, job.org_id, job.subject)


def _ready(conn: Connection, core: Core, view: View) -> tuple[Mandate, str | None]:
    mandate, provider = studies.mandate(conn, core, view, "research"), provider_of(models.configured(core))
    if provider not in (None, studies.approved_provider(view)):
        raise Forbidden(
            f"'{provider}' is not approved for research. An administrator can do so with research.approve_provider."
        )
    return mandate, provider


def _drafts(view: View) -> Any:
    theirs = {"org_id": view.org_id, "space_id": view.workspace.id, "starter_id": view.person_id}
    return select(study_rows).filter_by(**theirs, kind="research", state="draft")


def _draft(conn: Connection, view: View, study_id: str) -> Any:
    if (row := conn.execute(_drafts(view).filter_by(id=study_id)).first()) is None:
        raise NotFound("No request of yours waits under this id. It may have started, expired or been replaced.")
    return row


def _disclose(conn: Connection, core: Core, view: View, draft: Any) -> Disclosure:
    mandate, provider = _ready(conn, core, view)
    given = inputs.of_study(conn, draft)
    files, has_context = [row for row in given if row.name], any(row.name is None for row in given)
    said = [f"About twelve public pages of {draft.website} are read. That site sees this server's address."]
    if provider is None:
        said.append("No model provider receives anything. Sentences are picked here, by the extractive method.")
    else:
        sent = ["the company's name", *["your focus"] * bool(draft.focus), *["your private context"] * has_context]
        sent += ["the text of those pages", *["the text of the files below"] * bool(files)]
        said.append(f"{provider} receives {', '.join(sent)}, and earlier findings about this site.")
    for row in files:
        which = "file" if row.study_id == draft.id else "earlier file"
        said.append(f"The {which} {row.name} is read, and may be quoted in findings. {row.notice or ''}".strip())
    waits = mandate.needs_review or view.workspace.settings.get("review")
    said.append(
        f"Findings about {draft.name} become facts that everyone in the workspace can read, "
        + ("once a reviewer approves them." if waits else "without review.")
    )
    said.append("The workspace's writers can read the report, with the focus and the names of the files.")
    said += [
        f"Your private context is not published, and is not in the report. {row.notice or ''}".strip()
        for row in given
        if row.name is None
    ]
    return Disclosure(draft.id, provider, said, view.keyed_hash("research", draft.id, *said))
