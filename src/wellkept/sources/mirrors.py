"""Remembers what each file held when it last agreed with its note, which tells which side has changed since."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.storage.database import chunks
from wellkept.storage.schema.mirrors import mirrors
from wellkept.types.ids import digest


@dataclass(frozen=True)
class Mirrored:
    file: str
    file_digest: str
    entry_id: str | None = None
    version: int | None = None
    offered: str | None = None


@dataclass(frozen=True)
class Mirror:
    """Of one folder and one space. Uploaded files have no folder, and nothing is remembered of them."""

    org_id: str
    space_id: str
    folder: str | None

    @classmethod
    def of(cls, view: View, space: Space, root: Path | None) -> "Mirror":
        return cls(view.org_id, space.id, None if root is None else digest(bytes(root))[:32])

    def part(self, name: str) -> "Mirror":
        """A mirror of its own for the items inside one file."""
        return replace(self, folder=self.folder and f"{self.folder}/{name}")

    def load(self, conn: Connection) -> dict[str, Mirrored]:
        held = select(*(mirrors.c[field.name] for field in fields(Mirrored))).filter_by(**asdict(self))
        return {row.file: Mirrored(*row) for row in conn.execute(held)}

    def keep(self, conn: Connection, agreed: Iterable[Mirrored]) -> None:
        """An entry has one file, so its earlier one is forgotten."""
        if self.folder is None or not (by_file := {each.file: each for each in agreed}):
            return
        key = asdict(self)
        self.drop(conn, list(by_file))
        here = read.point_lookup((mirrors.c.space_id == self.space_id) & (mirrors.c.folder == self.folder))
        for some in chunks([each.entry_id for each in by_file.values() if each.entry_id]):
            conn.execute(mirrors.delete().where(mirrors.c.org_id == self.org_id, mirrors.c.entry_id.in_(some), here))
        conn.execute(mirrors.insert(), [key | vars(each) for each in by_file.values()])

    def drop(self, conn: Connection, files: Sequence[str]) -> None:
        for some in chunks(files):
            conn.execute(mirrors.delete().filter_by(**asdict(self)).where(mirrors.c.file.in_(some)))


def edited_since(conn: Connection, view: View, row: Any, last: Mirrored | None) -> bool:
    """Whether a note's text is other than the one that its file last agreed with."""
    if last is None or last.entry_id != row.id or not last.version or not last.file_digest:
        return True
    return bool(last.version != row.version and read.revision(conn, view, row, last.version).text != row.text)
