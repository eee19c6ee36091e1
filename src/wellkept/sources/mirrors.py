"""Remembers what each file held when it last agreed with its note, which tells which side has changed since."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.storage.database import chunks
from wellkept.storage.schema.mirrors import mirrors
from wellkept.types.ids import digest


@dataclass(frozen=True)
class Mirrored:
    file: str
    file_digest: str
    entry_id: str | None = None
    version: int | None = None


class Mirror:
    """Of one folder and one space."""

    def __init__(self, view: View, space: Space, root: Path) -> None:
        self.id = digest(bytes(root))[:32]
        self._key = {"org_id": view.org_id, "space_id": space.id, "folder": self.id}

    def load(self, conn: Connection) -> dict[str, Mirrored]:
        rows = conn.execute(select(*mirrors.c["file", "file_digest", "entry_id", "version"]).filter_by(**self._key))
        return {row.file: Mirrored(*row) for row in rows}

    def keep(self, conn: Connection, agreed: Iterable[Mirrored]) -> None:
        if rows := [self._key | asdict(each) for each in agreed]:
            self.drop(conn, [row["file"] for row in rows])
            conn.execute(mirrors.insert(), rows)

    def drop(self, conn: Connection, files: list[str]) -> None:
        for some in chunks(files):
            conn.execute(mirrors.delete().filter_by(**self._key).where(mirrors.c.file.in_(some)))


def note_bytes(row: Any) -> bytes:
    """A note as a file: in the encoding that it came in, unless it now has characters which that one lacks."""
    text: str = row.text
    encoding = (row.details or {}).get("encoding", "utf-8")
    data = text.encode(encoding, errors="ignore")
    return data if data.decode(encoding) == text else text.encode()
