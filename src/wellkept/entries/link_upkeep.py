"""Keeps the table of wikilinks in step with the notes' text."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import wikilinks
from wellkept.entries.change import Change
from wellkept.storage.database import chunks
from wellkept.storage.schema.links import links
from wellkept.types import paths
from wellkept.types.records import Receipt


def after_applying(conn: Connection, view: View, applied: Sequence[tuple[Change, Receipt]]) -> bool:
    """Returns whether a job was queued."""
    saved = {receipt.id: change for change, receipt in applied if change.kind == "note" and not change.removes}
    for some in chunks([note_id for note_id, change in saved.items() if change.base]):
        conn.execute(links.delete().where(links.c.org_id == view.org_id, links.c.entry_id.in_(some)))
    rows = [
        {
            "org_id": view.org_id,
            "entry_id": note_id,
            "space_id": change.space.id,
            "target": key,
            "name": paths.name(key),
        }
        for note_id, change in saved.items()
        for key in {wikilinks.target_key(link.target) for link in wikilinks.parse(change.content.text) if link.target}
    ]
    if rows:
        conn.execute(links.insert(), rows)
    return False


def before_erasing(conn: Connection, view: View, rows: Sequence[Any]) -> None:
    """Nothing: erasure deletes the rows by their `entry_id`."""
