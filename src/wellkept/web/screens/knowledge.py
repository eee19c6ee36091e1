"""What the agents know: the list of everything, and search."""

from starlette.responses import Response

from wellkept.types.records import Entry, Hit
from wellkept.types.vocabulary import Kind
from wellkept.web.note_text import only_a_purpose
from wellkept.web.screens import start
from wellkept.web.visit import PAGE_SIZE, Screens, Visit

screens = Screens()

_FILTERS: dict[str, tuple[str, list[Kind]]] = {
    "": ("All", ["fact", "claim", "note", "document", "skill"]),
    "fact": ("Facts", ["fact"]),
    "claim": ("Reviewed claims", ["claim"]),
    "note": ("Notes", ["note"]),
    "document": ("Documents", ["document"]),
    "skill": ("Skills", ["skill"]),
}


@screens.get("/")
def home(visit: Visit) -> Response:
    memory, query, space = visit.memory, visit.text("q").strip(), visit.optional("space")
    kinds = _FILTERS[visit.choice("kind", list(_FILTERS))][1]
    found: list[tuple[Entry, Hit | None]]
    cursor = degraded = None
    if query:
        hits = memory.search(query, PAGE_SIZE, kinds=kinds, space=space)
        found, degraded = with_entries(visit, hits), hits.degraded
    else:
        listed = memory.list(kinds=kinds, space=space, cursor=visit.optional("cursor"), limit=PAGE_SIZE)
        found, cursor = [(entry, None) for entry in listed if not only_a_purpose(entry)], listed.cursor
    if not found and not visit.request.url.query and not memory.list(kinds=kinds, archived=True, limit=1):
        return start.welcome(visit)
    filters = [(value, label) for value, (label, _) in _FILTERS.items()]
    return visit.page("memory.html", query=query, filters=filters, found=found, cursor=cursor, degraded=degraded)


def with_entries(visit: Visit, hits: list[Hit]) -> list[tuple[Entry, Hit | None]]:
    """A hit doesn't say who saved it, and its entry does."""
    entries = {entry.id: entry for entry in visit.memory.get_many(list({hit.id for hit in hits}))}
    return [(entries[hit.id], hit) for hit in hits if hit.id in entries]
