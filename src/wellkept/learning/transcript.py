"""Reads a segment as learning may see it: no system prompts, tool results, recalled context or forgotten statements."""

from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

from sqlalchemy import Connection, func, literal_column, select

from wellkept.access.sight import sees
from wellkept.access.view import View
from wellkept.context.fence import without_context
from wellkept.entries import read
from wellkept.entries.history import segments
from wellkept.entries.history.summary_upkeep import sentence_hash
from wellkept.entries.wording import Statements, sentences
from wellkept.entries.writing import blocks
from wellkept.learning.statements import Said
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.text import fold

_PEOPLE = frozenset({"user", "human", "person", "customer"})
_ASSISTANTS = frozenset({"assistant", "ai", "agent", "bot", "model"})
_MACHINERY = frozenset({"system", "developer", "tool", "function"})


def read_segment(conn: Connection, view: View, segment: Any, since: datetime | None = None) -> list[Said]:
    """With `since`, only the messages that arrived after that time."""
    text = func.substr(revisions.c.text, 1, segments.READ_CHARACTERS).label("text")
    found = (
        select(*entries.c["id", "version", "at", "created_at"], revisions.c.details, text)
        .join_from(entries, revisions, read.CURRENT_REVISION)
        .where(segments.messages_in(segment), read.point_lookup(sees(view)))
        .order_by(entries.c.position)
    )
    rows = [(row, role) for row in conn.execute(found) if (role := _role(view, row.details))]
    rows = [(row, role) for row, role in rows if since is None or row.created_at >= since]
    names = {fold(row.details["name"]) for row, role in rows if role == "person" and "name" in row.details}
    own = {fold(name) for name in (view.actor.user, view.person_name) if name}
    texts = _without_withdrawn(conn, view, [without_context(row.text) for row, _ in rows])
    material = []
    for (row, role), kept in zip(rows, texts, strict=True):
        name = row.details.get("name", "")
        at = (row.at or row.created_at).astimezone(timezone(timedelta(minutes=row.details.get("utc_offset", 0))))
        if kept.strip() and role == "assistant":
            material.append(Said(kept, at, "assistant", False))
        elif kept.strip():
            third_party = len(names) > 1 and bool(name) and fold(name) not in own
            material.append(Said(kept, at, name, True, (row.id, row.version), third_party=third_party))
    return material


def _role(view: View, details: dict[str, Any]) -> str | None:
    if details.get("tool_result"):
        return None
    role = fold(details.get("role") or details["name"])
    if role in _ASSISTANTS or role == fold(view.actor.agent or ""):
        return "assistant"
    return "person" if role in _PEOPLE or ("role" not in details and role not in _MACHINERY) else None


def _without_withdrawn(conn: Connection, view: View, texts: Sequence[str]) -> Sequence[str]:
    space_ids = [space_id for space_id in {view.history.id, view.home.id} if blocks.any_in(conn, view, space_id)]
    if not space_ids:
        return texts
    hashes = {sentence: sentence_hash(view, sentence) for text in texts for sentence in sentences(text)}
    wanted = {each for each in hashes.values() if each}
    blocked = {each for space_id in space_ids for each in blocks.among(conn, view, space_id, wanted)}
    forgotten = Statements(text for space_id in space_ids for text in _forgotten(conn, view, space_id))
    withdrawn = {sentence for sentence, each in hashes.items() if each in blocked or forgotten.repeated_in(sentence)}
    return [
        text if withdrawn.isdisjoint(parts := sentences(text)) else "\n".join(p for p in parts if p not in withdrawn)
        for text in texts
    ]


def _forgotten(conn: Connection, view: View, space_id: str) -> list[str]:
    """A block knows only the exact words. These catch the same thing in others, until a person teaches it again."""
    found = select(revisions.c.text).join_from(entries, revisions, read.CURRENT_REVISION)
    found = found.where(entries.c.org_id == view.org_id, entries.c.space_id == space_id, entries.c.kind == "fact")
    found = found.where(entries.c.status == literal_column("'forgotten'"))  # Spelled out, for the partial index.
    hashes = {sentence_hash(view, text) or "": text for text in conn.scalars(found)}
    return [hashes[each] for each in blocks.among(conn, view, space_id, hashes)]
