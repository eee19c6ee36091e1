"""Keyed hashes of what was forgotten or erased, which stop it from coming back by itself."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select

from wellkept.access.view import View
from wellkept.entries.change import Content
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import blocks
from wellkept.types.text import fold
from wellkept.types.vocabulary import Kind

_WORDS = re.compile(r"(?:(?<!\w)-(?=\d))?\w+[+#]*")  # -5 is not 5, and C# is not C++.
_ANY = select(blocks.c.hash).filter_by(org_id=bindparam("org"), space_id=bindparam("space")).limit(1)


def hashes(view: View, kind: Kind, content: Content) -> list[str]:
    """One for the statement, whatever its case and punctuation, and one for its key or path."""
    found = []
    if words := " ".join(_WORDS.findall(fold(content.text))):
        found.append(view.keyed_hash("text", words))
    if content.key is not None:
        found.append(view.keyed_hash("key", kind, content.key))
    elif content.path_key is not None and kind != "fact":
        found.append(view.keyed_hash("path", kind, content.path_key))
    return found


def imported_message(view: View, source_ref: str, ref: str) -> str:
    """Blocks one message of an export, and not its words, which people may say again."""
    return view.keyed_hash("imported", source_ref, ref)


def any_in(conn: Connection, view: View, space_id: str) -> bool:
    return conn.execute(_ANY, {"org": view.org_id, "space": space_id}).first() is not None


def among(conn: Connection, view: View, space_id: str, wanted: Iterable[str]) -> dict[str, str]:
    """Hash -> "erased" or "forgotten"."""
    held = select(blocks.c.hash, blocks.c.erased).filter_by(org_id=view.org_id, space_id=space_id)
    return {
        row.hash: "erased" if row.erased else "forgotten"
        for some in chunks(list(wanted))
        for row in conn.execute(held.where(blocks.c.hash.in_(some)))
    }


def add(conn: Connection, view: View, space_id: str, wanted: Iterable[str], *, erased: bool) -> None:
    rows = [{"org_id": view.org_id, "space_id": space_id, "hash": each, "erased": erased} for each in set(wanted)]
    if rows:
        lift(conn, view, space_id, [str(row["hash"]) for row in rows])
        conn.execute(blocks.insert(), rows)


def lift(conn: Connection, view: View, space_id: str, wanted: Iterable[str]) -> None:
    for some in chunks(list(wanted)):
        conn.execute(blocks.delete().filter_by(org_id=view.org_id, space_id=space_id).where(blocks.c.hash.in_(some)))
