"""Finds the parts of a prompt block that don't depend on the task, and keeps them until they change."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, false, func, or_, select, true

from wellkept.access.sight import Clause, sees
from wellkept.access.view import View
from wellkept.context import items
from wellkept.context.items import Item
from wellkept.entries import read
from wellkept.entries.caller import Core
from wellkept.entries.curation import skills
from wellkept.entries.markdown import outline
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import entries
from wellkept.types.ids import now
from wellkept.types.vocabulary import Kind

_SUMMARIES = 3


@dataclass(frozen=True)
class Standing:
    profile: list[Item]
    instructions: list[Item]
    skills: list[Item]
    skill_rows: dict[str, Any]
    summaries: list[Item]
    """Newest first."""
    notes: outline.Folder | None
    indexes: dict[int, tuple[Item, int]]
    """The note index as it has been rendered, by budget, with how many notes it gives only as counts."""
    good_until: datetime | None


def standing(conn: Connection, core: Core, view: View) -> Standing:
    stamps = outline.stamps(conn, view)
    slot: dict[str, Any] = view.cached("standing", dict)
    held: tuple[Any, Standing] | None = slot.get("held")
    if held is None or held[0] != stamps or (held[1].good_until is not None and held[1].good_until <= now()):
        held = slot["held"] = stamps, _standing(conn, core, view, list(stamps))
    return held[1]


def _standing(conn: Connection, core: Core, view: View, space_ids: list[str]) -> Standing:
    def of(kind: Kind) -> tuple[Any, ...]:
        # With an empty list, SQLite walks every entry of the organization.
        where = entries.c.org_id == view.org_id, entries.c.space_id.in_(space_ids or [""]), entries.c.kind == kind
        return *where, read.point_lookup(sees(view))

    def rows(kind: Kind) -> list[Any]:
        found = conn.execute(read.ENTRIES.where(*of(kind)).order_by(entries.c.id))
        # The rules for everyone come before a person's own.
        return sorted(found, key=lambda row: view.spaces[row.space_id].private)

    profile, instructions = rows("profile"), rows("instruction")
    # The system skills are about memory tools, which only an agent whose memory is on has.
    has_tools = view.agent_id is not None and view.memory_on
    listed = [row for row in skills.in_use(skills.catalogue(conn, view)).values() if row.space_id or has_tools]
    # A summary's time is that of its last message, which an import or a rebuild doesn't change.
    newest = select(entries.c.id).where(*of("summary")).order_by(func.coalesce(*entries.c["at", "updated_at"]).desc())
    newest = newest.where(_carried_here(view))
    summaries = read.by_ids(conn, view, conn.scalars(newest.limit(_SUMMARIES)).all())
    summaries.sort(key=lambda row: row.at or row.updated_at, reverse=True)
    return Standing(
        [items.profile(row) for row in profile],
        [items.instruction(row) for row in instructions],
        [items.skill(row, row.description) for row in listed],
        {row.id: row for row in listed},
        [items.summary(row, row.at or row.updated_at) for row in summaries],
        outline.folder_at(conn, core, view, "") if view.memory_on else None,
        {},
        min((row.expires for row in (*profile, *instructions, *listed, *summaries) if row.expires), default=None),
    )


def _carried_here(view: View) -> Clause:
    """A prompt block goes to a model, so it holds fewer summaries than its handle may read.

    A person reads all their sessions, and a handle with no session label reads every chat that it recorded.
    """
    actor, columns = view.actor, conversations.c
    if view.agent_id is not None and actor.agent_access != "session":
        return true()
    follows = columns.scope == "user" if actor.scope == "user" and view.memory_on else false()
    here = false() if actor.session is None else func.coalesce(columns.session, columns.label) == actor.session
    carried = select(columns.id).filter_by(org_id=view.org_id, space_id=view.history.id).where(or_(follows, here))
    return entries.c.conversation_id.in_(carried)
