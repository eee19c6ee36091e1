"""Reads entries and revisions through the access predicate."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Select, and_, bindparam, select, text

from wellkept.access.sight import Clause, ever_saw, live, sees, sees_within
from wellkept.access.view import View
from wellkept.entries.change import Base, Content
from wellkept.search.selection import Selection
from wellkept.storage.database import chunks
from wellkept.storage.schema.access import principals, spaces
from wellkept.storage.schema.entries import MAYBE_PUT_AWAY, entries, overrides, revisions
from wellkept.types.errors import Conflict, Invalid, NotFound
from wellkept.types.ids import now
from wellkept.types.records import Entry, Revision, Source
from wellkept.types.results import Page
from wellkept.types.vocabulary import Kind

_person, _agent = principals.alias("person"), principals.alias("agent")


def with_authors(statement: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    """Add the names of a revision's person and agent; read the person's with `author_of`."""
    return (
        statement.add_columns(_person.c.label.label("person"), _person.c.name.label("person_name"))
        .add_columns(_agent.c.label.label("agent"))
        .outerjoin(_person, and_(_person.c.org_id == revisions.c.org_id, _person.c.id == revisions.c.person_id))
        .outerjoin(_agent, and_(_agent.c.org_id == revisions.c.org_id, _agent.c.id == revisions.c.agent_id))
    )


CURRENT_REVISION = and_(revisions.c.org_id == entries.c.org_id, revisions.c.id == entries.c.revision_id)
ENTRIES = with_authors(
    select(entries, *revisions.c["digest", "origin", "source_kind", "source_ref", "details", "text"]).join_from(
        entries, revisions, CURRENT_REVISION
    )
)
"""Rows for `to_entry` and `to_base`. Always add the access predicate."""
_REVISIONS = with_authors(select(revisions)).where(
    revisions.c.org_id == bindparam("org"), revisions.c.entry_id == bindparam("entry"), revisions.c.state == "applied"
)


def missing() -> NotFound:
    """The same words for what never existed and what the actor may not read."""
    return NotFound("There is no entry with this id. Search for it to get its id.")


def point_lookup(clause: Clause) -> Clause:
    """Keeps a database from starting at the predicate's spaces when the statement names its rows."""
    return clause.is_(True)


def find(conn: Connection, view: View, entry_id: str, *, archived: bool = False) -> Any:
    """The row of an entry that the actor sees. An overridden fact's id leads to the override."""
    if rows := by_ids(conn, view, [entry_id], archived=archived):
        return rows[0]
    replacement = select(overrides.c.entry_id).where(
        overrides.c.org_id == view.org_id, overrides.c.space_id.in_(view.layers), overrides.c.shared_id == entry_id
    )
    if rows := by_ids(conn, view, [found for found in conn.scalars(replacement) if found]):
        return rows[0]
    raise missing()


def by_ids(conn: Connection, view: View, ids: Sequence[str], *, archived: bool = False) -> list[Any]:
    return list(_where_in(conn, view, "id", ids, archived))


def by_identity(conn: Connection, view: View, identities: Sequence[str]) -> dict[str, Any]:
    """The active entries that hold these identities, expired ones included, since a save revives those."""

    def statement() -> Select[*tuple[Any, ...]]:
        named = entries.c.identity.in_(bindparam("values", expanding=True))
        return ENTRIES.where(entries.c.org_id == view.org_id, named, point_lookup(ever_saw(view)))

    lookup = view.cached("by identity", statement)
    return {row.identity: row for some in chunks(identities) for row in conn.execute(lookup, {"values": some})}


def filed_under(conn: Connection, view: View, note_ids: Sequence[str], *, archived: bool = False) -> list[Any]:
    return sorted(_where_in(conn, view, "parent_id", note_ids, archived), key=lambda row: row.id)


def ever_seen(conn: Connection, view: View, entry_id: str) -> Any:
    """The row of an entry in a place that the actor reads, even if it is put away. Only for restoring or erasing it."""
    row = conn.execute(
        ENTRIES.where(entries.c.org_id == view.org_id, entries.c.id == entry_id, point_lookup(ever_saw(view)))
    ).first()
    if row is None:
        raise missing()
    return row


def named_space(view: View, row: Any, space: str | None) -> bool:
    """Whether the caller named the entry's space, which is how a person changes it from a private scope."""
    if space is not None and view.space(space).id != row.space_id:
        raise NotFound("That space has no entry with this id. Leave the space out, or name the entry's own.")
    return space is not None


def listing(
    conn: Connection, view: View, selection: Selection, cursor: str | None, limit: int, *, archived: bool = False
) -> Page[Entry]:
    """Newest first. With `archived`, only what is put away."""
    if cursor and not re.fullmatch("[0-9a-f]{20}", cursor):
        raise Invalid("This cursor is not from this listing. Pass the one that came with the last page.")
    # Each space and kind is read in index order, so a page costs the same however long the list is.
    kinds: dict[str, set[Kind]] = defaultdict(set)
    for opening in view.openings:
        if selection.space_id in (None, opening.space_id):
            kinds[opening.space_id] |= opening.kinds & selection.kinds
    wanted = and_(selection.of_entries(), *([~live()] if archived else []))
    ids: list[str] = []
    for last_id, space_id, kind in _held(conn, view, kinds, cursor or "~"):
        if len(ids) > limit and last_id < ids[limit]:
            break  # All that is left is too old for this page.
        newest = (
            select(entries.c.id)
            .filter_by(org_id=view.org_id, space_id=space_id, kind=kind)
            .where(
                entries.c.id < (cursor or "~"), point_lookup(sees_within(view, space_id, archived=archived) & wanted)
            )
        )
        newest = newest.where(text(MAYBE_PUT_AWAY)) if archived else newest
        ids += conn.scalars(newest.order_by(entries.c.id.desc()).limit(limit + 1))
        ids.sort(reverse=True)
    rows = sorted(by_ids(conn, view, ids[:limit], archived=archived), key=lambda row: row.id, reverse=True)
    return Page([to_entry(view, row) for row in rows], ids[limit - 1] if len(ids) > limit else None)


def history(conn: Connection, view: View, entry_id: str) -> list[Revision]:
    """Oldest first. A note's history includes that of the facts filed under it."""
    entry = find(conn, view, entry_id, archived=True)
    filed = filed_under(conn, view, [entry.id], archived=True) if entry.kind == "note" else []
    rows = [row for each in (entry, *filed) for row in revisions_of(conn, view, each.id)]
    rows.sort(key=lambda row: (row.decided_at or row.created_at, row.version))
    return [_as_seen(view, entry.space_id, row) for row in rows]


def revisions_of(conn: Connection, view: View, entry_id: str) -> Sequence[Any]:
    """Of an entry that the caller has found through the predicate."""
    return conn.execute(_REVISIONS.order_by(revisions.c.version), {"org": view.org_id, "entry": entry_id}).all()


def revision(conn: Connection, view: View, entry: Any, version: int) -> Any:
    """One version of an entry that the caller has found through the predicate."""
    row = conn.execute(
        _REVISIONS.where(revisions.c.version == version), {"org": view.org_id, "entry": entry.id}
    ).first()
    if row is None:
        raise NotFound(f"There is no version {version}. The versions go from 1 to {entry.version}.")
    return row


def expect_version(entry: Any, version: int | None) -> None:
    if version is not None and version != entry.version:
        raise Conflict(
            f"This {entry.kind} is now at version {entry.version}, not {version}, so nothing was changed. "
            "Read it again, then repeat your change."
        )


def to_base(view: View, row: Any) -> Base:
    space = view.spaces[row.space_id]
    return Base(row.id, row.kind, space, row.status, row.version, Content.of(row), row.conversation_id, row.position)


def to_entry(view: View, row: Any) -> Entry:
    space = view.spaces[row.space_id]
    expired = row.status == "active" and row.expires is not None and row.expires <= now()
    return Entry(
        id=row.id,
        kind=row.kind,
        text=row.text,
        version=row.version,
        status="expired" if expired else row.status,
        space=space.slug,
        audience=space.kind,
        digest=row.digest,
        created_at=row.created_at,
        updated_at=row.updated_at,
        origin=row.origin,
        author=author_of(row),
        agent=row.agent,
        source=source_of(row),
        key=row.key,
        path=row.path and view.show_path(row.space_id, row.path),
        description=row.description,
        tags=row.tags or [],
        metadata=row.metadata or {},
        at=row.at,
        expires=row.expires,
        conversation=row.conversation_id,
        details=row.details or {},
    )


def author_of(row: Any) -> str | None:
    return None if row.person is None else row.person_name or row.person or "owner"


def source_of(row: Any) -> Source | None:
    return None if row.source_kind is None else Source(row.source_kind, row.source_ref)


def _as_seen(view: View, space_id: str, row: Any) -> Revision:
    # A note may have come from a folder that this actor can't see.
    path = row.path if row.path and view.rank(space_id, Content.of(row).path_key) else None
    return to_revision(row, path and view.show_path(space_id, path))


def to_revision(row: Any, path: str | None) -> Revision:
    return Revision(
        id=row.entry_id,
        version=row.version or 0,
        action=row.action,
        text=row.text,
        digest=row.digest,
        created_at=row.decided_at or row.created_at,
        origin=row.origin,
        author=author_of(row),
        agent=row.agent,
        source=source_of(row),
        run=row.run_id,
        reason=row.reason,
        path=path,
        tags=row.tags or [],
        metadata=row.metadata or {},
    )


def _held(conn: Connection, view: View, kinds: dict[str, set[Kind]], before: str) -> list[tuple[str, str, Kind]]:
    """The last id below `before` of each space and kind that has one, whether or not it is seen. Newest first."""
    every = tuple(sorted({kind for each in kinds.values() for kind in each}))
    found = (
        (last_id, space_id, kind)
        for some in chunks(list(kinds))
        for space_id, *last_ids in conn.execute(_last_ids(every), {"org": view.org_id, "ids": some, "before": before})
        for kind, last_id in zip(every, last_ids, strict=True)
        if last_id is not None and kind in kinds[space_id]
    )
    return sorted(found, reverse=True)


@cache
def _last_ids(kinds: tuple[Kind, ...]) -> Select[*tuple[Any, ...]]:
    last = select(entries.c.id).filter_by(org_id=spaces.c.org_id, space_id=spaces.c.id)
    last = last.where(entries.c.id < bindparam("before")).order_by(entries.c.id.desc()).limit(1)
    return select(spaces.c.id, *(last.where(entries.c.kind == kind).scalar_subquery() for kind in kinds)).where(
        spaces.c.org_id == bindparam("org"), spaces.c.id.in_(bindparam("ids", expanding=True))
    )


def _where_in(conn: Connection, view: View, column: str, values: Sequence[str], archived: bool) -> Iterator[Any]:
    def statement() -> Select[*tuple[Any, ...]]:
        named = entries.c[column].in_(bindparam("values", expanding=True))
        return ENTRIES.where(entries.c.org_id == view.org_id, named, point_lookup(sees(view, archived=archived)))

    lookup = view.cached(("rows", column, archived), statement)
    for some in chunks(values):
        yield from conn.execute(lookup, {"values": some})
