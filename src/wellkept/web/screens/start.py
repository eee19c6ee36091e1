"""The first screen: connect an agent, bring notes in, and learn from the website."""

import os
import shlex
import subprocess

from starlette.responses import Response

from wellkept.access.actor import DEFAULT
from wellkept.types.errors import Invalid
from wellkept.web.agents import known_agents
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
    command = _command(visit)
    return visit.page(
        "start.html",
        clients=_CLIENTS if command else {},
        client=(client or next(iter(_CLIENTS))) if command else "other",
        website=visit.memory.website.status(),
        has_worker=has_worker(visit),
        has_notes=bool(visit.memory.list(kinds=["note"], space=visit.me.home, limit=1)),
        agents=known_agents(visit),
        command=command,
    )


@screens.post("/start/import")
def import_notes(visit: Visit) -> Response:
    # A browser puts the chosen folder's own name before each path.
    files = {name.partition("/")[2]: data for name, data in visit.files("folder").items()} | visit.files("files")
    if not files:
        raise Invalid("There is no Markdown file there. Upload other kinds of file as documents.")
    return visit.outcome("transfer.html", report=visit.memory.notes.import_files(files), to="/notes")


def _command(visit: Visit) -> str | None:
    """How a terminal reaches this memory. Only the owner's can, on the machine that has the store's file."""
    if not visit.actor.owner or visit.request.url.hostname not in ("127.0.0.1", "localhost", "::1"):
        return None
    if visit.site.demo:
        return "wellkept"
    if "://" in visit.site.store:
        return None
    words = ["wellkept", "--store", visit.site.store]
    for name, label in (("org", visit.me.org), ("workspace", visit.me.workspace)):
        words += [] if label == DEFAULT else [f"--{name}", label]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
