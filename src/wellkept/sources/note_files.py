"""A note as a file, and a file as a note."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries.change import Change
from wellkept.entries.markdown import notes
from wellkept.sources import files
from wellkept.sources.mirrors import Mirrored
from wellkept.types import paths
from wellkept.types.errors import Conflict
from wellkept.types.ids import digest
from wellkept.types.limits import Limits

OTHER_NOTES = "wellkept-notes.txt"
"""In an export, lists the notes whose names don't end in .md, so that an import takes them too."""

_IMPORTED_INDEX = "MEMORY (imported).md"


@dataclass(frozen=True)
class NoteFile:
    file: str
    path: str
    text: str
    encoding: str
    digest: str

    @classmethod
    def of(cls, file: str, data: bytes, limits: Limits) -> "NoteFile":
        limits.check("note", len(data))
        return cls(file, path_of(file, limits), *files.decode(data), digest(data))


def is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def path_of(file: str, limits: Limits) -> str:
    path = paths.clean(files.from_portable(file), limits)
    return path[: -len(paths.INDEX)] + _IMPORTED_INDEX if paths.is_index(path) else path


def file_of(path: str, last: Mirrored | None, limits: Limits) -> str:
    """The name that the note already has in the folder, unless it has moved since."""
    return last.file if last is not None and path_of(last.file, limits) == path else files.portable(path)


def as_change(conn: Connection, view: View, note: NoteFile, row: Any, space: str | None) -> Change:
    """The file as a new note, or as the next version of `row`."""
    if row is None:
        change = Change("note", view.space(space), notes.content_of(note.path, note.text), named=space is not None)
    else:
        change = notes.rewritten(conn, view, row, note.text, named=space is not None)
    details = {name: value for name, value in change.content.details.items() if name != "encoding"}
    if note.encoding not in ("ascii", "utf-8"):
        details["encoding"] = note.encoding
    return replace(change, content=replace(change.content, details=details))


def note_bytes(row: Any) -> bytes:
    return files.encode(row.text, (row.details or {}).get("encoding", "utf-8"))


def put(root: Path, file: str, data: bytes, last: Mirrored | None) -> str:
    """Writes a file unless it has edits of its own, and returns the outcome."""
    if (present := _digest_of(root / file)) == digest(data):
        return "unchanged"
    if present is not None and (last is None or last.file_digest != present):
        raise Conflict("The file has edits that the store lacks, so it was left alone. Import it, or move it.")
    files.write_file(root, file, data)
    return "created" if present is None else "updated"


def take_away(root: Path, last: Mirrored) -> bool:
    """Deletes a file only if the store has its text. Returns whether it did."""
    if not (root / last.file).resolve().is_relative_to(root) or _digest_of(root / last.file) != last.file_digest:
        return False
    files.remove_file(root, last.file)
    return True


def _digest_of(path: Path) -> str | None:
    if not path.exists():
        return None
    return digest(path.read_bytes()) if path.is_file() else "not a file"
