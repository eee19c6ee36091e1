"""Finds what could go into a prompt block."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from wellkept.access.sight import sees
from wellkept.access.view import View
from wellkept.context import fence
from wellkept.entries import outline, read
from wellkept.entries.caller import Core
from wellkept.storage.schema.entries import entries
from wellkept.types.records import Hit, Included
from wellkept.types.vocabulary import Kind

_SUMMARIES = 3


@dataclass(frozen=True)
class Item:
    line: str
    entry: Included | None = None


@dataclass(frozen=True)
class Standing:
    """What doesn't depend on the task."""

    profile: list[Item]
    instructions: list[Item]
    skills: list[Item]
    summaries: list[Item]
    notes: outline.Folder | None
    indexes: dict[int, tuple[str, int]]
    """The note index as it has been rendered, by budget."""


def standing(conn: Connection, core: Core, view: View) -> Standing:
    stamps = outline.stamps(conn, view)
    slot: dict[str, Any] = view.cached("standing", dict)
    held: tuple[Any, Standing] | None = slot.get("held")
    if held is None or held[0] != stamps:
        held = slot["held"] = stamps, _standing(conn, core, view, list(stamps))
    return held[1]


def memory(hit: Hit) -> Item:
    place = hit.path or f"@{hit.space}"
    if hit.citation is not None and hit.citation.page is not None:
        place += f", page {hit.citation.page}"
    label = f"[{'reviewed claim' if hit.reviewed else hit.kind}, {place}, {hit.at:%Y-%m-%d}, id {hit.id}] "
    return Item(
        fence.item(label, hit.text), Included(hit.id, hit.kind, hit.version, "memories", "Related to the task.")
    )


def _standing(conn: Connection, core: Core, view: View, space_ids: list[str]) -> Standing:
    def rows(kind: Kind, newest: int | None = None) -> list[Any]:
        found = read.ENTRIES.where(entries.c.org_id == view.org_id, entries.c.space_id.in_(space_ids))
        found = found.where(entries.c.kind == kind, read.point_lookup(sees(view)))
        ordered = found.order_by(entries.c.id.desc()).limit(newest)
        return conn.execute(ordered).all()[::-1] if space_ids else []  # type: ignore[return-value]

    def item(row: Any, line: str, section: str, reason: str) -> Item:
        return Item(line, Included(row.id, row.kind, row.version, section, reason))

    return Standing(
        [
            item(row, fence.defuse(row.text.strip()), "profile", "The profile always applies.")
            for row in rows("profile")
        ],
        [
            item(row, fence.item("", row.text), "instructions", "Instructions always apply.")
            for row in rows("instruction")
        ],
        [
            item(row, fence.item(f"{row.key}: ", row.description or ""), "skills", "Every skill is listed.")
            for row in rows("skill")
        ],
        [
            item(row, fence.item(f"[{row.updated_at:%Y-%m-%d}] ", row.text), "summaries", "A recent conversation.")
            for row in rows("summary", _SUMMARIES)
        ],
        outline.folder_at(conn, core, view, "") if view.memory_on else None,
        {},
    )
