"""Admits, retries and ends runs, and finds them for those who may see them."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Select, and_, select, true

from wellkept.access import audit
from wellkept.access.directory import find_principal
from wellkept.access.rights import READER, REVIEWER
from wellkept.access.sight import Clause
from wellkept.access.view import View
from wellkept.context import compose, snapshots
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.reviewing import traces
from wellkept.entries.reviewing.undo import require_person
from wellkept.entries.writing import replays
from wellkept.storage.schema.access import principals
from wellkept.storage.schema.runs import run_sightings, run_snapshots, runs
from wellkept.types.errors import Conflict, Forbidden, Invalid, NotFound, Unavailable
from wellkept.types.ids import new_id, now
from wellkept.types.results import Page
from wellkept.types.runs import Prompt, Run, RunStatus, Undone, Written

_person, _agent = principals.alias("person"), principals.alias("agent")
_RUNS = (
    select(runs, _person.c.label.label("person"), _person.c.name.label("person_name"), _agent.c.label.label("agent"))
    .outerjoin(_person, and_(_person.c.org_id == runs.c.org_id, _person.c.id == runs.c.person_id))
    .outerjoin(_agent, and_(_agent.c.org_id == runs.c.org_id, _agent.c.id == runs.c.agent_id))
)
_TRIES = 3


def start(caller: Caller, task: str | None, budget: int) -> Run:
    if caller.actor.run is not None:
        raise Invalid("A run can't be started inside another, since it would outlive that one's fence.")
    query = compose.parsed(task)
    for _ in range(_TRIES):
        # Searching takes a while, so it is done before the transaction that writers wait for.
        with compose.reading_for(caller, query, budget) as (conn, view):
            view.limits.check("query", len(task or ""))
            block, degraded = compose.choose(conn, caller.core, view, query, budget, frozen=True)
            snapshot, sightings = snapshots.select_rows(conn, view, block, degraded)
        with caller.writing(exclusive=False) as (conn, current):
            if current.epoch == view.epoch:  # Otherwise something may have been revoked or erased meanwhile.
                run_id = _replayed(conn, view, caller) or _admit(conn, view, caller, snapshot, sightings)
                return get(conn, view, run_id)
    raise Unavailable("Access keeps changing, so the run was not admitted. Try again.")


def prompt(caller: Caller, run_id: str) -> Prompt:
    with caller.reading() as (conn, view):
        run = _own(conn, view, run_id)
    if caller.actor.run is None:
        caller = replace(caller, actor=replace(caller.actor, run=run.id, attempt=run.attempt))
    with caller.reading() as (conn, view):
        return snapshots.compile_prompt(conn, view, run.id)


def retry(caller: Caller, run_id: str, attempt: int | None) -> Run:
    with caller.writing() as (conn, view):
        run = _own(conn, view, run_id)
        if run.status not in ("running", "failed"):
            raise Conflict(f"This run has ended as {run.status}. Start a new one.")
        return _advance(conn, view, run, attempt, "retry", attempt=run.attempt + 1, status="running", ended_at=None)


def end(caller: Caller, run_id: str, status: RunStatus, attempt: int | None) -> Run:
    with caller.writing() as (conn, view):
        run = _find(conn, view, run_id) if view.is_person else _own(conn, view, run_id)
        if not _started_here(view, run) and (view.actor.read_only or status != "cancelled"):
            raise Forbidden(
                "Only the handle that started a run says how it went. A person who oversees it can cancel it."
            )
        if run.status == status and attempt in (None, run.attempt):
            return _to_run(run)
        if run.status != "running" and (run.status, status) != ("failed", "cancelled"):
            raise Conflict(f"This run has ended as {run.status} already.")
        return _advance(conn, view, run, attempt, "end", status=status, ended_at=now())


def undo(caller: Caller, writer: traces.Writer) -> Undone:
    """A run that is still going is cancelled first, or it would write again."""
    with caller.writing() as (conn, view):
        require_person(view)
        row = conn.execute(_visible(view).where(runs.c.id == writer.run, runs.c.status == "running")).first()
        if row is not None:
            _advance(conn, view, row, None, "end", status="cancelled", ended_at=now())
    return traces.undo_all(_where_it_wrote(caller, writer), writer)


def wrote(caller: Caller, writer: traces.Writer, cursor: str | None, limit: int) -> Page[Written]:
    with _where_it_wrote(caller, writer).reading() as (conn, view):
        return traces.written(conn, view, writer, cursor, limit)


def get(conn: Connection, view: View, run_id: str) -> Run:
    row = _find(conn, view, run_id)
    references, degraded = snapshots.references(conn, view, row.id, own=row.person_id == view.person_id)
    return replace(_to_run(row), references=references, degraded=degraded)


def listing(
    conn: Connection, view: View, agent: str | None, status: RunStatus | None, cursor: str | None, limit: int
) -> Page[Run]:
    wanted = _visible(view).where(*([runs.c.status == status] if status else []))
    if agent is not None:
        named = find_principal(conn, view.org_id, "agent", agent)
        wanted = wanted.where(runs.c.agent_id == (named.id if named else ""))
    return _page(conn, wanted, cursor, limit)


def that_saw(conn: Connection, view: View, entry_id: str, cursor: str | None, limit: int) -> Page[Run]:
    entry = read.find(conn, view, entry_id, archived=True)
    saw = select(run_sightings.c.run_id).filter_by(org_id=view.org_id, entry_id=entry.id)
    # Whoever reviews an entry may know everyone that it reached.
    reviews = view.is_person and view.rank(entry.space_id, entry.path_key) >= REVIEWER
    allowed = _RUNS.where(runs.c.org_id == view.org_id) if reviews else _visible(view)
    return _page(conn, allowed.where(runs.c.id.in_(saw)), cursor, limit)


def _admit(conn: Connection, view: View, caller: Caller, snapshot: dict[str, Any], sightings: list[Any]) -> str:
    run_id, once, may_write = new_id(), caller.once, view.memory_on and not view.actor.read_only
    policy = {
        space_id: {folder: rank if may_write else min(rank, READER) for folder, rank in held.items()}
        for space_id, held in view.rights.items()
    }
    owner = {"org_id": view.org_id, "person_id": view.person_id}
    run: dict[str, Any] = {
        "id": run_id,
        "workspace_id": view.workspace.id,
        "agent_id": view.agent_id,
        "scope": view.actor.scope,
    }
    run |= {"session": view.actor.session, "handle": view.handle, "once": once and replays.scoped_key(view, once)}
    state = {"request": once and view.keyed_hash(once.request), "attempt": 1, "status": "running", "created_at": now()}
    conn.execute(runs.insert(), {**owner, **run, **state, "policy": policy})
    conn.execute(run_snapshots.insert(), {**owner, **snapshot, "run_id": run_id})
    # A note can be both in the index and among the memories.
    if once_each := {each["entry_id"]: {**owner, **each, "run_id": run_id} for each in sightings}:
        conn.execute(run_sightings.insert(), list(once_each.values()))
    audit.record(conn, view, "run.start", run_id, view.home.id)
    return run_id


def _where_it_wrote(caller: Caller, writer: traces.Writer) -> Caller:
    """A person reaches the session of one of their own runs without having to name it."""
    with caller.reading() as (conn, view):
        theirs = select(runs.c.session).filter_by(org_id=view.org_id, workspace_id=view.workspace.id, id=writer.run)
        session = conn.scalar(theirs.filter_by(person_id=view.person_id, scope="session"))
    if session is None or not view.is_person or view.actor.scope != "user" or view.actor.session is not None:
        return caller
    return replace(caller, actor=replace(caller.actor, scope="session", session=session, space=None))


def _replayed(conn: Connection, view: View, caller: Caller) -> str | None:
    if caller.once is None:
        return None
    key = replays.scoped_key(view, caller.once)
    caller.core.database.lock(conn, key)
    row = conn.execute(select(runs).filter_by(org_id=view.org_id, once=key)).first()
    if row is not None and (row.request, row.handle) != (view.keyed_hash(caller.once.request), view.handle):
        raise Conflict("This idempotency key started a different run. Use a new key for each run.")
    return None if row is None else str(row.id)


def _advance(conn: Connection, view: View, run: Any, expected: int | None, action: str, /, **values: Any) -> Run:
    as_read = {"attempt": run.attempt if expected is None else expected, "status": run.status}
    if not conn.execute(runs.update().filter_by(org_id=view.org_id, id=run.id, **as_read).values(values)).rowcount:
        raise Conflict("That attempt is over: the run has ended or is being retried. Read the run again.")
    audit.record(conn, view, f"run.{action}", run.id)
    return _to_run(_find(conn, view, run.id))


def _started_here(view: View, run: Any) -> bool:
    same = (run.person_id, run.agent_id, run.handle) == (view.person_id, view.agent_id, view.handle)
    return same and view.actor.run in (None, run.id)


def _visible(view: View) -> Select[*tuple[Any, ...]]:
    own: Clause = runs.c.person_id == view.person_id
    if not view.is_person:
        own = and_(own, runs.c.agent_id == view.agent_id, runs.c.handle == view.handle)
    oversees = view.admin or (view.is_person and view.rank(view.workspace.id) >= REVIEWER)
    here = runs.c.org_id == view.org_id, runs.c.workspace_id == view.workspace.id
    return _RUNS.where(*here, true() if oversees else own)


def _find(conn: Connection, view: View, run_id: str) -> Any:
    if (row := conn.execute(_visible(view).where(runs.c.id == run_id)).first()) is None:
        raise NotFound("There is no such run. Start a new one.")
    return row


def _own(conn: Connection, view: View, run_id: str) -> Any:
    if not _started_here(view, run := _find(conn, view, run_id)):
        raise Forbidden("Only a handle with the labels and the scope that started this run can do this.")
    return run


def _page(conn: Connection, wanted: Select[*tuple[Any, ...]], cursor: str | None, limit: int) -> Page[Run]:
    rows = conn.execute(wanted.where(runs.c.id < (cursor or "~")).order_by(runs.c.id.desc()).limit(limit + 1)).all()
    return Page(map(_to_run, rows[:limit]), rows[limit - 1].id if len(rows) > limit else None)


def _to_run(row: Any) -> Run:
    return Run(row.id, row.status, row.attempt, read.author_of(row), row.agent, row.scope, row.created_at, row.ended_at)
