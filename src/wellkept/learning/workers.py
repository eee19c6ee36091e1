"""Learning workers: the identity and the mandate without which nothing is learned into a shared space.

A worker acts as its owner through a managed agent, so it can do only what both may, and stops when either loses access.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, and_, select

from wellkept.access import administration
from wellkept.access.actor import Actor
from wellkept.access.directory import FirstUse, create_principal, find_principal, put_grant
from wellkept.access.resolve import resolve
from wellkept.access.rights import WRITER
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries.caller import Caller, Core
from wellkept.learning.control import require_source
from wellkept.storage.schema.access import grants, principals, spaces
from wellkept.storage.schema.learning import learning_workers
from wellkept.types.errors import Forbidden, Invalid, NotFound
from wellkept.types.ids import now
from wellkept.types.learning import Autonomy, LearningSource, LearningWorker
from wellkept.types.records import Source

_columns = learning_workers.c
_WORKERS = (
    select(learning_workers, principals.c.label.label("owner"), spaces.c.slug, spaces.c.workspace_id)
    .join(principals, and_(principals.c.org_id == _columns.org_id, principals.c.id == _columns.person_id))
    .join(spaces, and_(spaces.c.org_id == _columns.org_id, spaces.c.id == _columns.space_id))
)


@dataclass(frozen=True)
class Mandate:
    actor: Actor
    """Its home is the shared space."""
    autonomy: Autonomy
    skills: bool

    @property
    def needs_review(self) -> bool:
        return self.autonomy != "full"

    def caller(self, core: Core, source: Source | None = None) -> Caller:
        return Caller(core, self.actor, "learning", source)


def mandate_for(conn: Connection, core: Core, view: View, space: Space, source: LearningSource) -> Mandate:
    """Raises Forbidden, with the reason, unless a worker may learn from this source into this space now."""
    require_source(view, source)
    row = conn.execute(_WORKERS.where(_columns.org_id == view.org_id, _columns.space_id == space.id)).first()
    if row is None:
        raise Forbidden(f"@{space.slug} has no learning worker. A manager can start one with learning.activate_worker.")
    if source not in row.sources:
        raise Forbidden(f"The learning worker of @{space.slug} has no mandate for {source}. Ask one of its managers.")
    return Mandate(_acting(conn, core, view.actor.org, row), row.autonomy, row.skills)


def activate(
    conn: Connection,
    core: Core,
    view: View,
    space_name: str,
    owner: str | None,
    autonomy: Autonomy,
    sources: Sequence[LearningSource],
    skills: bool,
) -> LearningWorker:
    space = administration.managed_space(conn, view, space_name)
    if space.private:
        raise Invalid("Personal learning needs no worker. Name a shared space.")
    person_id = view.person_id
    if owner is not None and owner != view.actor.user:
        administration.require_admin(view)
        if (person := find_principal(conn, view.org_id, "person", owner)) is None or not owner:
            raise NotFound("There is no such person to own the worker. Invite them first.")
        person_id = person.id
    core.database.lock(conn, f"directory:{view.actor.org}")
    label = _service(space.id)
    service = find_principal(conn, view.org_id, "agent", label)
    service = service or create_principal(conn, view.org_id, "agent", label, "managed")
    put_grant(conn, view.org_id, service.id, space.id, "writer")
    key = {"org_id": view.org_id, "space_id": space.id}
    mandate = {"person_id": person_id, "autonomy": autonomy, "sources": sorted(set(sources)), "skills": skills}
    conn.execute(learning_workers.delete().filter_by(**key))
    conn.execute(learning_workers.insert(), key | mandate | {"workspace": view.actor.workspace, "activated_at": now()})
    administration.changed(conn, view, f"learning.activate.{autonomy}", service.id, space.id)
    row = conn.execute(_WORKERS.where(_columns.org_id == view.org_id, _columns.space_id == space.id)).one()
    _acting(conn, core, view.actor.org, row, fresh=True)
    return _to_worker(row)


def deactivate(conn: Connection, view: View, space_name: str) -> None:
    space = administration.managed_space(conn, view, space_name)
    key = {"org_id": view.org_id, "space_id": space.id}
    service = find_principal(conn, view.org_id, "agent", _service(space.id))
    if not conn.execute(learning_workers.delete().filter_by(**key)).rowcount or service is None:
        raise NotFound(f"@{space.slug} has no learning worker.")
    conn.execute(grants.delete().filter_by(**key, principal_id=service.id))
    administration.changed(conn, view, "learning.deactivate", service.id, space.id)


def listing(conn: Connection, view: View) -> list[LearningWorker]:
    """Those of the spaces that the person reads, or for an administrator, all in this workspace."""
    if not view.is_person:
        raise Forbidden("Only a person, acting directly, can list the learning workers.")
    rows = conn.execute(_WORKERS.where(_columns.org_id == view.org_id).order_by(spaces.c.slug))
    here = (None, view.workspace.id)
    return [_to_worker(row) for row in rows if view.rank(row.space_id) or (view.admin and row.workspace_id in here)]


def _acting(conn: Connection, core: Core, org: str, row: Any, *, fresh: bool = False) -> Actor:
    """`fresh` keeps grants that may yet be rolled back out of the cache of views."""
    owner = {"user": row.owner} if row.owner else {"owner": True}
    actor = Actor("workspace", org, row.workspace, agent=_service(row.space_id), space=row.space_id, **owner)
    try:
        view = resolve(conn, actor) if fresh else core.views.current(conn, actor)
        if view.rank(row.space_id) >= WRITER:
            return actor
    except (FirstUse, Forbidden, NotFound):
        pass
    raise Forbidden(f"A learning worker and its owner must both be able to write to @{row.slug}. Grant them that.")


def _service(space_id: str) -> str:
    return f"learning-{space_id}"


def _to_worker(row: Any) -> LearningWorker:
    service = _service(row.space_id)
    return LearningWorker(
        row.slug, row.owner or "owner", service, row.autonomy, row.sources, row.skills, row.activated_at
    )
