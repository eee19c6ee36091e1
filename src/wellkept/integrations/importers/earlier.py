"""What a space has had from an export before, so that importing again never undoes what a person has done since."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.sight import granted
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.writing import blocks
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, revisions


def imported(conn: Connection, view: View, source: str, refs: Sequence[str]) -> list[Any]:
    """Every revision that came from these records, whatever has become of its entry."""
    own = granted(view.org_id, view.openings) & (entries.c.space_id == view.home.id)
    found = (
        select(*revisions.c["source_ref", "digest", "details"])
        .join(entries, (entries.c.org_id == revisions.c.org_id) & (entries.c.id == revisions.c.entry_id))
        .where(revisions.c.org_id == view.org_id, revisions.c.source_kind == source, read.point_lookup(own))
    )
    return [row for some in chunks(refs) for row in conn.execute(found.where(revisions.c.source_ref.in_(some)))]


def blocked(conn: Connection, view: View, hashes: Iterable[list[str]]) -> set[int]:
    """Which records, by number, were forgotten or erased. Each is given as its keyed hashes."""
    if not blocks.any_in(conn, view, view.home.id):
        return set()
    hashes = list(hashes)
    held = blocks.among(conn, view, view.home.id, {one for each in hashes for one in each})
    return {number for number, each in enumerate(hashes) if any(one in held for one in each)}
