"""Conversations: private history, kept as messages."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, get_args

from sqlalchemy import Connection, bindparam, select

from wellkept.access.sight import reaches, sees
from wellkept.access.view import View
from wellkept.access.views import access_changed
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.write import write
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import entries
from wellkept.types.conversations import Conversation
from wellkept.types.errors import Invalid, NotFound
from wellkept.types.ids import now
from wellkept.types.inputs import MessageInput
from wellkept.types.records import Entry, Receipt
from wellkept.types.results import Page
from wellkept.types.text import check_label
from wellkept.types.vocabulary import AgentAccess

_NARROWEST_FIRST = get_args(AgentAccess)


def add(caller: Caller, label: str, messages: Sequence[MessageInput]) -> list[Receipt]:
    check_label(label, "conversation")
    contents = [_content(message) for message in messages]
    # A message that the caller sends twice, with the same ref, is stored once.
    firsts: dict[Any, int] = {}
    slots = [
        firsts.setdefault((content.details["ref"], content.text) if "ref" in content.details else number, number)
        for number, content in enumerate(contents)
    ]

    def plan(conn: Connection, view: View) -> list[Change]:
        conversation_id = _id_for(conn, view, label)
        changes = [
            Change("message", view.history, contents[n], conversation_id=conversation_id) for n in firsts.values()
        ]
        held = read.by_identity(conn, view, [change.identity for change in changes if change.identity])
        return [
            Change.to(read.to_base(view, held[change.identity]), "save") if change.identity in held else change
            for change in changes
        ]

    def note_arrival(conn: Connection, view: View, receipts: list[Receipt]) -> None:
        if added := sum(receipt.outcome == "created" for receipt in receipts):
            _touch(conn, view, label, added)

    receipts = dict(zip(firsts.values(), write(caller, plan, then=note_arrival).receipts, strict=True))
    return [receipts[slot] for slot in slots]


def find(conn: Connection, view: View, name: str) -> Any:
    """A conversation that the actor reaches, by its label or its id."""
    by_id = select(conversations).where(conversations.c.id == name, reaches(view))
    if row := _by_label(conn, view, name) or conn.execute(by_id).first():
        return row
    raise NotFound("There is no such conversation. List the conversations to see their labels.")


def listing(conn: Connection, view: View, cursor: str | None, limit: int) -> Page[Conversation]:
    """The most recently active first."""
    start = _number(cursor)
    newest = select(conversations).where(reaches(view)).order_by(conversations.c.updated_at.desc(), conversations.c.id)
    rows = conn.execute(newest.offset(start).limit(limit + 1)).all()
    return Page([to_conversation(row) for row in rows[:limit]], str(start + limit) if len(rows) > limit else None)


def messages_of(conn: Connection, view: View, name: str, cursor: str | None, limit: int) -> Page[Entry]:
    """In order."""
    inside = read.ENTRIES.where(entries.c.org_id == view.org_id, entries.c.conversation_id == find(conn, view, name).id)
    later = inside.where(entries.c.position > _number(cursor), read.point_lookup(sees(view)))
    rows = conn.execute(later.order_by(entries.c.position).limit(limit + 1)).all()
    following = str(rows[limit - 1].position) if len(rows) > limit else None
    return Page([read.to_entry(view, row) for row in rows[:limit]], following)


def to_conversation(row: Any) -> Conversation:
    agent = row.actor["agent"]
    return Conversation(
        row.id, row.label, agent, row.scope, row.agent_access, row.message_count, row.created_at, row.updated_at
    )


def _number(cursor: str | None) -> int:
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Invalid("This cursor is not from this listing. Pass the one that came with the last page.")
    return int(cursor or 0)


def _by_label(conn: Connection, view: View, label: str) -> Any | None:
    def statement() -> Any:
        named = select(conversations).filter_by(org_id=view.org_id, space_id=view.history.id)
        return named.where(conversations.c.label == bindparam("label"), reaches(view))

    rows = conn.execute(view.cached("conversation", statement), {"label": label}).all()
    return max(rows, key=lambda row: (row.session == view.actor.session, row.updated_at), default=None)


def _id_for(conn: Connection, view: View, label: str) -> str:
    if row := _by_label(conn, view, label):
        return str(row.id)
    # Derived, so that two first messages which race agree on it.
    owner = ["session", view.actor.session] if view.actor.session else ["agent", view.agent_id or ""]
    return view.keyed_hash("conversation", view.history.id, label, *owner)[:20]


def _touch(conn: Connection, view: View, label: str, added: int) -> None:
    """The space is locked, so nobody else is changing the row."""
    actor, scope = view.actor, view.actor.scope if view.memory_on else "off"
    if row := _by_label(conn, view, label):
        # What one handle recorded in confidence must not open up because another began the conversation.
        access = min(row.agent_access, actor.agent_access, key=_NARROWEST_FIRST.index)
        values = {"agent_access": access, "scope": "off" if scope == "off" else row.scope, "updated_at": now()}
        update = conversations.update().filter_by(org_id=view.org_id, id=row.id)
        conn.execute(update.values(message_count=row.message_count + added, **values))
        if (access, values["scope"]) != (row.agent_access, row.scope):
            access_changed(conn, view.org_id)
        return
    opened = select(conversations.c.id).filter_by(
        org_id=view.org_id, space_id=view.history.id, agent_access="workspace"
    )
    if actor.agent_access == "workspace" and conn.execute(opened.limit(1)).first() is None:
        access_changed(conn, view.org_id)  # Other agents' views list the spaces that have such a conversation.
    conn.execute(
        conversations.insert(),
        {
            "org_id": view.org_id,
            "id": _id_for(conn, view, label),
            "space_id": view.history.id,
            "workspace_id": view.workspace.id,
            "label": label,
            "session": actor.session,
            "agent_id": view.agent_id,
            "scope": scope,
            "agent_access": actor.agent_access,
            "actor": asdict(replace(actor, run=None, attempt=None)),
            "message_count": added,
            "created_at": now(),
            "updated_at": now(),
        },
    )


def _content(message: MessageInput) -> Content:
    details = {name: str(value) for name in ("role", "name", "ref") if (value := message.get(name)) is not None}
    if not details.get("role") and not details.get("name"):
        raise Invalid("A message needs a role or a name, to say who is speaking.")
    for name, label in details.items():
        check_label(label or name, name)
    return Content(
        _text(message["content"]), at=message.get("at"), metadata=message.get("metadata") or {}, details=details
    )


def _text(content: Any) -> str:
    """The words in the model SDKs' content blocks. Pictures and the like leave only their type."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(_text(block) for block in content)
    if not isinstance(content, dict):
        return json.dumps(content, default=str)
    return _text(content.get("text") or content.get("content")) or f"[{content.get('type', 'attachment')}]"
