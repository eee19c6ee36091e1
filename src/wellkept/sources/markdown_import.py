"""Reads a folder of Markdown files into notes. It never overwrites an edit that was made in the store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import notes
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.write import write
from wellkept.sources import fact_lines, files
from wellkept.sources.batches import store_or_skip
from wellkept.sources.mirrors import Mirror, Mirrored, note_bytes
from wellkept.storage.database import chunks
from wellkept.types import paths
from wellkept.types.errors import Error
from wellkept.types.ids import digest
from wellkept.types.records import Receipt, Source
from wellkept.types.text import fold
from wellkept.types.transfers import Progress, Transfer

SUFFIXES = (".md", ".markdown")
_IMPORTED_INDEX = "MEMORY (imported).md"
_BATCH = 64


@dataclass(frozen=True)
class NoteFile:
    file: str
    path: str
    text: str
    encoding: str
    digest: str


def import_folder(caller: Caller, folder: Path, space: str | None, progress: Progress | None) -> Transfer:
    root, report = files.existing_folder(folder), Transfer()
    importer = _Importer(caller, root, space, report)
    found = list(files.walk(root, report.skip))
    for number, some in enumerate(chunks(found, _BATCH)):
        read = [note for file in some if file != fact_lines.FILE and (note := importer.read(file))]
        store_or_skip(read, importer.store, lambda note, reason: report.skip(note.file, reason))
        if progress:
            progress(number * _BATCH + len(some), len(found))
    if fact_lines.FILE in found:
        fact_lines.import_facts(importer.caller, root / fact_lines.FILE, space, report, progress)
    return report


def read_note_file(root: Path, file: str, view: View) -> NoteFile:
    path = paths.clean(files.from_portable(file), view.limits)
    if paths.is_index(path):
        path = path[: -len(paths.INDEX)] + _IMPORTED_INDEX
    view.limits.check("note", (root / file).stat().st_size)
    data = (root / file).read_bytes()
    return NoteFile(file, path, *files.decode(data), digest(data))


def as_change(conn: Connection, view: View, note: NoteFile, row: Any, space: str | None) -> Change:
    """The file as a new note, or as the next version of `row`."""
    details = {} if note.encoding in ("ascii", "utf-8") else {"encoding": note.encoding}
    if row is None:
        change = Change("note", view.space(space), notes.content_of(note.path, note.text), named=space is not None)
    else:
        change = notes.rewritten(conn, view, row, note.text, named=space is not None)
    return replace(change, content=replace(change.content, details=details))


class _Importer:
    def __init__(self, caller: Caller, root: Path, space: str | None, report: Transfer) -> None:
        self._root, self._space, self._report = root, space, report
        self._files_by_path: dict[str, str] = {}
        with caller.reading() as (conn, self._view):
            self._mirror = Mirror(self._view, self._view.space(space), root)
            self._agreed = self._mirror.load(conn)
        self.caller = replace(caller, via="import", source=Source("folder", self._mirror.id))

    def read(self, file: str) -> NoteFile | None:
        if not file.lower().endswith(SUFFIXES):
            self._report.skip(file, "It is not Markdown. Add other files as documents.")
            return None
        try:
            note = read_note_file(self._root, file, self._view)
        except (Error, OSError) as error:
            self._report.skip(
                file, f"It can't be read: {error.strerror}." if isinstance(error, OSError) else str(error)
            )
            return None
        if (first := self._files_by_path.setdefault(fold(note.path), file)) != file:
            self._report.skip(file, f"Its path is the same as {first}, apart from case or accents. Rename one.")
            return None
        if paths.is_index(file):
            self._report.renamed[file] = note.path
        return note

    def store(self, batch: Sequence[NoteFile]) -> None:
        reasons: dict[str, str | None] = {}

        def plan(conn: Connection, view: View) -> list[Change]:
            space = view.space(self._space)
            held = notes.at_paths(conn, view, space, [note.path for note in batch])
            reasons.update({note.file: self._reason_to_leave(note, held.get(note.path)) for note in batch})
            taken = [note for note in batch if reasons[note.file] is None]
            notes.check_free(conn, view, space, [note.path for note in taken if note.path not in held])
            return [as_change(conn, view, note, held.get(note.path), self._space) for note in taken]

        def remember(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            taken = zip((note for note in batch if reasons[note.file] is None), receipts, strict=True)
            agreed = [Mirrored(n.file, n.digest, r.id, r.version) for n, r in taken if r.status == "active"]
            self._mirror.keep(conn, [each for each in agreed if self._agreed.get(each.file) != each])

        receipts = iter(write(self.caller, plan, then=remember).receipts)
        for note in batch:
            if reason := reasons[note.file]:
                self._report.skip(note.file, reason)
            else:
                self._report.count(note.file, next(receipts).outcome)

    def _reason_to_leave(self, note: NoteFile, row: Any) -> str | None:
        last = self._agreed.get(note.file)
        file_changed = last is None or last.file_digest != note.digest
        if row is None:
            return None if file_changed else "Its note was moved or archived since the last import, and stays so."
        if row.text == note.text:
            return None
        if not file_changed:
            return "Its note was edited since the last import, and stays so. Export to update the file."
        if last is not None and (row.id, row.version) == (last.entry_id, last.version):
            return None
        if last is not None and digest(note_bytes(row)) == last.file_digest:
            return None
        return "The file and its note have different edits, so neither was changed. Merge them, or rename one."
