"""Where an entry came from, and which runs used it."""

from dataclasses import dataclass

from wellkept.types.errors import NotFound
from wellkept.types.records import Entry, Source
from wellkept.types.runs import Run
from wellkept.web import wording
from wellkept.web.visit import Visit

_RUNS_SHOWN = 3
_ORIGINS = {
    "person": "Written directly",
    "agent": "An agent’s work",
    "import": "An import",
    "learning": "Automatic learning",
}


@dataclass(frozen=True)
class Provenance:
    source: str
    address: str | None
    quote: str | None
    runs: list[Run]
    more_runs: bool


def provenance(visit: Visit, entry: Entry) -> Provenance:
    runs = visit.memory.runs.saw(entry.id, limit=_RUNS_SHOWN)
    source, address = source_of(visit, entry.source, entry.origin)
    if entry.kind == "document" and entry.source is None:
        source = "An upload"
    quote = None
    if address and entry.source and entry.source.kind == "conversation":
        learned = visit.memory.learning.receipts(entry.source.ref)
        quote = next((each.quote for each in learned if each.receipt.id == entry.id), None)
    return Provenance(source, address, quote, runs, runs.cursor is not None)


def source_of(visit: Visit, source: Source | None, origin: str) -> tuple[str, str | None]:
    """A label, and an address if this person can open the source."""
    if source is None:
        return _ORIGINS[origin], None
    if source.ref.startswith(("https://", "http://")):
        return source.ref.partition("://")[2].removesuffix("/"), source.ref
    if source.kind == "conversation":
        try:
            return "A conversation", f"/conversations/{visit.memory.conversations.status(source.ref).conversation.id}"
        except NotFound:
            return "A conversation that you can’t open", None
    for entry in visit.memory.get_many([source.ref]):
        label = wording.title(entry)
        return f"A copy of “{label}”" if source.kind == "entry" else label, wording.address(entry)
    return wording.SOURCES.get(source.kind, _ORIGINS[origin]), None
