"""What can be done to an entry of any kind: open, correct, share, put away, and look through its versions."""

from collections.abc import Callable

from starlette.responses import RedirectResponse, Response

from wellkept.types.errors import Conflict, Invalid
from wellkept.types.records import Receipt
from wellkept.types.vocabulary import PRIVATE_SPACES
from wellkept.web import wording
from wellkept.web.provenance import provenance
from wellkept.web.toasts import Undo
from wellkept.web.visit import Screens, Visit

screens = Screens()

_VERSIONS_SHOWN = 10


@screens.post("/entries")
def add(visit: Visit) -> Response:
    text, space, expires = visit.text("text").strip(), visit.optional("space"), visit.day("expires")
    if visit.checked("claim"):
        if expires:
            raise Invalid("A claim has no last day. Clear the date, or save it as a plain memory.")
        return visit.saved(visit.memory.claims.propose(text, space=space), "Saved.")
    receipt = visit.memory.save(text, expires=expires, space=space)
    if receipt.similar and receipt.outcome == "created":
        similar = "".join(f"&similar={hit.id}" for hit in receipt.similar)
        return visit.done("Saved.", f"/receipts/{receipt.id}?version={receipt.version}{similar}")
    return visit.saved(receipt, "Saved. Your agents can recall it now.", "/")


@screens.get("/entries/{id}")
def show(visit: Visit) -> Response:
    entry = visit.memory.get(visit.id, archived=True)
    if (address := wording.address(entry)) != visit.request.url.path:
        return RedirectResponse(address, 303)
    claim = visit.memory.claims.get(entry.id) if (entry.kind, entry.status) == ("claim", "active") else None
    return visit.page("entries/statement.html", entry=entry, claim=claim, origin=provenance(visit, entry))


@screens.post("/entries/{id}/reaffirm")
def reaffirm(visit: Visit) -> Response:
    return visit.saved(visit.memory.claims.reaffirm(visit.id), "The claim stands.")


@screens.get("/receipts/{id}")
def receipt(visit: Visit) -> Response:
    found = visit.memory.receipt(visit.id, visit.number("version"))
    entry = visit.memory.get(found.id, archived=True)
    similar = visit.memory.get_many(visit.request.query_params.getlist("similar"))
    return visit.page("entries/receipt.html", receipt=found, entry=entry, similar=similar)


@screens.post("/entries/{id}/correct")
def correct(visit: Visit) -> Response:
    text, space = visit.text("text").strip(), visit.optional("space")
    return revise(visit, text, lambda version: visit.memory.correct(visit.id, text, version, space=space), "Corrected.")


def revise(
    visit: Visit, text: str, save: Callable[[int | None], Receipt], message: str, to: str | None = None
) -> Response:
    """Save over the version that the person saw. If there is a newer one, show it and let them decide."""
    version = visit.number("over") or visit.number("version")
    try:
        return visit.saved(save(version), message, to)
    except Conflict:
        current = visit.memory.get(visit.id, archived=True)
        if current.version == version:
            raise
        return visit.outcome("entries/conflict.html", 409, current=current, text=text)


@screens.post("/entries/{id}/forget")
def forget(visit: Visit) -> Response:
    return _put_away(visit, visit.memory.forget, "Forgotten{}. Agents won’t learn it again by themselves.")


@screens.post("/entries/{id}/archive")
def archive(visit: Visit) -> Response:
    return _put_away(visit, visit.memory.archive, "Archived{}. Agents no longer see it.")


def _put_away(visit: Visit, verb: Callable[..., Receipt], message: str) -> Response:
    space, version = visit.optional("space"), visit.number("version")
    entry = visit.memory.get(visit.id, archived=True)
    if entry.version != version:
        raise Conflict("This has changed since the page was loaded. Reload the page to see it, then decide.")
    message = message.format("" if entry.audience in PRIVATE_SPACES else " for everyone who shares it")
    return visit.saved(verb(visit.id, version, space=space), message, undo=Undo(visit.id, space))


@screens.post("/entries/{id}/share")
def share(visit: Visit) -> Response:
    shared = visit.memory.share(visit.id, visit.text("space"))
    return visit.saved(shared, f"A copy is now shared with {wording.audience(visit.spaces[shared.space])}.")


@screens.get("/entries/{id}/versions")
def versions(visit: Visit) -> Response:
    entry = visit.memory.get(visit.id, archived=True)
    steps, texts = [], dict[str, str]()
    for revision in visit.memory.history(entry.id):
        steps.append((revision, texts.get(revision.id, "")))
        texts[revision.id] = revision.text
    shown = visit.slice(steps[::-1], _VERSIONS_SHOWN)
    return visit.page("entries/versions.html", entry=entry, steps=shown, cursor=shown.cursor)


@screens.post("/entries/{id}/rollback")
def roll_back(visit: Visit) -> Response:
    version = visit.number("version")
    restored = visit.memory.restore(visit.id, version, space=visit.optional("space"))
    return visit.saved(restored, f"Version {version} is restored.", f"/entries/{visit.id}")
