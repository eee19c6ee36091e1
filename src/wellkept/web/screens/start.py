"""The first screen: connect an agent, bring notes in, and learn from the website."""

from starlette.responses import Response

from wellkept.types.errors import Invalid
from wellkept.web.screens.company import has_worker
from wellkept.web.visit import Screens, Visit

screens = Screens()

_CLIENTS = {
    "claude-code": "Claude Code",
    "claude-desktop": "Claude Desktop",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "codex": "Codex",
}


@screens.get("/start")
def welcome(visit: Visit) -> Response:
    client = visit.choice("client", [*_CLIENTS, "other"]) if visit.text("client") else None
    # The command connects the owner, on the store's own machine.
    local = visit.actor.owner and visit.request.url.hostname in ("127.0.0.1", "localhost", "::1")
    return visit.page(
        "start.html",
        clients=_CLIENTS if local else {},
        client=(client or next(iter(_CLIENTS))) if local else "other",
        website=visit.memory.website.status(),
        has_worker=has_worker(visit),
        has_notes=bool(visit.memory.list(kinds=["note"], space=visit.me.home, limit=1)),
        agents=visit.memory.admin.agents(limit=3) if visit.me.admin else [],
    )


@screens.post("/start/import")
def import_notes(visit: Visit) -> Response:
    # A browser puts the chosen folder's own name before each path.
    files = {name.partition("/")[2]: data for name, data in visit.files("folder").items()} | visit.files("files")
    if not files:
        raise Invalid("There is no Markdown file there. Upload other kinds of file as documents.")
    return visit.outcome("transfer.html", report=visit.memory.notes.import_files(files), to="/notes")
