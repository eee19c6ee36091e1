"""The one predicate that says which entries an actor sees. Every read puts it in its WHERE clause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from sqlalchemy import ColumnElement, FromClause, Select, and_, bindparam, false, literal_column, or_, select, text

from wellkept.access.view import Opening, Reach, View
from wellkept.storage.database import chunks
from wellkept.storage.schema.columns import Time
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import MAYBE_PUT_AWAY, entries, overrides
from wellkept.types.ids import now
from wellkept.types.vocabulary import Kind

Clause = ColumnElement[bool]

# Read when a statement runs, so that statements can be kept.
NOW = bindparam("now", callable_=now, type_=Time())
_SHARED, _OWN = entries.alias("shared"), entries.alias("own")


def sees(view: View, *, archived: bool = False) -> Clause:
    """Grants, archive, expiry and overrides. With `archived`, a person also sees what is put away; no agent does."""
    if archived and view.agent_id is None:
        return view.cached("sees archived", lambda: ever_saw(view))
    return view.cached("sees", lambda: _current(view, _granted(view)))


def ever_saw(view: View) -> Clause:
    """The grants alone. Only for restoring, where the actor names an entry that it may write."""
    return _applied(_granted(view))


def sees_within(view: View, space_id: str, *, archived: bool = False) -> Clause:
    """`sees` for one space, which is far shorter for an actor with many grants."""
    # One item of the view's cache for them all, which hundreds of spaces would otherwise keep emptying.
    made: dict[str, Clause] = view.cached(("sees within", archived), dict)
    if space_id not in made:
        clause = granted(view.org_id, (opening for opening in view.openings if opening.space_id == space_id))
        made[space_id] = _applied(clause) if archived and view.agent_id is None else _current(view, clause)
    return made[space_id]


def wholly_open(view: View, space_id: str) -> frozenset[Kind]:
    """The kinds of which the actor sees every entry in this space, except perhaps those that are `in_doubt`."""
    here = (each for each in view.openings if each.space_id == space_id)
    return frozenset(kind for each in here if each.folders is None and each.reach is None for kind in each.kinds)


def in_doubt(view: View, space_id: str, kinds: frozenset[Kind]) -> list[Select[str]]:
    """The ids of all that `sees` might refuse although it is granted, from indexes alone. Ask `sees` about these."""
    in_space = entries.c.org_id == view.org_id, entries.c.space_id == space_id, of_kinds(kinds)
    put_away = select(entries.c.id).where(*in_space, text(MAYBE_PUT_AWAY))
    return [put_away, select(overrides.c.shared_id).where(*_own_layers(view))] if view.layers else [put_away]


def granted(org_id: str, openings: Iterable[Opening]) -> Clause:
    alike: dict[tuple[frozenset[Kind], Reach | None], list[Opening]] = defaultdict(list)
    for opening in openings:
        alike[opening.kinds, opening.reach].append(opening)
    return and_(entries.c.org_id == org_id, _any([_alike(org_id, group) for group in alike.values()]))


def live(table: FromClause = entries) -> Clause:
    columns = table.c
    return and_(columns.status == "active", or_(columns.expires.is_(None), columns.expires > NOW))


def overridden(view: View) -> Select[str]:
    """The ids of the facts that this actor's private layers replace or hide."""
    return view.cached("overridden", lambda: _overrides_in_force().where(*_own_layers(view)))


@cache
def of_kinds(kinds: frozenset[Kind]) -> Clause:
    # Written into the statement, since a list of parameters is expanded again each time that it runs.
    return entries.c.kind.in_([literal_column(f"'{kind}'") for kind in sorted(kinds)])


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


@cache
def _overrides_in_force() -> Select[str]:
    return (
        select(overrides.c.shared_id)
        .join(_SHARED, and_(_SHARED.c.org_id == overrides.c.org_id, _SHARED.c.id == overrides.c.shared_id))
        .outerjoin(_OWN, and_(_OWN.c.org_id == overrides.c.org_id, _OWN.c.id == overrides.c.entry_id))
        # Once the shared fact changes, the actor sees both.
        .where(_SHARED.c.version == overrides.c.shared_version, or_(overrides.c.entry_id.is_(None), live(_OWN)))
    )


def _own_layers(view: View) -> list[Clause]:
    return [overrides.c.org_id == view.org_id, overrides.c.space_id.in_(view.layers)]


def _granted(view: View) -> Clause:
    return view.cached("granted", lambda: granted(view.org_id, view.openings))


def _applied(clause: Clause) -> Clause:
    return and_(clause, entries.c.status != "proposed")


def _current(view: View, clause: Clause) -> Clause:
    return and_(clause, live(), *([entries.c.id.not_in(overridden(view))] if view.layers else []))


def _alike(org_id: str, openings: Sequence[Opening]) -> Clause:
    """Openings with the same kinds and reach."""
    whole = [opening.space_id for opening in openings if opening.folders is None]
    places: list[Clause] = [_among(entries.c.space_id, whole)] if whole else []
    places += [
        and_(entries.c.space_id == opening.space_id, _any([under(folder) for folder in opening.folders]))
        for opening in openings
        if opening.folders is not None
    ]
    clauses = [_any(places), of_kinds(openings[0].kinds)]
    if (reach := openings[0].reach) is not None:
        held = _among(conversations.c.space_id, [opening.space_id for opening in openings])
        clauses.append(
            entries.c.conversation_id.in_(
                select(conversations.c.id).where(conversations.c.org_id == org_id, held, _reach(reach))
            )
        )
    return and_(*clauses)


def _among(column: ColumnElement[str], values: Sequence[str]) -> Clause:
    return column == values[0] if len(values) == 1 else column.in_(values)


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
