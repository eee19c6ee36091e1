"""Turns the winning passages into hits."""

import bisect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Connection, Text, and_, bindparam, case, cast, func, or_, select, type_coerce

from wellkept.access.view import View
from wellkept.search.candidates import Candidates
from wellkept.search.passages import HEADING_SEPARATOR
from wellkept.search.selection import Selection
from wellkept.storage.prepared import Prepared, among
from wellkept.storage.schema.columns import from_micros
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.records import Citation, Hit

_CITED = ("note", "document")
_WHOLE_LENGTH = 4_000

_is_cited = entries.c.kind.in_(_CITED)
# A passage records where it lies in the latest revision that has it, so in an earlier one it must be found again.
_superseded = and_(_is_cited, revisions.c.version != entries.c.version)
_shown_whole = and_(entries.c.kind.not_in([*_CITED, "skill"]), func.length(revisions.c.text) <= _WHOLE_LENGTH)
_DETAILS = (
    select(
        *entries.c["id", "space_id", "path"],
        *revisions.c["version", "key"],
        cast(revisions.c.tags, Text),
        cast(revisions.c["metadata"], Text),
        type_coerce(func.coalesce(revisions.c.at, revisions.c.decided_at, revisions.c.created_at), BigInteger),
        case((or_(entries.c.kind == "message", _superseded), cast(revisions.c.details, Text))),
        case((or_(_superseded, _shown_whole), revisions.c.text)),
    )
    .select_from(entries)
    .join(revisions, and_(revisions.c.org_id == entries.c.org_id, revisions.c.entry_id == entries.c.id))
    .where(entries.c.org_id == bindparam("org"), among(entries.c.id, "ids"))
)
_earlier = revisions.alias("earlier")
_version_then = (
    select(func.max(_earlier.c.version))
    .where(_earlier.c.org_id == entries.c.org_id, _earlier.c.entry_id == entries.c.id)
    .where(func.coalesce(_earlier.c.decided_at, _earlier.c.created_at) <= bindparam("as_of"))
    .scalar_subquery()
)
_CURRENT = Prepared(_DETAILS.where(revisions.c.version == entries.c.version))
_AS_OF = Prepared(_DETAILS.where(revisions.c.version == _version_then))


@dataclass(slots=True)
class Winner:
    index: int
    """The candidate to show."""
    score: float
    explanation: dict[str, float] | None = None


def build_hits(
    conn: Connection, view: View, selection: Selection, found: Candidates, chosen: Sequence[Winner]
) -> list[Hit]:
    """The candidates were read through the access predicate in this transaction."""
    if not chosen:
        return []
    wanted: dict[str, Any] = {"org": view.org_id, "ids": [found.entry_ids[winner.index] for winner in chosen]}
    rows = _AS_OF.rows(conn, as_of=selection.as_of, **wanted) if selection.as_of else _CURRENT.rows(conn, **wanted)
    by_id = {row[0]: row for row in rows}
    hits = []
    for winner in chosen:
        index = winner.index
        if (row := by_id.get(found.entry_ids[index])) is None:
            continue  # Erased since the candidates were read.
        entry_id, space_id, path, version, key, tags, metadata, at, packed, whole = row
        kind, details = found.kinds[index], json.loads(packed) if packed else {}
        cited = kind in _CITED
        hits.append(
            Hit(
                id=entry_id,
                kind=kind,
                text=found.texts[index] if cited or whole is None else whole,
                score=round(winner.score, 4),
                version=version,
                space=view.spaces[space_id].slug,
                at=from_micros(at),
                path=path and view.show_path(space_id, path),
                ref=None if cited else details.get("ref"),
                key=key,
                speaker=None if cited else details.get("name") or details.get("role"),
                tags=json.loads(tags) if tags else [],
                metadata=json.loads(metadata) if metadata else {},
                reviewed=kind == "claim",
                citation=_citation(found, index, version, whole, details) if cited else None,
                explanation=winner.explanation,
            )
        )
    return hits


def _citation(found: Candidates, index: int, version: int, earlier: str | None, details: dict[str, Any]) -> Citation:
    text, start, page = found.texts[index], found.starts[index], found.pages[index]
    if earlier is not None:
        start = start if earlier.startswith(text, start) else max(earlier.find(text), 0)
        page = bisect.bisect_right(details["pages"], start) if details.get("pages") else None
    title, _, heading = found.leads[index].partition(HEADING_SEPARATOR)
    return Citation(title, version, start, start + len(text), page, heading or None)
