"""What governance's jobs and erasures share."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, exists, select

from wellkept.access.actor import Actor
from wellkept.entries.caller import Caller, Core
from wellkept.storage.database import chunks
from wellkept.storage.schema import columns_named
from wellkept.storage.schema.access import organizations, spaces
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.jobs import jobs

# These hold no text, or hold other people's too, so their rows outlive what they name.
_OUTLIVING = ("audit", "erasures", "revisions", "entries")


def operator_of(core: Core, org_id: str) -> Caller:
    with core.database.read() as conn:
        return Caller(core, operator_in(conn, org_id))


def operator_in(conn: Connection, org_id: str) -> Actor:
    """The owner, in an organization's first workspace: who acts when a rule, not a person, asked for something."""
    first = (
        select(organizations.c.label, spaces.c.name)
        .join(spaces, spaces.c.org_id == organizations.c.id)
        .where(organizations.c.id == org_id, spaces.c.kind == "workspace")
        .order_by(spaces.c.created_at)
    )
    org, workspace = conn.execute(first.limit(1)).one()
    return Actor("user", org, workspace, owner=True, hosted=True)


def delete_referring(conn: Connection, org_id: str, column_name: str, ids: Collection[str]) -> None:
    """From every table with a column of this name, so that a new table can't be overlooked."""
    for column in columns_named(column_name):
        if column.table.name not in _OUTLIVING:
            for some in chunks(list(ids)):
                conn.execute(column.table.delete().where(column.table.c.org_id == org_id, column.in_(some)))


def drop_empty_conversations(conn: Connection, org_id: str, erased: Sequence[Any]) -> None:
    anything_left = exists().where(entries.c.org_id == org_id, entries.c.conversation_id == conversations.c.id)
    for some in chunks(list({row.conversation_id for row in erased if row.conversation_id})):
        empty = conversations.delete().where(
            conversations.c.org_id == org_id, conversations.c.id.in_(some), ~anything_left
        )
        gone = conn.scalars(empty.returning(conversations.c.id)).all()
        delete_referring(conn, org_id, "conversation_id", gone)
        conn.execute(jobs.delete().where(jobs.c.org_id == org_id, jobs.c.subject.in_(gone)))
