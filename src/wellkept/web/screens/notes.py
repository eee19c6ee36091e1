"""One note: reading, writing and moving it."""

from starlette.responses import HTMLResponse, RedirectResponse, Response

from wellkept.types import paths
from wellkept.types.links import Links
from wellkept.web import markdown, note_text, wording
from wellkept.web.provenance import provenance
from wellkept.web.rendering import link
from wellkept.web.screens import folders
from wellkept.web.screens.entries import revise
from wellkept.web.visit import Screens, Visit

screens = Screens()


@screens.get("/notes/new")
def blank(visit: Visit) -> Response:
    return visit.page("notes/editor.html", entry=None, folder=visit.text("folder"), description="", body="")


@screens.post("/notes/new")
def create(visit: Visit) -> Response:
    text = note_text.from_fields("", visit.text("description"), visit.text("text"))
    receipt = visit.memory.notes.write(folders.destination(visit) + _file_name(visit), text)
    return visit.saved(receipt, "Note saved.", f"/notes/{receipt.id}")


@screens.post("/notes/preview")
def preview(visit: Visit) -> Response:
    return HTMLResponse(markdown.to_html(visit.text("text")))


@screens.get("/notes/open")
def open_path(visit: Visit) -> Response:
    note = visit.memory.notes.read(visit.text("path"))
    return RedirectResponse(f"/notes/{note.id}" if note.id else link("/notes", folder=paths.parent(note.path)), 303)


@screens.get("/notes/{id}")
def show(visit: Visit) -> Response:
    entry = visit.entry("note")
    active = entry.status == "active"
    links = visit.memory.notes.links(entry.path or "") if active else Links([], [])
    facts = visit.slice(visit.memory.notes.read(entry.path or "").facts if active else [])
    return visit.page(
        "notes/note.html",
        entry=entry,
        origin=provenance(visit, entry),
        trail=folders.trail(visit, entry.path or ""),
        choices=folders.choices(visit, [entry]),
        stated_description=note_text.stated_description(entry.text),
        has_body=note_text.has_body(entry.text),
        facts=facts,
        cursor=facts.cursor,
        links=links.outgoing,
        backlinks=links.backlinks,
    )


@screens.get("/notes/{id}/edit")
def editor(visit: Visit) -> Response:
    entry = visit.entry("note")
    description, body = note_text.to_fields(entry.text)
    return visit.page("notes/editor.html", entry=entry, folder="", description=description, body=body)


@screens.post("/notes/{id}/edit")
def save(visit: Visit) -> Response:
    entry = visit.entry("note")
    description = visit.text("description") if "description" in visit.form else None
    text = note_text.from_fields(entry.text, description, visit.text("text"))
    return revise(
        visit,
        text,
        lambda version: visit.memory.notes.write(entry.path or "", text, version),
        "Note saved.",
        f"/notes/{entry.id}",
    )


@screens.post("/notes/{id}/move")
def move(visit: Visit) -> Response:
    entry = visit.entry("note")
    path, folder = entry.path or "", visit.text("to").strip().strip("/")
    name = paths.name(path) if visit.text("name") == wording.note_name(path) else _file_name(visit)
    receipt = visit.memory.notes.move(path, f"@{entry.space}/{folder}/{name}")
    moved = folder != wording.folder_of(path)
    return visit.saved(receipt, f"Moved to {folder or 'Unfiled'}." if moved else "Renamed.")


def _file_name(visit: Visit) -> str:
    name = folders.required_name(visit)
    return name if name.lower().endswith(".md") else f"{name}.md"
