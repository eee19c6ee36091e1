"""The one predicate that says which entries an actor sees. Every read puts it in its WHERE clause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, FromClause, Select, and_, bindparam, false, or_, select

from wellkept.access.view import Opening, Reach, View
from wellkept.storage.database import chunks
from wellkept.storage.schema.columns import Time
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import entries, overrides
from wellkept.types.ids import now

Clause = ColumnElement[bool]

# Read when a statement runs, so that statements can be kept.
NOW = bindparam("now", callable_=now, type_=Time())


def sees(view: View, *, archived: bool = False) -> Clause:
    """Grants, archive, expiry and overrides. With `archived`, a person also sees what is put away; no agent does."""
    if archived and view.agent_id is None:
        return view.cached("sees archived", lambda: ever_saw(view))
    return view.cached("sees", lambda: _sees(view))


def ever_saw(view: View) -> Clause:
    """The grants alone. Only for restoring, where the actor names an entry that it may write."""
    return and_(granted(view.org_id, view.openings), entries.c.status != "proposed")


def granted(org_id: str, openings: Iterable[Opening]) -> Clause:
    alike: dict[Opening, list[str]] = defaultdict(list)
    for opening in openings:
        alike[Opening("", opening.kinds, opening.folders, opening.reach)].append(opening.space_id)
    return and_(entries.c.org_id == org_id, _any([_opening(org_id, *group) for group in alike.items()]))


def live(table: FromClause = entries) -> Clause:
    columns = table.c
    return and_(columns.status == "active", or_(columns.expires.is_(None), columns.expires > NOW))


def overridden(view: View) -> Select[str]:
    """The ids of the facts that this actor's private layers replace or hide."""
    shared, own = entries.alias("shared"), entries.alias("own")
    return (
        select(overrides.c.shared_id)
        .join(shared, and_(shared.c.org_id == overrides.c.org_id, shared.c.id == overrides.c.shared_id))
        .outerjoin(own, and_(own.c.org_id == overrides.c.org_id, own.c.id == overrides.c.entry_id))
        .where(overrides.c.org_id == view.org_id, overrides.c.space_id.in_(view.layers))
        # Once the shared fact changes, the actor sees both.
        .where(shared.c.version == overrides.c.shared_version, or_(overrides.c.entry_id.is_(None), live(own)))
    )


def under(folder_key: str) -> Clause:
    """Paths in a folder, as a range: "0" is the character after "/"."""
    if not folder_key:
        return entries.c.path_key.is_not(None)
    return and_(entries.c.path_key >= folder_key, entries.c.path_key < folder_key[:-1] + "0")


def reaches(view: View) -> Clause:
    """The conversations whose messages the actor may read."""
    clauses = [
        and_(conversations.c.space_id == opening.space_id, *([_reach(opening.reach)] if opening.reach else []))
        for opening in view.openings
        if "message" in opening.kinds
    ]
    return and_(conversations.c.org_id == view.org_id, _any(clauses))


def _sees(view: View) -> Clause:
    clause = and_(granted(view.org_id, view.openings), live())
    return and_(clause, entries.c.id.not_in(overridden(view))) if view.layers else clause


def _opening(org_id: str, opening: Opening, space_ids: list[str]) -> Clause:
    clauses: list[Clause] = [entries.c.space_id.in_(space_ids), entries.c.kind.in_(sorted(opening.kinds))]
    if opening.folders is not None:
        clauses.append(_any([under(folder) for folder in opening.folders]))
    if opening.reach is not None:
        reached = select(conversations.c.id).where(
            conversations.c.org_id == org_id, conversations.c.space_id.in_(space_ids), _reach(opening.reach)
        )
        clauses.append(entries.c.conversation_id.in_(reached))
    return and_(*clauses)


def _reach(reach: Reach) -> Clause:
    columns = conversations.c
    clauses: list[Clause] = [columns.agent_access.in_(reach.opened_to)] if reach.opened_to else []
    if reach.own and reach.session is not None:
        clauses += [columns.session == reach.session, and_(columns.session.is_(None), columns.label == reach.session)]
    elif reach.own:
        clauses.append(and_(columns.session.is_(None), columns.agent_id == reach.agent_id))
    if reach.user_scoped:
        clauses.append(columns.scope == "user")
    return _any(clauses)


def _any(clauses: Sequence[Clause]) -> Clause:
    # SQLite refuses an expression more than 1,000 deep, and a flat OR is as deep as it is long.
    if len(clauses) > 100:
        return _any([or_(*group).self_group().is_(True) for group in chunks(clauses, 100)])
    return or_(false(), *clauses)
