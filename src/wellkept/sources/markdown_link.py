"""Keeps a folder of Markdown and a space's notes in step. A pass takes the folder's changes in, then the notes' out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import select

from wellkept.access.sight import sees
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.sources import files, note_files
from wellkept.sources.folder_changes import FolderChange, take_in
from wellkept.sources.mirrors import Mirror, Mirrored
from wellkept.sources.note_files import is_markdown
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.errors import Error
from wellkept.types.ids import digest
from wellkept.types.records import Source
from wellkept.types.sources import Linked
from wellkept.types.text import fold
from wellkept.types.transfers import Skipped

_BATCH = 64
# When this many files all go and others take their place, it is another folder, such as a bare mount point.
_FEWEST_TO_DOUBT = 3
_EMPTIED = (
    "Every linked file is gone, so nothing was archived or written. "
    "Bring the folder back, or link it with --fresh to write the notes out again."
)


def link_folder(caller: Caller, folder: Path, space: str | None, *, fresh: bool) -> Linked:
    root = folder.expanduser().resolve()
    with caller.reading() as (conn, view):
        mirror = Mirror.of(view, view.space(space), root)
        earlier = list(mirror.load(conn))
    if (fresh or not earlier) and root.parent.is_dir() and not root.exists():
        root.mkdir()
    files.existing_folder(root)
    if fresh:
        with caller.writing() as (conn, _):
            mirror.drop(conn, earlier)
    return _Pass(replace(caller, via="import", source=Source("folder", mirror.folder or "")), root, space, mirror).run()


class _Pass:
    def __init__(self, caller: Caller, root: Path, space: str | None, mirror: Mirror) -> None:
        self._caller, self._root, self._space, self._mirror = caller, root, space, mirror
        self._report = Linked()
        self._load()
        self._scan = files.scan(root)
        self._digests = self._read_folder()

    def run(self) -> Linked:
        missing = [last for last in self._agreed.values() if self._is_missing(last.file)]
        renamed = self._renames(missing)
        vanished = len(missing) - len(renamed)
        if 0 < vanished == len(self._agreed) and (not self._digests or vanished >= _FEWEST_TO_DOUBT):
            self._skip(".", _EMPTIED)
            return self._report
        if changes := list(self._folder_changes(missing, renamed)):
            take_in(self._caller, self._root, self._space, self._mirror, changes, self._report)
            self._load()
        self._write_out()
        return self._report

    def _load(self) -> None:
        with self._caller.reading() as (conn, view):
            self._limits = view.limits
            self._agreed = {file: last for file, last in self._mirror.load(conn).items() if is_markdown(file)}
            heads = select(*entries.c["id", "path", "path_key", "version", "status"])
            heads = heads.filter_by(space_id=self._mirror.space_id, kind="note").where(sees(view, archived=True))
            self._notes = {row.id: row for row in conn.execute(heads)}
        self._at_path = {note.path_key: note for note in self._notes.values() if note.status == "active"}

    def _read_folder(self) -> dict[str, str]:
        """The digest of each Markdown file. One that has not changed since the last pass is not read again."""
        key, digests = ("linked folder", self._root), {}
        earlier, kept = self._caller.core.derived.get(key) or {}, {}
        for file, reason in self._scan.passed.items():
            if file in self._scan.unreadable or (is_markdown(file) and not paths.name(file).startswith("._")):
                self._skip(file, reason)
        for file, status in self._scan.files.items():
            if is_markdown(file):
                state = file, files.fingerprint(status)
                try:
                    if state not in earlier:
                        note_files.path_of(file, self._limits)  # Refuses a name that no note can have.
                    found = earlier.get(state) or digest(files.read_inside(self._root, file, self._limits, "note"))
                    digests[file] = kept[state] = found
                except (Error, OSError) as error:
                    self._skip(file, files.explain(error, "read"))
        self._caller.core.derived.put(key, kept)
        return digests

    def _is_missing(self, file: str) -> bool:
        """What can't be seen, behind a link or in a folder that can't be read, is not missing."""
        if file in self._scan.files:
            return False
        places = [file, *(f"{folder.as_posix()}{end}" for folder in Path(file).parents for end in ("", "/"))]
        return not any(place in self._scan.passed for place in places)

    def _renames(self, missing: list[Mirrored]) -> dict[str, str]:
        """Old name -> new name. A renamed file has the same content, or else the same name in another folder."""
        new = [file for file in self._digests if file not in self._agreed]
        renamed: dict[str, str] = {}
        for same_content, same_name in ((True, True), (True, False), (False, True)):

            def likeness(file: str, content: str) -> tuple[str, str]:
                return content * same_content, fold(paths.name(file)) * same_name  # noqa: B023

            taken, candidates = set(renamed.values()), defaultdict(list)
            for file in reversed(new if missing else []):
                if file not in taken:
                    candidates[likeness(file, self._digests[file])].append(file)
            for last in missing:
                alike = candidates[likeness(last.file, last.file_digest)]
                if last.file not in renamed and alike and (same_content or len(alike) == 1):
                    holder = self._holder(alike[-1])
                    if holder is None or holder.id == last.entry_id:
                        renamed[last.file] = alike.pop()
        return renamed

    def _folder_changes(self, missing: list[Mirrored], renamed: dict[str, str]) -> Iterator[FolderChange]:
        paired: dict[str, str] = {}  # The file of each note, and of each path that is about to get one.
        handled, forgotten = set(), []
        gone = {last.file for last in missing} - renamed.keys()
        changes = []
        for last in self._agreed.values():
            note, file = self._notes.get(last.entry_id or ""), renamed.get(last.file, last.file)
            content = self._digests.get(file)
            change = FolderChange(None if file in gone else file, content, note, last)
            waiting = last.offered == change.state and (note is None or note.version == last.version)
            if waiting or (content is None and file not in gone) or (note is None and last.version):
                if note is None and last.version and file not in gone:
                    self._skip(file, "Its note can't be read any more, so the file was left alone.")
                elif note is None and file in gone:
                    forgotten.append(last.file)
            elif note is None or note.status != "active":
                if content != last.file_digest or file != last.file:
                    forgotten.append(last.file)  # Whatever the folder has now is new.
                    continue
            elif file in gone and note.version != last.version:
                forgotten.append(last.file)  # The note has changed since, so it gets its file back.
                continue
            elif (file, content) != (last.file, last.file_digest):
                changes.append(change)
            handled.add(file)
            if note is not None and note.status == "active":
                paired[note.id] = file
        self._forget(forgotten)
        # Removals free the paths that moves take, and moves those that new files take.
        yield from sorted(changes, key=lambda change: change.file is not None)
        for file, content in self._digests.items():
            if file not in handled:
                note = self._holder(file)
                first = paired.setdefault(note.id if note else fold(note_files.path_of(file, self._limits)), file)
                if first == file:
                    yield FolderChange(file, content, note, None)
                else:
                    self._skip(file, f"Its note's path is taken by {first}. Rename one of them.")

    def _write_out(self) -> None:
        by_note = {last.entry_id: last for last in self._agreed.values()}
        due, moved, removed = [], set(), []
        for note in self._notes.values():
            last = by_note.get(note.id)
            if last is not None and not self._is_behind(last, note):
                continue
            wanted = note.status == "active" and is_markdown(note.path)
            if last is not None and not (wanted and note_files.file_of(note.path, last, self._limits) == last.file):
                if not self._take_away(last):
                    continue
                removed.append(last.file)
                moved.add(note.id)
                self._report.files.archived += not wanted
            if wanted:
                due.append(note.id)
            elif note.status == "active":
                self._skip(note.path, "The note's name doesn't end in .md, so it has no file.")
        self._forget(removed)
        for some in chunks(due, _BATCH):
            with self._caller.reading() as (conn, view):
                rows = read.by_ids(conn, view, some)
            written = [
                self._put(row, None if row.id in moved else by_note.get(row.id), row.id in moved) for row in rows
            ]
            with self._caller.writing() as (conn, _):
                self._mirror.keep(conn, filter(None, written))

    def _is_behind(self, last: Mirrored, note: Any) -> bool:
        """Whether the note has changed, and its file has not."""
        if self._digests.get(last.file) != last.file_digest:
            return False
        return bool(note.version != last.version or note.path != note_files.path_of(last.file, self._limits))

    def _put(self, row: Any, last: Mirrored | None, moved: bool) -> Mirrored | None:
        file, data = note_files.file_of(row.path, last, self._limits), note_files.note_bytes(row)
        try:
            outcome = note_files.put(self._root, file, data, last)
        except (Error, OSError) as error:
            self._skip(file, files.explain(error, "written"))
            return None
        self._report.files.count("moved" if moved else outcome)
        return Mirrored(file, digest(data), row.id, row.version)

    def _take_away(self, last: Mirrored) -> bool:
        try:
            return note_files.take_away(self._root, last)
        except OSError as error:
            self._skip(last.file, files.explain(error, "removed"))
            return False

    def _forget(self, names: list[str]) -> None:
        if names:
            with self._caller.writing() as (conn, _):
                self._mirror.drop(conn, names)
            for name in names:
                del self._agreed[name]

    def _holder(self, file: str) -> Any:
        return self._at_path.get(fold(note_files.path_of(file, self._limits)))

    def _skip(self, file: str, reason: str) -> None:
        self._report.skipped.append(Skipped(file.encode(errors="replace").decode(), reason))
