"""Applies what changed in a linked folder to the notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.markdown import folders, notes
from wellkept.entries.writing.write import write
from wellkept.sources import files, note_files
from wellkept.sources.batches import store_or_skip
from wellkept.sources.mirrors import Mirror, Mirrored, edited_since
from wellkept.sources.note_files import NoteFile
from wellkept.storage.database import chunks
from wellkept.types.errors import Conflict, Invalid
from wellkept.types.ids import digest, now
from wellkept.types.records import Receipt
from wellkept.types.sources import Linked
from wellkept.types.transfers import Skipped

_BATCH = 64


@dataclass(frozen=True)
class FolderChange:
    file: str | None
    """None if it was removed."""
    digest: str | None
    note: Any
    """Its id and version, as the pass saw them. None for a new one."""
    last: Mirrored | None

    @property
    def name(self) -> str:
        return self.file or (self.last.file if self.last else "")

    @property
    def state(self) -> str:
        return digest(f"{self.file}\x00{self.digest}")


def take_in(
    caller: Caller, root: Path, space: str | None, mirror: Mirror, changes: Sequence[FolderChange], report: Linked
) -> None:
    limits = caller.view().limits

    def store(batch: Sequence[FolderChange]) -> None:
        try:
            read_files = {
                each.file: NoteFile.of(each.file, files.read_inside(root, each.file, limits, "note"), limits)
                for each in batch
                if each.file is not None
            }
        except OSError as error:
            raise Invalid(files.explain(error, "read")) from None
        planned: list[list[Change]] = []

        def plan(conn: Connection, view: View) -> list[Change]:
            rows = {row.id: row for row in read.by_ids(conn, view, [each.note.id for each in batch if each.note])}
            planned[:] = [_plan(conn, view, space, each, read_files.get(each.name), rows) for each in batch]
            own = [change for each in planned for change in each if change.kind == "note"]
            placed = [
                c.content.path or "" for c in own if c.base is None or c.base.content.path_key != c.content.path_key
            ]
            notes.check_free(conn, view, view.space(space), placed)
            return [change for each in planned for change in each]

        def grouped(receipts: list[Receipt]) -> list[tuple[FolderChange, list[Receipt]]]:
            remaining = iter(receipts)
            return [(each, [next(remaining) for _ in made]) for each, made in zip(batch, planned, strict=True)]

        def remember(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            done = [(each, own) for each, (own, *_) in grouped(receipts) if own.outcome != "skipped"]
            mirror.drop(conn, [each.last.file for each, _ in done if each.last])
            mirror.keep(conn, filter(None, (_agreement(each, read_files.get(each.name), own) for each, own in done)))

        for each, (own, *others) in grouped(write(caller, plan, then=remember).receipts):
            report.notes.count(own.outcome)
            if own.outcome == "skipped":
                skip(
                    each,
                    "Its note was forgotten or erased, and is not brought back. Delete the file, or save the note.",
                )
            if others and others[-1].kind == "note":
                report.conflicts[each.name] = others[-1].path or ""

    def skip(change: FolderChange, reason: str) -> None:
        report.skipped.append(Skipped(change.name, reason))

    for batch in chunks(changes, _BATCH):
        store_or_skip(batch, store, skip)


def _plan(
    conn: Connection, view: View, space: str | None, change: FolderChange, file: NoteFile | None, rows: dict[str, Any]
) -> list[Change]:
    """The note's own change comes first."""
    named, last = space is not None, change.last
    row = change.note and rows.get(change.note.id)
    if change.note and (row is None or row.version != change.note.version):
        raise Conflict("Its note changed a moment ago. The next pass takes it up.")
    if file is None:
        return folders.plan_removals(conn, view, [row], "archive", named=named)
    if row is None:
        return [note_files.as_change(conn, view, file, None, space)]

    renamed = last is not None and last.file != file.file and row.path != file.path
    own, *others = folders.plan_moves(conn, view, [row], {row.id: file.path if renamed else row.path}, named=named)
    others = others if renamed else []
    if file.text != row.text and (last is None or last.file_digest != file.digest):
        edited = note_files.as_change(conn, view, file, row, space)
        own = replace(edited, content=replace(edited.content, path=own.content.path))
        if edited_since(conn, view, row, last):
            others.append(_conflict_copy(conn, view, own, row))
    return [own, *others]


def _conflict_copy(conn: Connection, view: View, own: Change, row: Any) -> Change:
    """The file stays as its author has it open, and the store's text goes next to it."""
    names = files.numbered(files.marked(own.content.path or "", f"conflict {now():%Y-%m-%d}"))
    path = next(name for name in names if notes.at_path(conn, view, own.space, name) is None)
    return Change("note", own.space, notes.content_of(path, row.text), named=own.named)


def _agreement(change: FolderChange, file: NoteFile | None, receipt: Receipt) -> Mirrored | None:
    last = change.last
    if receipt.outcome == "proposed":  # Offered once, so that a refusal stands until the file changes again.
        return replace(last or Mirrored(change.name, "", receipt.id, receipt.version), offered=change.state)
    if file is None:
        return None
    if last is not None and last.file_digest == file.digest:
        return replace(last, file=file.file, offered=None)  # Only renamed: an edit of the note has yet to go out.
    return Mirrored(file.file, file.digest, receipt.id, receipt.version)
