"""Makes entries' passages and links again, by replaying their revisions."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, and_, select

from wellkept.access.spaces import Space
from wellkept.entries.change import Change, Content
from wellkept.entries.markdown.link_upkeep import relink
from wellkept.search.encoder import Encoder
from wellkept.search.indexing import Indexed, store_passages
from wellkept.search.passages import Passage
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.links import links
from wellkept.storage.schema.passages import passages
from wellkept.types.vocabulary import Kind

# How a text is cut depends on its kind, and not on its space.
_ANY_SPACE = Space("", "workspace", "", "")


def passages_of(kind: Kind, revision: Any) -> list[Passage]:
    return Change(kind, _ANY_SPACE, Content.of(revision)).passages


def reindex(conn: Connection, encoder: Encoder, org_id: str, space_id: str, entry_ids: Sequence[str]) -> None:
    """Earlier versions come back too, for searches as of an earlier time. Start a new generation of the space first."""
    space = and_(spaces.c.org_id == org_id, spaces.c.id == space_id)
    if not entry_ids or (counters := conn.execute(select(spaces).where(space)).first()) is None:
        return
    last_ids = {space_id: counters.last_passage}
    for table in (passages, links):
        conn.execute(table.delete().where(table.c.org_id == org_id, table.c.entry_id.in_(entry_ids)))
    for entry in conn.execute(select(entries).where(entries.c.org_id == org_id, entries.c.id.in_(entry_ids))).all():
        history = select(revisions).filter_by(org_id=org_id, entry_id=entry.id, state="applied")
        history = history.where(revisions.c.action.not_in(["archive", "forget"])).order_by(revisions.c.version)
        thread = entry.conversation_id if entry.kind == "message" else None
        for number, revision in enumerate(saved := conn.execute(history).all()):
            cut = passages_of(entry.kind, revision)
            item = Indexed(entry.id, space_id, entry.kind, counters.seq, cut, number > 0, thread, entry.position)
            store_passages(conn, org_id, [item], encoder, {}, last_ids, revision.decided_at or revision.created_at)
        if entry.kind == "note" and saved:
            relink(conn, org_id, [(entry.id, space_id, saved[-1].text)])
    conn.execute(spaces.update().where(space).values(last_passage=last_ids[space_id]))
