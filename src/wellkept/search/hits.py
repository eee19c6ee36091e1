"""Turns the winning passages into hits."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, and_, bindparam, case, func, select

from wellkept.access.view import View
from wellkept.search.passages import HEADING_SEPARATOR
from wellkept.search.ranker import Ranking
from wellkept.search.selection import Selection
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.records import Citation, Hit

_SHOWN_WHOLE = ("fact", "claim", "message", "summary", "instruction", "profile")
_WHOLE_LENGTH = 4_000

_short = and_(entries.c.kind.in_(_SHOWN_WHOLE), func.length(revisions.c.text) <= _WHOLE_LENGTH)
_OF_ENTRY = and_(revisions.c.org_id == entries.c.org_id, revisions.c.entry_id == entries.c.id)
_DETAILS = (
    select(
        entries.c.id,
        entries.c.space_id,
        entries.c.path,
        *revisions.c["version", "key", "tags", "metadata"],
        func.coalesce(revisions.c.at, revisions.c.decided_at, revisions.c.created_at).label("at"),
        case((entries.c.kind == "message", revisions.c.details)).label("details"),
        case((_short, revisions.c.text)).label("whole"),
    )
    .join(revisions, _OF_ENTRY)
    .where(entries.c.org_id == bindparam("org"), entries.c.id.in_(bindparam("ids", expanding=True)))
)
_CURRENT = _DETAILS.where(revisions.c.version == entries.c.version)
_earlier = revisions.alias("earlier")
_AS_OF = _DETAILS.where(
    revisions.c.version
    == select(func.max(_earlier.c.version))
    .where(_earlier.c.org_id == entries.c.org_id, _earlier.c.entry_id == entries.c.id)
    .where(func.coalesce(_earlier.c.decided_at, _earlier.c.created_at) <= bindparam("as_of"))
    .scalar_subquery()
)


def build_hits(
    conn: Connection,
    view: View,
    selection: Selection,
    rows: Sequence[Any],
    ranking: Ranking,
    chosen: list[int],
    explain: bool,
) -> list[Hit]:
    statement = _CURRENT if selection.as_of is None else _AS_OF
    details = {
        entry.id: entry
        for some in chunks([rows[index].entry_id for index in chosen])
        for entry in conn.execute(statement, {"org": view.org_id, "ids": some, "as_of": selection.as_of})
    }
    hits = []
    for index in chosen:
        row = rows[index]
        if (entry := details.get(row.entry_id)) is None:
            continue  # Erased since the candidates were read.
        message = entry.details or {}
        hits.append(
            Hit(
                id=entry.id,
                kind=row.kind,
                text=row.text if entry.whole is None else entry.whole,
                score=round(float(ranking.scores[index]), 4),
                version=entry.version,
                space=view.spaces[entry.space_id].slug,
                at=entry.at,
                path=entry.path and view.show_path(entry.space_id, entry.path),
                ref=message.get("ref"),
                key=entry.key,
                speaker=message.get("name") or message.get("role"),
                tags=entry.tags or [],
                metadata=entry.metadata or {},
                reviewed=row.kind == "claim",
                citation=_citation(row, entry.version) if row.kind in ("note", "document") else None,
                explanation={name: round(float(part[index]), 4) for name, part in ranking.parts.items()}
                if explain
                else None,
            )
        )
    return hits


def _citation(row: Any, version: int) -> Citation:
    title, _, heading = row.lead.partition(HEADING_SEPARATOR)
    return Citation(title, version, row.start, row.start + len(row.text), row.page, heading or None)
