"""Gives each call a current view, at the cost of one small query."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from wellkept.access.actor import Actor
from wellkept.access.directory import AnyRow, identify
from wellkept.access.resolve import resolve
from wellkept.access.view import View
from wellkept.storage.database import Database
from wellkept.storage.prepared import Prepared, Request
from wellkept.storage.schema.access import organizations
from wellkept.storage.schema.runs import runs
from wellkept.types.errors import Conflict, NotFound
from wellkept.types.recent import Recent

_KEPT = 2_048
_EPOCH = Prepared(select(organizations.c.epoch).where(organizations.c.id == bindparam("org")))
_RUN = (
    select(runs)
    .join(organizations, organizations.c.id == runs.c.org_id)
    .where(organizations.c.label == bindparam("org"), runs.c.id == bindparam("run"))
)


def access_changed(conn: Connection, org_id: str) -> None:
    """Call this in any transaction that changes what a view holds. Every node resolves again on its next call."""
    conn.execute(organizations.update().where(organizations.c.id == org_id).values(epoch=organizations.c.epoch + 1))


class Guess(NamedTuple):
    """An actor's last view, unchecked. What is read through it may be used only if `Views.current` returns it."""

    view: View
    epoch: Request
    """Tells whether it still holds."""


class Views:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._views = Recent(_KEPT)

    def current(self, conn: Connection, actor: Actor, guess: Guess | None = None, *, writing: bool = False) -> View:
        """Raises FirstUse if a label is new; `introduce` the actor and ask again."""
        run = None if actor.run is None else _fenced_run(conn, actor, writing)
        guess = guess or self.guess(actor)
        if guess and [*guess.epoch.rows(conn)] == [(guess.view.epoch,)]:
            view = guess.view
        else:
            view = resolve(conn, actor, None if run is None else run.policy)
            self._views.put(actor, view)
        if run is not None and (run.person_id, run.agent_id, run.handle) != (
            view.person_id,
            view.agent_id,
            view.handle,
        ):
            raise _no_run()
        return view

    def guess(self, actor: Actor) -> Guess | None:
        view: View | None = self._views.get(actor)
        return None if view is None else Guess(view, Request(_EPOCH, org=view.org_id))

    def introduce(self, actor: Actor) -> None:
        with self._database.write(actor.org) as conn:
            self._database.lock(conn, f"directory:{actor.org}")
            identify(conn, actor, create=True)

    def clear(self) -> None:
        self._views.clear()


def _fenced_run(conn: Connection, actor: Actor, writing: bool) -> AnyRow:
    # A writer holds the row, so that a retry can't start between this check and the commit.
    statement = _RUN.with_for_update(read=True, of=runs) if writing else _RUN
    run = conn.execute(statement, {"org": actor.org, "run": actor.run}).first()
    if run is None:
        raise _no_run()
    if run.status != "running" or run.attempt != actor.attempt:
        raise Conflict("This attempt is over: the run has ended or is being retried. Stop, or use the new attempt.")
    return run


def _no_run() -> NotFound:
    return NotFound("There is no such run. Start a new one.")
