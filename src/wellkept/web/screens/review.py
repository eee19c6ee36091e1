"""One inbox for every change that waits for a person."""

from starlette.responses import Response

from wellkept.types.proposals import ProposalStatus
from wellkept.web.provenance import source_of
from wellkept.web.visit import PAGE_SIZE, Screens, Visit

screens = Screens()

_TABS: dict[ProposalStatus, str] = {
    "pending": "Waiting",
    "activated": "Applied automatically",
    "approved": "Approved",
    "rejected": "Rejected",
}


@screens.get("/review")
def inbox(visit: Visit) -> Response:
    status = visit.choice("status", list(_TABS)) if visit.text("status") else "pending"
    proposals = visit.memory.proposals.list(status=status, cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    flagged = visit.memory.claims.list(flagged=True, limit=PAGE_SIZE) if status == "pending" else []
    return visit.page("review/inbox.html", proposals=proposals, flagged=flagged, status=status, tabs=_TABS)


@screens.get("/review/{id}")
def show(visit: Visit) -> Response:
    proposal = visit.memory.proposals.get(visit.id)
    return visit.page(
        "review/proposal.html", proposal=proposal, source=source_of(visit, proposal.source, proposal.origin)
    )


@screens.post("/review/{id}/approve")
def approve(visit: Visit) -> Response:
    receipt = visit.memory.proposals.approve(visit.id, visit.text("digest"), note=visit.optional("note"))
    return visit.saved(receipt, "Approved. It applies from now on.", "/review")


@screens.post("/review/{id}/reject")
def reject(visit: Visit) -> Response:
    visit.memory.proposals.reject(visit.id, note=visit.optional("note"))
    return visit.done("Rejected. Nothing was changed.", "/review")


@screens.post("/review/{id}/erase")
def erase(visit: Visit) -> Response:
    return visit.erased(visit.memory.proposals.erase(visit.id), "Erased for good.", "/review")


@screens.post("/review/{id}/undo")
def undo(visit: Visit) -> Response:
    return visit.saved(visit.memory.proposals.undo(visit.id), "The change is undone.", "/review")
