"""Learning about the company: from its website, and by research."""

from starlette.responses import Response

from wellkept.types.company import Attachment
from wellkept.web.visit import PAGE_SIZE, Screens, Visit, download

screens = Screens()


@screens.get("/settings/research")
def overview(visit: Visit) -> Response:
    research = visit.memory.research
    return visit.page(
        "research/overview.html",
        website=visit.memory.website.status(),
        has_worker=has_worker(visit),
        research=research.settings(),
        studies=research.history(cursor=visit.optional("cursor"), limit=PAGE_SIZE) if visit.me.reads else None,
    )


def has_worker(visit: Visit) -> bool:
    return visit.holds("manager") and any(each.space == visit.workspace for each in visit.memory.learning.workers())


@screens.post("/settings/website")
def learn_website(visit: Visit) -> Response:
    visit.memory.website.learn(visit.text("website").strip(), autonomy="ask" if visit.checked("review") else "full")
    return visit.done("Your website is being read. You can carry on meanwhile.")


@screens.post("/settings/website/address")
def set_website(visit: Visit) -> Response:
    visit.memory.website.configure(visit.text("website").strip())
    return visit.done("The address is saved. Nothing was read.")


@screens.post("/settings/website/skip")
def skip_website(visit: Visit) -> Response:
    visit.memory.website.skip()
    return visit.done("Skipped. You can add it later, in Settings.")


@screens.post("/settings/website/cancel")
def cancel_website(visit: Visit) -> Response:
    visit.memory.website.cancel()
    return visit.done("Stopped. Nothing from it was saved.")


@screens.post("/settings/research/provider")
def approve_provider(visit: Visit) -> Response:
    if provider := visit.text("provider"):
        visit.memory.research.approve_provider(provider)
        return visit.done("Approved for research.")
    visit.memory.research.revoke_provider()
    return visit.done("The approval is withdrawn.")


@screens.post("/settings/research")
def prepare(visit: Visit) -> Response:
    disclosure = visit.memory.research.prepare(
        visit.text("name"),
        visit.text("website").strip(),
        focus=visit.text("focus"),
        context=visit.text("context"),
        files=[Attachment(name, data) for name, data in visit.files("files").items()],
        reuse_files=visit.checked("reuse"),
    )
    return visit.outcome("research/disclosure.html", disclosure=disclosure)


@screens.post("/settings/research/{id}/start")
def start(visit: Visit) -> Response:
    study = visit.memory.research.start(visit.id, visit.text("confirmation"))
    return visit.done("Research has started. You can carry on meanwhile.", f"/settings/research/{study.id}")


@screens.get("/settings/research/{id}")
def report(visit: Visit) -> Response:
    return visit.page("research/report.html", report=visit.memory.research.report(visit.id))


@screens.get("/settings/research/{id}/pdf")
def pdf(visit: Visit) -> Response:
    return download(visit.memory.research.pdf(visit.id), "company-research.pdf", "application/pdf")


@screens.post("/settings/research/{id}/cancel")
def cancel(visit: Visit) -> Response:
    visit.memory.research.cancel(visit.id)
    return visit.done("Stopped. Nothing from it was saved.")


@screens.post("/settings/research/{id}/delete")
def delete(visit: Visit) -> Response:
    deletion = visit.memory.research.delete(visit.id)
    if deletion.blocked:
        return visit.outcome("entries/erasure.html", 409, erasure=deletion)
    return visit.outcome("research/deleted.html", deletion=deletion)
