"""Lists of notes, the rail of folders beside them, and the folders' own settings."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.responses import RedirectResponse, Response

from wellkept.types import paths
from wellkept.types.errors import Invalid, NotFound
from wellkept.types.records import Entry, Listed, Note
from wellkept.web import wording
from wellkept.web.note_text import described, only_a_purpose
from wellkept.web.rendering import link
from wellkept.web.toasts import Undo
from wellkept.web.visit import PAGE_SIZE, Screens, Visit

screens = Screens()

_MOST_ON_RAIL = 60


@dataclass(frozen=True)
class Folder:
    path: str
    name: str
    shared: bool
    """It is the root of a shared space."""
    notes: int = 0
    purpose: str | None = None


@screens.get("/notes")
def listing(visit: Visit) -> Response:
    folder, cursor = visit.text("folder"), visit.optional("cursor")
    if not folder:
        notes = visit.memory.list(kinds=["note"], cursor=cursor, limit=PAGE_SIZE)
        return _list(visit, "all", notes=[note for note in notes if not only_a_purpose(note)], cursor=notes.cursor)
    folder = folder.removesuffix("/") + "/"
    try:
        listed, steps = visit.memory.notes.list(folder, cursor=cursor, limit=PAGE_SIZE), trail(visit, folder)
    except NotFound:
        # A folder goes with its last note, perhaps just as this person moved or archived it.
        return RedirectResponse("/notes", 303)
    space = visit.spaces.get(folder[1:].partition("/")[0] if folder.startswith("@") else visit.me.home)
    return _list(
        visit,
        "folder",
        folder=folder,
        trail=steps,
        purpose=_purpose(visit, folder),
        editable=bool(steps) and not steps[-1].shared and space in visit.writable,
        folders=[_folder(visit, each) for each in listed if each.kind == "folder"],
        notes=_entries(visit, listed),
        cursor=listed.cursor,
    )


@screens.get("/notes/unfiled")
def unfiled(visit: Visit) -> Response:
    shown = visit.slice([each for each in visit.memory.notes.list(limit=100_000) if each.kind == "note"])
    return _list(visit, "unfiled", notes=_entries(visit, shown), cursor=shown.cursor)


@screens.get("/notes/index")
def index(visit: Visit) -> Response:
    index = visit.memory.notes.read(paths.INDEX)
    return visit.page("notes/index.html", view="index", folder="", rail=_children(visit, ""), index=index)


@screens.post("/notes/folders")
def create(visit: Visit) -> Response:
    folder = f"{destination(visit)}{required_name(visit)}/"
    receipt = visit.memory.notes.write(folder + paths.PURPOSE, described("", visit.text("purpose")))
    return visit.saved(receipt, "Folder created.", link("/notes", folder=paths.parent(receipt.path or "") + "/"))


@screens.post("/notes/folders/settings")
def configure(visit: Visit) -> Response:
    notes, folder = visit.memory.notes, visit.text("folder").removesuffix("/")
    renamed = folder.removesuffix(paths.name(folder)) + required_name(visit)
    purpose = _purpose(visit, f"{folder}/")
    receipts = []
    if visit.optional("purpose") != ((purpose and purpose.description) or None):
        text = described(purpose.own_text if purpose else "", visit.text("purpose"))
        receipts.append(notes.write(f"{folder}/{paths.PURPOSE}", text, visit.number("version")))
    if renamed != folder:
        receipts.append(notes.move(folder, renamed))
    if not receipts:
        return visit.done(wording.OUTCOMES["unchanged"])
    return visit.saved(receipts[-1], "Folder saved.", link("/notes", folder=f"{renamed}/"))


@screens.post("/notes/folders/archive")
def archive(visit: Visit) -> Response:
    folder = visit.text("folder")
    receipt = visit.memory.notes.archive(folder)
    return visit.saved(receipt, "The folder and its notes are archived.", "/notes", Undo(folder=folder))


def required_name(visit: Visit) -> str:
    if not (name := visit.text("name").strip().strip("/")):
        raise Invalid("Give it a name.")
    return name


def destination(visit: Visit) -> str:
    """The folder that a form adds to, or else the root of the space that it chose."""
    return visit.text("folder") or f"@{visit.text('space') or visit.me.home}/"


def trail(visit: Visit, folder: str) -> list[Folder]:
    """The folders on the way down to this one."""
    ends = [end + 1 for end, character in enumerate(folder) if character == "/"]
    return [_folder(visit, Listed(folder[:end], "folder")) for end in ends if folder[:end] != "./"]


def choices(visit: Visit, notes: list[Entry]) -> dict[str, list[str]]:
    """Folders to suggest when one of these notes is moved, by space."""
    found = {}
    for space in {note.space for note in notes}:
        top = [wording.folder_of(each.path) for each in _children(visit, f"@{space}/")]
        near = [wording.folder_of(note.path or "") for note in notes if note.space == space]
        found[space] = sorted({*top, *near} - {""})
    return found


def _list(visit: Visit, view: str, *, notes: list[Entry], **values: Any) -> Response:
    values = {"folder": "", "trail": [], "folders": [], **values}
    rail = _children(visit, "")
    return visit.page("notes/list.html", view=view, notes=notes, rail=rail, choices=choices(visit, notes), **values)


def _children(visit: Visit, folder: str) -> list[Folder]:
    listed = visit.memory.notes.list(folder, limit=_MOST_ON_RAIL)
    return [_folder(visit, each) for each in listed if each.kind == "folder"]


def _folder(visit: Visit, listed: Listed) -> Folder:
    name = paths.name(listed.path.removesuffix("/"))
    space = visit.spaces.get(name[1:]) if listed.path == f"{name}/" and name.startswith("@") else None
    return Folder(
        listed.path, wording.audience(space) if space else name, bool(space), listed.notes or 0, listed.description
    )


def _entries(visit: Visit, listed: list[Listed]) -> list[Entry]:
    return visit.memory.get_many([each.id for each in listed if each.id])


def _purpose(visit: Visit, folder: str) -> Note | None:
    with suppress(NotFound):
        return visit.memory.notes.read(folder + paths.PURPOSE)
    return None
