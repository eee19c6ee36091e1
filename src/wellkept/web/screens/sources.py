"""Folders and drives whose files are kept as documents."""

import json

from starlette.responses import Response

from wellkept.types.errors import Invalid
from wellkept.web.visit import Screens, Visit

screens = Screens()


@screens.get("/sources")
def listing(visit: Visit) -> Response:
    sources = visit.memory.sources
    # Only `get` says which files were skipped.
    connected = [sources.get(each.id) if each.skipped else each for each in sources.list()]
    return visit.page("documents/sources.html", sources=connected, allowed=sources.allowed_folders())


@screens.post("/sources/folder")
def add_folder(visit: Visit) -> Response:
    source = visit.memory.sources.add_folder(visit.text("path").strip(), space=visit.optional("space"))
    return visit.done(f"Connected. {source.audience}")


@screens.post("/sources/drive")
def add_drive(visit: Visit) -> Response:
    try:
        credentials = json.loads(next(iter(visit.files("credentials").values()), b""))
    except (ValueError, RecursionError):
        raise Invalid("That is not a JSON key file. Download one from Google Cloud, and choose it.") from None
    source = visit.memory.sources.add_drive(visit.text("folder").strip(), credentials, space=visit.optional("space"))
    return visit.done(f"Connected. {source.audience}")


@screens.post("/sources/{id}/sync")
def sync(visit: Visit) -> Response:
    visit.memory.sources.sync(visit.id, full=True, background=True)
    return visit.done("Syncing has started.")


@screens.post("/sources/{id}/remove")
def remove(visit: Visit) -> Response:
    keep = visit.checked("keep")
    visit.memory.sources.remove(visit.id, keep_documents=keep)
    return visit.done(f"Disconnected. Its documents {'stay' if keep else 'are in the archive'}.")
