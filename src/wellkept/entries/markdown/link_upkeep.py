"""Keeps the table of wikilinks in step with the notes' text."""

from collections.abc import Sequence

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries.change import Change
from wellkept.entries.markdown import wikilinks
from wellkept.storage.database import chunks
from wellkept.storage.schema.links import links
from wellkept.types import paths
from wellkept.types.records import Receipt


def after_applying(conn: Connection, view: View, applied: Sequence[tuple[Change, Receipt]]) -> bool:
    """Returns whether a job was queued."""
    saved = {receipt.id: change for change, receipt in applied if change.kind == "note" and not change.removes}
    for some in chunks([note_id for note_id, change in saved.items() if change.base]):
        conn.execute(links.delete().where(links.c.org_id == view.org_id, links.c.entry_id.in_(some)))
    relink(conn, view.org_id, [(note_id, change.space.id, change.content.text) for note_id, change in saved.items()])
    return False


def targets_of(text: str) -> set[str]:
    return {wikilinks.target_key(link.target) for link in wikilinks.parse(text) if link.target}


def relink(conn: Connection, org_id: str, notes: Sequence[tuple[str, str, str]]) -> None:
    """Adds the links of notes that have no rows. Each is its id, its space's id and its text."""
    rows = [
        {"org_id": org_id, "entry_id": note_id, "space_id": space_id, "target": target, "name": paths.name(target)}
        for note_id, space_id, text in notes
        for target in targets_of(text)
    ]
    if rows:
        conn.execute(links.insert(), rows)
