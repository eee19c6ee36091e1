"""Finds proposals for those who may see them: their author, their confirmer, and the reviewers of their place."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Select, and_, bindparam, exists, or_, select

from wellkept.access.rights import REVIEWER
from wellkept.access.sight import Clause, granted
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.change import Content
from wellkept.entries.reviewing import evidence
from wellkept.entries.writing.policy import UNDO
from wellkept.entries.writing.receipts import statement_of
from wellkept.storage.schema.access import principals, spaces
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types import paths
from wellkept.types.errors import NotFound
from wellkept.types.ids import digest
from wellkept.types.proposals import Proposal, ProposalStatus
from wellkept.types.records import Evidence
from wellkept.types.results import Page
from wellkept.types.text import fold
from wellkept.types.vocabulary import BEHAVIOUR, Kind

OF_ENTRY = and_(entries.c.org_id == revisions.c.org_id, entries.c.id == revisions.c.entry_id)

_reviewer, _other = principals.alias("reviewer"), revisions.alias("other")
_IN_ORG = _other.c.org_id == revisions.c.org_id
_PROPOSED = revisions.c.base_version.is_not(None)
_ACTIVATED = and_(
    revisions.c.base_version.is_(None),
    entries.c.kind.in_(sorted(BEHAVIOUR)),
    or_(revisions.c.agent_id.is_not(None), revisions.c.person_id.is_(None), revisions.c.origin == "learning"),
)
_UNDONE = exists().where(
    _IN_ORG, _other.c.source_ref == revisions.c.id, _other.c.source_kind == UNDO, _other.c.state == "applied"
)
# A filed fact that moves or goes with its note is decided with that note.
_GOES_WITH_NOTE = exists().where(
    _IN_ORG,
    _other.c.entry_id == revisions.c.parent_id,
    _other.c.created_at == revisions.c.created_at,
    _other.c.action == revisions.c.action,
    _other.c.action != "save",
)
_HAS_STATUS: dict[ProposalStatus, Clause] = {
    "pending": and_(_PROPOSED, revisions.c.state == "pending"),
    "rejected": and_(_PROPOSED, revisions.c.state == "rejected"),
    "approved": and_(_PROPOSED, revisions.c.state == "applied", ~_UNDONE),
    "activated": and_(_ACTIVATED, ~_UNDONE),
    "undone": and_(or_(_PROPOSED, _ACTIVATED), _UNDONE),
}
_ENTRY = read.ENTRIES.where(entries.c.org_id == bindparam("org"), entries.c.id == bindparam("entry"))
ROWS = (
    read.with_authors(select(revisions).join_from(revisions, entries, OF_ENTRY))
    .join(spaces, and_(spaces.c.org_id == entries.c.org_id, spaces.c.id == entries.c.space_id))
    .outerjoin(_reviewer, and_(_reviewer.c.org_id == revisions.c.org_id, _reviewer.c.id == revisions.c.reviewer_id))
    .add_columns(entries.c.kind, entries.c.space_id, _UNDONE.label("undone"))
    .add_columns(*(entries.c[name].label(f"entry_{name}") for name in ("version", "status", "path_key")))
    .add_columns(*(spaces.c[name].label(f"space_{name}") for name in ("kind", "slug", "name", "settings")))
    .add_columns(_reviewer.c.label.label("reviewer"), _reviewer.c.name.label("reviewer_name"))
)
"""Revisions with their entry's state and their space. Always add the access predicate."""


def find(conn: Connection, view: View, proposal_id: str) -> Any:
    """An entry's id stands for its latest proposal, since a receipt of autonomous mode has no other."""
    for column in (revisions.c.id, revisions.c.entry_id):
        named = _visible(view).where(column == proposal_id, or_(_PROPOSED, _ACTIVATED))
        if row := next(_in_sight(conn, view, named), None):
            return row
    raise NotFound("There is no proposal with this id. List the proposals to get its id.")


def listing(
    conn: Connection,
    view: View,
    status: ProposalStatus | None,
    kinds: Sequence[Kind] | None,
    space: str | None,
    cursor: str | None,
    limit: int,
) -> Page[Proposal]:
    wanted = _listed(view).where(_HAS_STATUS[status] if status else or_(_PROPOSED, _ACTIVATED))
    if kinds:
        wanted = wanted.where(entries.c.kind.in_(kinds))
    if space is not None:
        wanted = wanted.where(entries.c.space_id == view.space(space).id)
    rows = list(islice(_in_sight(conn, view, wanted, cursor, limit + 1), limit + 1))
    cited = evidence.of_revisions(conn, view, [row.id for row in rows])
    found = [to_proposal(view, row, cited[row.id]) for row in rows[:limit]]
    return Page(found, found[-1].id if len(rows) > limit else None)


def waiting(conn: Connection, view: View, which: Clause, cursor: str | None, limit: int) -> list[Any]:
    pending = _visible(view).where(which, _HAS_STATUS["pending"])
    return list(islice(_in_sight(conn, view, pending, cursor, limit), limit))


def count_pending(conn: Connection, view: View) -> int:
    pending = _listed(view).where(_HAS_STATUS["pending"])
    needed = pending.selected_columns["id", "path", "space_id", "entry_path_key", "person_id", "agent_id"]
    return sum(1 for _ in _in_sight(conn, view, pending.with_only_columns(*needed), size=10_000))


def entry_of(conn: Connection, row: Any) -> Any:
    """The entry of a revision that the actor has found, as a row of `read.ENTRIES`."""
    return conn.execute(_ENTRY, {"org": row.org_id, "entry": row.entry_id}).one()


def space_of(row: Any) -> Space:
    return Space(row.space_id, row.space_kind, row.space_slug, row.space_name, row.space_settings)


def places(row: Any) -> set[str | None]:
    """Where the entry is, and where the proposal would put it."""
    return {row.entry_path_key, row.path and fold(row.path)}


def reviews(view: View, row: Any) -> bool:
    """Of a row that the actor has found. A private space is found only by its own person."""
    if space_of(row).private:
        return view.is_person and not view.actor.read_only
    return all(view.reviews(row.space_id, place) for place in places(row))


def is_author(view: View, row: Any) -> bool:
    """A person answers for what their agents propose."""
    return bool(row.person_id == view.person_id and (view.is_person or row.agent_id == view.agent_id))


def is_put_away_from(view: View, row: Any) -> bool:
    """An agent must not read what was archived or forgotten through its own old proposal."""
    return view.agent_id is not None and row.entry_status in ("archived", "forgotten")


def needs_another_approver(view: View, row: Any) -> bool:
    space = space_of(row)
    return bool(space.settings.get("second_approver")) and not space.private and row.person_id == view.person_id


def digest_of(row: Any, cited: Sequence[Evidence]) -> str:
    applied = [row.id, row.entry_id, row.action, row.base_version, asdict(Content.of(row)), list(map(asdict, cited))]
    return digest(json.dumps(applied, sort_keys=True, default=str))


def to_proposal(view: View, row: Any, cited: Sequence[Evidence]) -> Proposal:
    pending = row.state == "pending"
    confirms = row.confirmer_id is not None and view.is_person and not view.actor.read_only
    return Proposal(
        id=row.id,
        status=_status(row),
        kind=row.kind,
        action=row.action,
        statement="" if is_put_away_from(view, row) else statement_of(row.kind, row.text),
        space=row.space_slug,
        digest=digest_of(row, cited),
        entry_id=row.entry_id,
        base_version=row.version - 1 if row.base_version is None else row.base_version,
        stale=pending and row.base_version != row.entry_version,
        can_approve=pending and (confirms or (reviews(view, row) and not needs_another_approver(view, row))),
        confirmation=pending and row.confirmer_id is not None,
        origin=row.origin,
        created_at=row.created_at,
        author=read.author_of(row),
        agent=row.agent,
        key=row.key,
        path=row.path and paths.display(None if row.space_id == view.home.id else row.space_slug, row.path),
        reason=row.reason,
        source=read.source_of(row),
        run=row.run_id,
        reviewer=None if row.reviewer is None else row.reviewer_name or row.reviewer or "owner",
        review_note=row.review_note or None,
        decided_at=row.decided_at,
    )


def _status(row: Any) -> ProposalStatus:
    if row.state != "applied":
        return "pending" if row.state == "pending" else "rejected"
    return "undone" if row.undone else "activated" if row.base_version is None else "approved"


def readable(view: View) -> Clause:
    """Over `ROWS`. A person needn't open each of their sessions to govern what their agents did in it."""
    places = granted(view.org_id, view.openings)
    if not view.is_person or view.actor.scope != "user" or view.actor.session is not None:
        return places
    theirs = and_(spaces.c.person_id == view.person_id, spaces.c.workspace_id == view.workspace.id)
    # A path can be shown and checked only from inside its space.
    return or_(places, and_(theirs, spaces.c.kind == "session", entries.c.path_key.is_(None)))


def _visible(view: View) -> Select[*tuple[Any, ...]]:
    own = revisions.c.person_id == view.person_id
    if view.is_person:
        reviewed = [space_id for space_id, held in view.rights.items() if max(held.values()) >= REVIEWER]
        concerned = or_(own, and_(revisions.c.confirmer_id.is_(None), entries.c.space_id.in_(reviewed)))
    else:
        concerned = and_(own, revisions.c.agent_id == view.agent_id)
    allowed = and_(readable(view), concerned, ~_GOES_WITH_NOTE)
    return ROWS.where(revisions.c.org_id == view.org_id, read.point_lookup(allowed))


def _listed(view: View) -> Select[*tuple[Any, ...]]:
    if view.is_person or view.actor.scope == "user":
        return _visible(view)
    # One agent serves many sessions, and what it proposed from another may hold that session's text.
    return _visible(view).where(entries.c.space_id == view.home.id)


def _in_sight(
    conn: Connection, view: View, wanted: Select[*tuple[Any, ...]], cursor: str | None = None, size: int = 20
) -> Iterator[Any]:
    """Newest first. Folder grants are applied here, since a revision keeps no key of its path."""
    page = wanted.order_by(revisions.c.id.desc()).limit(size)
    while True:
        rows = conn.execute(page if cursor is None else page.where(revisions.c.id < cursor)).all()
        for row in rows:
            ranks = [view.rank(row.space_id, place) for place in places(row)]
            if (row.path is None or min(ranks)) if is_author(view, row) else min(ranks) >= REVIEWER:
                yield row
        if len(rows) < size:
            return
        cursor = rows[-1].id
