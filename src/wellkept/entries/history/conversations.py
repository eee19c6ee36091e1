"""Conversations: private history, kept as messages."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any, get_args

from sqlalchemy import Connection, bindparam, select

from wellkept.access.actor import Actor
from wellkept.access.sight import reaches, sees
from wellkept.access.view import View
from wellkept.access.views import access_changed
from wellkept.entries import erase, read, retention
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.history import segments
from wellkept.entries.writing.checks import checked
from wellkept.entries.writing.secrets import refuse_secrets
from wellkept.entries.writing.write import write
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.conversations import segments as segment_rows
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.jobs import jobs
from wellkept.types.conversations import Conversation, ConversationStatus, Window
from wellkept.types.errors import Forbidden, Invalid, NotFound
from wellkept.types.ids import now
from wellkept.types.inputs import MessageInput
from wellkept.types.records import Entry, Erasure, Receipt
from wellkept.types.results import Page, offset_of
from wellkept.types.text import check_label
from wellkept.types.vocabulary import AgentAccess

SOURCE = "conversation"
"""The kind of source that whatever is learned from a conversation names."""

_NARROWEST_ACCESS = get_args(AgentAccess)
_NARROWEST_SCOPE = ("off", "session", "user", "workspace")
_WINDOW_SUMMARIES, _WINDOW_MESSAGES = 3, 200
_UPDATE = conversations.update().where(
    conversations.c.org_id == bindparam("org"), conversations.c.id == bindparam("row")
)


def add(caller: Caller, label: str, messages: Sequence[MessageInput]) -> list[Receipt]:
    _check_label(label)
    contents = [_content(message) for message in messages]
    # A message that the caller sends twice, with the same ref, is stored once.
    firsts: dict[Any, int] = {}
    slots = [
        firsts.setdefault((content.details["ref"], content.text) if "ref" in content.details else number, number)
        for number, content in enumerate(contents)
    ]
    planned: list[Change] = []
    rolled_over = False

    def plan(conn: Connection, view: View) -> list[Change]:
        view.limits.check("batch", len(contents))
        conversation_id = row.id if (row := _continued(conn, view, label)) else _new_id(view, label)
        changes = [
            Change("message", view.history, contents[n], conversation_id=conversation_id) for n in firsts.values()
        ]
        # Masking changes the text, and so which message a ref names.
        changes = [checked(change, view.limits) if "ref" in change.content.details else change for change in changes]
        held = read.by_identity(conn, view, [change.identity for change in changes if change.identity])
        planned[:] = [
            Change.to(read.to_base(view, held[change.identity]), "save") if change.identity in held else change
            for change in changes
        ]
        return planned

    def note_arrival(conn: Connection, view: View, receipts: list[Receipt]) -> None:
        nonlocal rolled_over
        if added := [change.content for change in planned if change.base is None]:
            conversation = _touch(conn, view, planned[0].conversation_id or "", label, len(added))
            rolled_over = segments.extend(conn, view, conversation, added, imported=caller.via == "import")

    receipts = dict(zip(firsts.values(), write(caller, plan, then=note_arrival).receipts, strict=True))
    if rolled_over:
        caller.core.wake_worker()
    return [receipts[slot] for slot in slots]


def end(caller: Caller, name: str) -> ConversationStatus:
    with caller.writing() as (conn, view):
        conversation = own(conn, view, name)
        segments.close(conn, conversation)
        status = status_of(conn, conversation)
    caller.core.wake_worker()
    return status


def attend(conn: Connection, view: View, name: str, attentive: bool) -> Conversation:
    """The conversation starts if it is new, so that the mode can be set before the first message."""
    _check_label(name)
    if not view.actor.read_only and _named(conn, view, name) is None:
        _touch(conn, view, _new_id(view, name), name, 0)
    row = own(conn, view, name)
    conn.execute(_UPDATE, {"org": view.org_id, "row": row.id, "attentive": attentive})
    return replace(to_conversation(row), attentive=attentive)


def erase_whole(caller: Caller, name: str) -> Erasure:
    with caller.writing() as (conn, view):
        conversation = own(conn, view, name)
        if not view.erases:
            raise Forbidden("Only a person can erase a conversation. Ask your user.")
        inside = select(*entries.c["id", "space_id", "kind", "conversation_id", "updated_at"])
        rows = conn.execute(inside.filter_by(org_id=view.org_id, conversation_id=conversation.id)).all()
        if blocked := retention.blocked(conn, view, rows):
            return Erasure("blocked", [], blocked)
        erase.erase_rows(conn, view, rows)
        for column in (conversations.c.id, segment_rows.c.conversation_id, jobs.c.subject):
            conn.execute(column.table.delete().where(column.table.c.org_id == view.org_id, column == conversation.id))
        sourced = select(revisions.c.entry_id).filter_by(org_id=view.org_id, source_ref=conversation.id)
        learned = [row.id for row in read.by_ids(conn, view, list(set(conn.scalars(sourced)))) if row.kind != "note"]
    erase.finish_erasing(caller.core)
    return Erasure("erased", [row.id for row in rows], [], learned)


def find(conn: Connection, view: View, name: str) -> Any:
    """A conversation that the actor reaches, by its label or its id."""
    if (row := _named(conn, view, name)) is None:
        raise _missing()
    return row


def own(conn: Connection, view: View, name: str) -> Any:
    """The locked row of a conversation that the actor may change."""
    row = find(conn, view, name)
    if view.actor.read_only:
        raise Forbidden("This handle is read-only. Ask the host for one that can write.")
    if row.space_id != view.history.id:
        raise Forbidden("A conversation is changed only by whoever recorded it.")
    if (locked := segments.lock(conn, view.org_id, row.id)) is None:
        raise _missing()
    return locked


def recorder_of(conversation: Any) -> Actor:
    """The handle that began it, with no named space, which may be closed to it by now.

    Nor is it the host's, or a job that outlived its person's erasure would introduce them again.
    """
    return Actor(**conversation.actor | {"space": None, "hosted": False})


def listing(conn: Connection, view: View, cursor: str | None, limit: int) -> Page[Conversation]:
    """The most recently active first."""
    start = offset_of(cursor)
    newest = select(conversations).where(reaches(view)).order_by(conversations.c.updated_at.desc(), conversations.c.id)
    rows = conn.execute(newest.offset(start).limit(limit + 1)).all()
    return Page([to_conversation(row) for row in rows[:limit]], str(start + limit) if len(rows) > limit else None)


def messages_of(conn: Connection, view: View, name: str, cursor: str | None, limit: int) -> Page[Entry]:
    """In order."""
    later = _messages_after(view, find(conn, view, name), offset_of(cursor))
    rows = conn.execute(later.order_by(entries.c.position).limit(limit + 1)).all()
    following = str(rows[limit - 1].position) if len(rows) > limit else None
    return Page([read.to_entry(view, row) for row in rows[:limit]], following)


def status_of(conn: Connection, conversation: Any) -> ConversationStatus:
    return ConversationStatus(to_conversation(conversation), *segments.progress(conn, conversation))


def window(conn: Connection, view: View, name: str) -> Window:
    conversation = find(conn, view, name)
    summarized = select(segment_rows).filter_by(org_id=view.org_id, conversation_id=conversation.id)
    summarized = summarized.where(segment_rows.c.summary_id.is_not(None)).order_by(segment_rows.c.number.desc())
    latest = conn.execute(summarized.limit(_WINDOW_SUMMARIES)).all()[::-1]
    held = {row.id: row for row in read.by_ids(conn, view, [segment.summary_id for segment in latest])}
    shown = [segment for segment in latest if segment.summary_id in held]
    later = _messages_after(view, conversation, shown[-1].last_position if shown else 0)
    messages = conn.execute(later.order_by(entries.c.position.desc()).limit(_WINDOW_MESSAGES)).all()
    return Window(
        [read.to_entry(view, held[segment.summary_id]) for segment in shown],
        [read.to_entry(view, row) for row in reversed(messages)],
        segments.progress(conn, conversation)[0],
    )


def to_conversation(row: Any) -> Conversation:
    times = row.created_at, row.updated_at
    return Conversation(
        row.id, row.label, row.actor["agent"], row.scope, row.agent_access, row.message_count, *times, row.attentive
    )


def _missing() -> NotFound:
    return NotFound("There is no such conversation. List the conversations to see their labels.")


def _check_label(label: str) -> None:
    check_label(label, "conversation")
    refuse_secrets(label, "conversation label")


def _messages_after(view: View, conversation: Any, position: int) -> Any:
    inside = read.ENTRIES.where(entries.c.org_id == view.org_id, entries.c.conversation_id == conversation.id)
    return inside.where(entries.c.position > position, read.point_lookup(sees(view)))


def _candidates(conn: Connection, view: View, name: str) -> list[Any]:
    """Those that the actor reaches and that this names, the likeliest first."""

    def statement() -> Any:
        reached = select(conversations).where(conversations.c.org_id == view.org_id, read.point_lookup(reaches(view)))
        labelled = reached.where(
            conversations.c.space_id == view.history.id, conversations.c.label == bindparam("name")
        )
        return labelled.union_all(reached.where(conversations.c.id == bindparam("name")))

    rows = conn.execute(view.cached("conversation", statement), {"name": name})
    return sorted(rows, key=lambda row: (row.session == view.actor.session, row.updated_at), reverse=True)


def _named(conn: Connection, view: View, name: str) -> Any | None:
    return next(iter(_candidates(conn, view, name)), None)


def _continued(conn: Connection, view: View, name: str) -> Any | None:
    """A person reads all their sessions, but what they say in one must not land where another's agent reads it."""
    actor = view.actor
    for row in _candidates(conn, view, name):
        if row.space_id != view.history.id:
            raise Forbidden("A conversation is changed only by whoever recorded it.")
        same_session = actor.session is None or row.session in (None, actor.session)
        if same_session or row.id == name or "session" not in (actor.agent_access, row.agent_access):
            return row
    return None


def _new_id(view: View, label: str) -> str:
    """Derived, so that two first messages which race agree on it."""
    owner = ["session", view.actor.session] if view.actor.session else ["agent", view.agent_id or ""]
    return view.keyed_hash("conversation", view.history.id, label, *owner)[:20]


def _touch(conn: Connection, view: View, conversation_id: str, label: str, added: int) -> Any:
    """Returns the locked row."""
    actor, scope = view.actor, view.actor.scope if view.memory_on else "off"
    if row := segments.lock(conn, view.org_id, conversation_id):
        # What one handle recorded in confidence must not open up because another began the conversation.
        access = min(row.agent_access, actor.agent_access, key=_NARROWEST_ACCESS.index)
        scope = min(row.scope, scope, key=_NARROWEST_SCOPE.index)
        values = {"agent_access": access, "scope": scope, "message_count": row.message_count + added}
        conn.execute(_UPDATE, {"org": view.org_id, "row": row.id, "updated_at": now()} | values)
        if (access, scope) != (row.agent_access, row.scope):
            access_changed(conn, view.org_id)
        return row
    opened = select(conversations.c.id).filter_by(
        org_id=view.org_id, workspace_id=view.workspace.id, agent_access="workspace", space_id=view.history.id
    )
    if actor.agent_access == "workspace" and conn.execute(opened.limit(1)).first() is None:
        access_changed(conn, view.org_id)  # Other agents' views list the spaces that have such a conversation.
    return conn.execute(
        conversations.insert().returning(conversations),
        {
            "org_id": view.org_id,
            "id": conversation_id,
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
    ).one()


def _content(message: MessageInput) -> Content:
    details: dict[str, Any] = {
        name: str(value) for name in ("role", "name", "ref") if (value := message.get(name)) not in (None, "")
    }
    if "role" not in details and "name" not in details:
        raise Invalid("A message needs a role or a name, to say who is speaking.")
    for name, label in details.items():
        check_label(label, name)
    content, at = message["content"], message.get("at")
    if at is not None and (offset := at.utcoffset()):
        details["utc_offset"] = offset // timedelta(minutes=1)  # Times are kept in UTC, and "yesterday" is local.
    if isinstance(content, list) and any(str(block.get("type")).endswith("tool_result") for block in content):
        details["tool_result"] = True  # Anthropic sends these in the user's name.
    return Content(_text(content), at=at, metadata=message.get("metadata") or {}, details=details)


def _text(content: Any) -> str:
    """The words in the model SDKs' content blocks. Pictures and the like leave only their type."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(_text(block) for block in content)
    if not isinstance(content, dict):
        return json.dumps(content, default=str)
    return _text(content.get("text") or content.get("content")) or f"[{content.get('type', 'attachment')}]"
