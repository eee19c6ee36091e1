"""Settings: the workspace's switches, background work, retention, the audit log and a person's own data."""

from typing import get_args

from pydantic import TypeAdapter
from starlette.responses import RedirectResponse, Response

from wellkept.types.governance import PersonExport, RetainedKind
from wellkept.types.limits import UNITS
from wellkept.web.events import FILTERS, describe
from wellkept.web.visit import PAGE_SIZE, Screens, Visit, download

screens = Screens()


@screens.get("/settings")
def first(visit: Visit) -> Response:
    return RedirectResponse("/settings/people" if visit.me.admin else "/settings/me", 303)


@screens.post("/settings/export")
def export(visit: Visit) -> Response:
    held = visit.memory.admin.export_person(user=visit.text("user") or None)
    return download(TypeAdapter(PersonExport).dump_json(held, indent=2), "wellkept-export.json", "application/json")


@screens.get("/settings/workspace")
def workspace(visit: Visit) -> Response:
    return visit.page("settings/workspace.html", configuration=visit.memory.admin.configuration(), units=UNITS)


@screens.post("/settings/workspace/memory")
def switch_memory(visit: Visit) -> Response:
    on = visit.checked("memory")
    visit.memory.admin.configure_space("workspace", memory=on)
    return visit.done(f"Memory is {'on' if on else 'off'} for this workspace.")


@screens.post("/settings/workspace/webhook")
def set_webhook(visit: Visit) -> Response:
    if secret := visit.memory.admin.set_webhook(visit.optional("url")):
        return visit.outcome("secret.html", what="signing secret", secret=secret)
    return visit.done("Notifications are off.")


@screens.post("/settings/workspace/limits")
def set_limits(visit: Visit) -> Response:
    visit.memory.admin.set_limits({name: size for name in UNITS if (size := visit.number(name)) is not None})
    return visit.done("Limits saved.")


@screens.get("/settings/jobs")
def jobs(visit: Visit) -> Response:
    failed, cursor = visit.checked("failed"), visit.optional("cursor")
    found = visit.memory.admin.jobs(state="failed" if failed else None, cursor=cursor, limit=PAGE_SIZE)
    return visit.page("settings/jobs.html", jobs=found, only_failed=failed)


@screens.post("/settings/jobs/{id}/retry")
def retry(visit: Visit) -> Response:
    visit.memory.admin.retry_job(visit.id)
    return visit.done("It will be tried again.")


@screens.get("/settings/retention")
def retention(visit: Visit) -> Response:
    admin = visit.memory.admin
    return visit.page("settings/retention.html", rules=admin.retention(), holds=admin.holds())


@screens.post("/settings/retention")
def set_retention(visit: Visit) -> Response:
    visit.memory.admin.set_retention(
        space=visit.optional("space"),
        kind=visit.choice("kind", get_args(RetainedKind)) if visit.text("kind") else None,
        keep_days=visit.number("keep_days"),
        delete_days=visit.number("delete_days"),
    )
    return visit.done("Rule saved.")


@screens.post("/settings/retention/{id}/remove")
def remove_retention(visit: Visit) -> Response:
    visit.memory.admin.remove_retention(visit.id)
    return visit.done("Rule removed.")


@screens.post("/settings/holds")
def hold(visit: Visit) -> Response:
    visit.memory.admin.hold(visit.text("reason"), space=visit.optional("space"), user=visit.optional("user"))
    return visit.done("The hold is in place. Nothing under it can be erased.")


@screens.post("/settings/holds/{id}/release")
def release(visit: Visit) -> Response:
    visit.memory.admin.release_hold(visit.id)
    return visit.done("Hold released.")


@screens.get("/settings/audit")
def audit(visit: Visit) -> Response:
    events = visit.memory.admin.audit(
        action=visit.optional("action"),
        user=visit.optional("user"),
        agent=visit.optional("agent"),
        until=visit.day("until"),
        cursor=visit.optional("cursor"),
        limit=2 * PAGE_SIZE,
    )
    # The log holds no text, so an entry is named only if this person may read it.
    targets = visit.memory.get_many(list({event.target for event in events if event.target}), archived=True)
    return visit.page(
        "settings/audit.html",
        events=events,
        actions=FILTERS,
        describe=describe,
        entries={entry.id: entry for entry in targets},
    )
