"""Reads Markdown files into notes. It never overwrites an edit that was made in the store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.markdown import notes
from wellkept.entries.writing.write import write
from wellkept.sources import fact_lines, files, note_files
from wellkept.sources.batches import store_or_skip
from wellkept.sources.mirrors import Mirror, Mirrored, edited_since
from wellkept.sources.note_files import OTHER_NOTES, NoteFile
from wellkept.storage.database import chunks
from wellkept.types import paths
from wellkept.types.errors import Error, Unavailable
from wellkept.types.ids import digest
from wellkept.types.records import Receipt, Source
from wellkept.types.text import fold
from wellkept.types.transfers import Progress, Transfer

_BATCH = 64


def import_folder(caller: Caller, folder: Path, space: str | None, progress: Progress | None) -> Transfer:
    root, report, limits = files.existing_folder(folder), Transfer(), caller.view().limits

    def read(file: str) -> bytes:
        return (root / file).read_bytes() if file == fact_lines.FILE else files.read_inside(root, file, limits, "note")

    _Importer(caller, root, space, read, report).run(files.walk(root, report.skip), progress)
    return report


def import_files(caller: Caller, given: Mapping[str, bytes], space: str | None) -> Transfer:
    report, names = Transfer(), []
    caller.view().limits.check("batch", len(given))
    for name in sorted(given):
        *folders, last = name.replace("\\", "/").split("/")
        if last.startswith("._") or any(folder.startswith(".") and folder.strip(".") for folder in folders):
            report.skip(name, "It is a system file, or in a hidden folder.")
        else:
            names.append(name)
    _Importer(caller, None, space, given.__getitem__, report).run(names, None)
    return report


class _Importer:
    def __init__(
        self, caller: Caller, root: Path | None, space: str | None, read: Callable[[str], bytes], report: Transfer
    ) -> None:
        self._space, self._read, self._report = space, read, report
        self._files_by_path: dict[str, str] = {}
        self._other_notes: set[str] = set()
        with caller.reading() as (conn, view):
            self._limits, self._mirror = view.limits, Mirror.of(view, view.space(space), root)
            self._agreed = self._mirror.load(conn)
        self._agreed_by_note = {each.entry_id: each for each in self._agreed.values()}
        self._caller = replace(caller, via="import", source=Source("folder", self._mirror.folder or "upload"))

    def run(self, found: Sequence[str], progress: Progress | None) -> None:
        if OTHER_NOTES in found:
            self._attempt(OTHER_NOTES, self._take_other_notes)
        candidates = [file for file in found if file not in (fact_lines.FILE, OTHER_NOTES)]
        # Of two names for one path, the one that was imported before keeps it.
        candidates.sort(key=lambda file: file not in self._agreed)
        for number, some in enumerate(chunks(candidates, _BATCH)):
            batch = [note for file in some if (note := self._note(file))]
            store_or_skip(batch, self._store, lambda note, reason: self._report.skip(note.file, reason))
            if progress:
                progress(number * _BATCH + len(some), len(candidates))
        if fact_lines.FILE in found:
            self._attempt(
                fact_lines.FILE,
                lambda data: fact_lines.import_facts(
                    self._caller, data, self._space, self._mirror, self._report, progress
                ),
            )

    def _attempt(self, file: str, use: Callable[[bytes], Any]) -> Any:
        try:
            return use(self._read(file))
        except Unavailable:
            raise
        except (Error, OSError) as error:
            self._report.skip(file, files.explain(error, "read"))
            return None

    def _take_other_notes(self, data: bytes) -> None:
        self._other_notes = set(files.plain_text(data).split("\n"))
        with self._caller.writing() as (conn, _):
            self._mirror.keep(conn, [Mirrored(OTHER_NOTES, digest(data))])

    def _note(self, file: str) -> NoteFile | None:
        if not note_files.is_markdown(file) and file not in self._other_notes:
            self._report.skip(file, "It is not Markdown. Add other files as documents.")
            return None
        note: NoteFile | None = self._attempt(file, lambda data: NoteFile.of(file, data, self._limits))
        if note is None:
            return None
        if (first := self._files_by_path.setdefault(fold(note.path), file)) != file:
            self._report.skip(file, f"Its path is the same as {first}, apart from case or accents. Rename one.")
            return None
        if paths.is_index(file):
            self._report.renamed[file] = note.path
        return note

    def _store(self, batch: Sequence[NoteFile]) -> None:
        reasons: dict[str, str | None] = {}

        def plan(conn: Connection, view: View) -> list[Change]:
            space = view.space(self._space)
            held = notes.at_paths(conn, view, space, [note.path for note in batch])
            reasons.update({note.file: self._reason_to_leave(conn, view, note, held.get(note.path)) for note in batch})
            taken = [note for note in batch if reasons[note.file] is None]
            notes.check_free(conn, view, space, [note.path for note in taken if note.path not in held])
            return [self._change(conn, view, note, held.get(note.path)) for note in taken]

        def remember(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            taken = zip((note for note in batch if reasons[note.file] is None), receipts, strict=True)
            agreed = [Mirrored(n.file, n.digest, r.id, r.version) for n, r in taken if r.status == "active"]
            self._mirror.keep(conn, [each for each in agreed if self._agreed.get(each.file) != each])

        receipts = iter(write(self._caller, plan, then=remember).receipts)
        for note in batch:
            if reason := reasons[note.file]:
                self._report.skip(note.file, reason)
            else:
                self._report.count(note.file, next(receipts).outcome)

    def _change(self, conn: Connection, view: View, note: NoteFile, row: Any) -> Change:
        change = note_files.as_change(conn, view, note, row, self._space)
        last = None if row is None else self._agreed_by_note.get(row.id)
        recased = last is not None and last.file != note.file
        return replace(change, content=replace(change.content, path=note.path)) if recased else change

    def _reason_to_leave(self, conn: Connection, view: View, note: NoteFile, row: Any) -> str | None:
        # A file that was renamed by case alone is still its note's file.
        last = self._agreed.get(note.file) or (row and self._agreed_by_note.get(row.id))
        file_changed = not last or last.file_digest != note.digest
        if row is None:
            return None if file_changed else "Its note was moved or archived since the last import, and stays so."
        if row.text == note.text:
            return None
        if not file_changed:
            return "Its note was edited since the last import, and stays so. Export to update the file."
        if edited_since(conn, view, row, last):
            return "The file and its note have different edits, so neither was changed. Merge them, or rename one."
        return None
