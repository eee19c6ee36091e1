"""Where an entry came from, and which runs used it."""

from dataclasses import dataclass
from typing import Any

from wellkept.types.records import Entry, Source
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
    runs: list[Any]
    more_runs: bool


def provenance(visit: Visit, entry: Entry) -> Provenance:
    runs: list[Any] = []
    return Provenance(*source_of(visit, entry.source, entry.origin), runs[:_RUNS_SHOWN], len(runs) > _RUNS_SHOWN)


def source_of(visit: Visit, source: Source | None, origin: str) -> tuple[str, str | None]:
    """A label, and an address if this person can open the source."""
    if source is None:
        return _ORIGINS[origin], None
    if source.ref.startswith(("https://", "http://")):
        return source.ref.partition("://")[2].removesuffix("/"), source.ref
    for entry in visit.memory.get_many([source.ref]):
        label = "A conversation" if entry.kind in ("message", "summary") else wording.title(entry)
        return f"A copy of “{label}”" if source.kind == "entry" else label, wording.address(entry)
    return wording.SOURCES.get(source.kind, _ORIGINS[origin]), None
