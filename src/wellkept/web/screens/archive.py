"""What is put away, and the only place where it can be erased."""

from starlette.responses import Response

from wellkept.types.vocabulary import BEHAVIOUR, KNOWLEDGE
from wellkept.web.visit import PAGE_SIZE, Screens, Visit
from wellkept.web.wording import count_of

screens = Screens()


@screens.get("/archive")
def listing(visit: Visit) -> Response:
    kinds, cursor = sorted(KNOWLEDGE | BEHAVIOUR), visit.optional("cursor")
    entries = visit.memory.list(kinds=kinds, archived=True, cursor=cursor, limit=PAGE_SIZE)
    return visit.page("archive.html", entries=entries, hidden=[] if cursor else visit.memory.hidden())


@screens.post("/archive/restore")
def restore(visit: Visit) -> Response:
    if folder := visit.text("folder"):
        return visit.saved(visit.memory.notes.restore(folder), "The folder is restored.")
    return visit.saved(visit.memory.restore(visit.text("id"), space=visit.optional("space")), "Restored.")


@screens.post("/archive/erase")
def erase(visit: Visit) -> Response:
    erasure = visit.memory.erase(visit.text("entry"), visit.number("version"), space=visit.optional("space"))
    copies = (
        f" {count_of(len(erasure.copies), 'related entry stays', 'related entries stay')}." if erasure.copies else ""
    )
    return visit.erased(erasure, f"Erased for good.{copies}")
