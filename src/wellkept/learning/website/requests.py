"""The workspace's website: the setting, onboarding's one question, and asking for a run."""

from dataclasses import replace

from sqlalchemy import Connection

from wellkept.access.administration import configure_space
from wellkept.access.rights import MANAGER, WRITER
from wellkept.access.view import View
from wellkept.entries.caller import Caller, Core
from wellkept.learning import control, models, workers
from wellkept.learning.company import studies
from wellkept.learning.website.addresses import site_of, website_url
from wellkept.storage.schema.company import studies as study_rows
from wellkept.types.company import Study, WebsiteStatus
from wellkept.types.errors import Conflict, Invalid
from wellkept.types.ids import new_id, now
from wellkept.types.learning import Autonomy


def status(conn: Connection, view: View) -> WebsiteStatus:
    settings = view.workspace.settings
    last = conn.execute(studies.of_kind(view, "website").limit(1)).first()
    return WebsiteStatus(
        settings.get("website"),
        studies.holds_role(view, MANAGER) and not settings.get("website_asked"),
        studies.report_of(conn, view, last) if last and view.memory_on and studies.holds_role(view, WRITER) else None,
    )


def configure(conn: Connection, view: View, website: str | None) -> None:
    studies.require_role(view, MANAGER)
    url = website_url(website) if website else None
    configure_space(conn, view, view.workspace, {"website": url, "website_asked": True})


def learn(caller: Caller, website: str | None, autonomy: Autonomy | None) -> Study:
    core = caller.core
    with caller.writing() as (conn, view):
        studies.require_role(view, MANAGER)
        control.require_source(view, "website")
        if not (given := website or view.workspace.settings.get("website")):
            raise Invalid("This workspace has no website yet. Give one, such as example.com.")
        url = website_url(given)
        if autonomy is None or _has_worker(conn, view):
            studies.mandate(conn, core, view, "website")
        else:
            # Both of these sources are read only when a person asks, so this starts no learning from conversations.
            workers.activate(conn, core, view, "workspace", None, autonomy, ["website", "research"], skills=False)
        configure(conn, view, url)
        study = _start(conn, core, view, url)
    core.wake_worker()
    return study


def learn_for_new_workspace(caller: Caller, workspace: str, website: str) -> None:
    """Giving a website with a new workspace activates its worker, with its creator as the owner."""
    actor = replace(caller.actor.acting_directly(), workspace=workspace)
    learn(replace(caller, actor=actor), website, "full")


def check_for_new_workspace(view: View, website: str) -> None:
    """Before the workspace is made, so that a refusal leaves nothing behind."""
    website_url(website)
    control.require_source(view, "website")


def cancel(conn: Connection, view: View) -> None:
    studies.require_role(view, MANAGER)
    if (last := conn.execute(studies.of_kind(view, "website").limit(1)).first()) is None:
        raise Conflict("The website has not been read, so there is nothing to cancel.")
    studies.cancel(conn, view, last)


def _has_worker(conn: Connection, view: View) -> bool:
    return any(worker.service.endswith(view.workspace.id) for worker in workers.listing(conn, view))


def _start(conn: Connection, core: Core, view: View, url: str) -> Study:
    study_id = new_id()
    row = {"org_id": view.org_id, "id": study_id, "space_id": view.workspace.id, "starter_id": view.person_id}
    about = {"kind": "website", "name": site_of(url), "website": url, "method": models.method(core.settings)}
    conn.execute(study_rows.insert(), row | about | {"state": "draft", "started_at": now()})
    return studies.start(conn, view, "website", study_id)
