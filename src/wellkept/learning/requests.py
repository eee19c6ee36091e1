"""Asking for a conversation to be learned from, and seeing what came of it."""

from dataclasses import replace

from sqlalchemy import Connection, and_, select

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Content
from wellkept.entries.history import conversations, segments
from wellkept.entries.writing.receipts import look_up, statement_of
from wellkept.learning import control
from wellkept.storage.schema.entries import entries, evidence, revisions
from wellkept.types.conversations import ConversationStatus
from wellkept.types.errors import Forbidden
from wellkept.types.learning import Learned
from wellkept.types.records import Receipt


def learn(caller: Caller, name: str) -> ConversationStatus:
    with caller.writing() as (conn, view):
        conversation = conversations.own(conn, view, name)
        if conversation.scope == "off":
            raise Forbidden("Memory was off in this conversation, so it is never learned from.")
        last = segments.latest(conn, conversation)
        control.require_source(view, "imports" if last and last.imported else "conversations")
        control.require_participation(conn, view)
        segments.close(conn, conversation, again=True, requested=view.is_person)
        status = conversations.status_of(conn, conversation)
    caller.core.wake_worker()
    return status


def receipts(conn: Connection, view: View, name: str) -> list[Learned]:
    conversation = conversations.find(conn, view, name)
    quoted = and_(evidence.c.org_id == revisions.c.org_id, evidence.c.revision_id == revisions.c.id)
    written = (
        select(revisions, entries.c.kind, entries.c.space_id, evidence.c.quote, evidence.c.cited_id)
        .join(entries, and_(entries.c.org_id == revisions.c.org_id, entries.c.id == revisions.c.entry_id))
        .outerjoin(evidence, and_(quoted, evidence.c.number == 0))
        .where(revisions.c.org_id == view.org_id, revisions.c.source_ref == conversation.id)
        .where(revisions.c.origin == "learning", read.point_lookup(entries.c.kind.in_(("fact", "skill"))))
    )
    rows = sorted(conn.execute(written), key=lambda row: row.id)  # With ORDER BY, SQLite would walk every revision.
    seen = {row.id for row in read.by_ids(conn, view, [row.entry_id for row in rows], archived=True)}
    readable = {row.id for row in read.by_ids(conn, view, [row.cited_id for row in rows if row.cited_id])}
    found = {}
    for row in rows:
        if row.state == "applied" and row.entry_id in seen:
            receipt = look_up(conn, view, row.entry_id, row.version)
            receipt = replace(receipt, outcome="created" if row.version == 1 else "updated")
        elif row.state == "pending" and view.memory_on and view.rank(row.space_id, Content.of(row).path_key):
            space, text = view.spaces[row.space_id], statement_of(row.kind, row.text)
            receipt = Receipt(
                row.entry_id, row.base_version, row.kind, text, space.slug, space.kind, "proposed", "proposed"
            )
            receipt = replace(receipt, proposal=row.id, path=row.path and view.show_path(space.id, row.path))
        else:
            continue
        quote, message = (row.quote or None, row.cited_id) if row.cited_id in readable else (None, None)
        found[row.entry_id, receipt.proposal] = Learned(receipt, (row.metadata or {}).get("method", ""), quote, message)
    return list(found.values())
