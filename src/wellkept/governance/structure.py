"""Organizations, workspaces, shared spaces and their grants, as administrators and managers see them."""

from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, and_, or_, select

from wellkept.access import administration
from wellkept.access.administration import changed, managed_space, require_admin
from wellkept.access.directory import admit, find_space
from wellkept.access.rights import MANAGER
from wellkept.access.spaces import create_space, workspace_identity
from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.entries.writing.policy import learning_mode
from wellkept.governance import people
from wellkept.storage.schema.access import grants, organizations, principals, spaces
from wellkept.types.errors import Conflict, Forbidden, Invalid
from wellkept.types.governance import Configuration, Grant, SpaceInfo
from wellkept.types.results import Page, offset_of
from wellkept.types.text import check_label
from wellkept.types.vocabulary import PRIVATE_SPACES

SHARED = spaces.c.kind.not_in(sorted(PRIVATE_SPACES))


def create_organization(caller: Caller, label: str, admin: str | None) -> None:
    founder = replace(caller, actor=replace(caller.actor.acting_directly(), org=label, workspace="default"))
    if admin is not None:
        check_label(admin, "user")
    with caller.reading() as (conn, view):
        _require_host(view)
        if conn.execute(select(organizations.c.id).filter_by(label=label)).first():
            raise Conflict("An organization has this label. Choose another.")
    with founder.writing() as (conn, view):
        if admin is not None:
            people.invite(conn, view, admin, None, "manager", True)


def list_organizations(conn: Connection, view: View, cursor: str | None, limit: int) -> Page[str]:
    _require_host(view)
    label = organizations.c.label
    labels = conn.scalars(select(label).where(label > (cursor or "")).order_by(label).limit(limit + 1)).all()
    return Page(labels[:limit], labels[limit - 1] if len(labels) > limit else None)


def create_workspace(conn: Connection, view: View, label: str) -> None:
    require_admin(view)
    check_label(label, "workspace")
    if find_space(conn, view.org_id, workspace_identity(label)):
        raise Conflict("A workspace has this label. Choose another.")
    workspace = create_space(conn, view.org_id, "workspace", workspace_identity(label), name=label)
    assert view.person_id is not None
    admit(conn, view.org_id, workspace, view.person_id, "manager")
    changed(conn, view, "workspace.create", workspace.id, workspace.id)


def list_workspaces(conn: Connection, view: View) -> list[str]:
    require_admin(view)
    return sorted(conn.scalars(select(spaces.c.name).filter_by(org_id=view.org_id, kind="workspace")))


def list_spaces(conn: Connection, view: View) -> list[SpaceInfo]:
    """Those that the actor manages, as seen from its workspace."""
    here = or_(spaces.c.workspace_id.is_(None), spaces.c.workspace_id == view.workspace.id)
    shared = select(spaces).where(spaces.c.org_id == view.org_id, spaces.c.person_id.is_(None), SHARED, here)
    rows = conn.execute(shared.order_by(spaces.c.slug))
    return [_space_info(row) for row in rows if view.admin or (view.is_person and view.rank(row.id) >= MANAGER)]


def configure_space(conn: Connection, view: View, name: str, given: dict[str, Any]) -> None:
    space = managed_space(conn, view, name)
    settings = {key: value for key, value in given.items() if value is not None}
    if space.private:
        raise Invalid("A private space has no settings. Name a shared one.")
    if space.kind != "workspace" and settings.keys() & {"memory", "learning_mode", "mandate"}:
        raise Invalid("The memory switch, the learning mode and the mandate belong to the workspace. Name that.")
    if "quota" in settings:
        require_admin(view)  # Or a manager could lift their own.
    administration.configure_space(conn, view, space, settings)


def configuration(view: View) -> Configuration:
    webhook = view.org_settings.get("webhook", {}).get("url") if view.admin else None
    return Configuration(view.workspace.settings.get("memory", True), learning_mode(view), asdict(view.limits), webhook)


def list_grants(
    conn: Connection, view: View, space: str | None, user: str | None, agent: str | None, cursor: str | None, limit: int
) -> Page[Grant]:
    if space is None:
        require_admin(view)
    conditions = [] if space is None else [grants.c.space_id == managed_space(conn, view, space).id]
    conditions += [principals.c.label == label for label in (user, agent) if label is not None]
    conditions += [
        principals.c.kind == kind for kind, label in (("person", user), ("agent", agent)) if label is not None
    ]
    start = offset_of(cursor)
    found = grants_where(conn, view, *conditions, offset=start, limit=limit + 1)
    return Page(found[:limit], str(start + limit) if len(found) > limit else None)


def grants_where(
    conn: Connection, view: View, *conditions: Any, offset: int = 0, limit: int | None = None
) -> list[Grant]:
    held = (
        select(*grants.c["role", "folder"], *principals.c["kind", "label"], spaces.c.slug)
        .join(principals, and_(principals.c.org_id == grants.c.org_id, principals.c.id == grants.c.principal_id))
        .join(spaces, and_(spaces.c.org_id == grants.c.org_id, spaces.c.id == grants.c.space_id))
        .where(grants.c.org_id == view.org_id, *conditions)
        .where(or_(spaces.c.workspace_id.is_(None), spaces.c.workspace_id == view.workspace.id))
        .where(or_(SHARED, spaces.c.person_id == view.person_id))
        .order_by(spaces.c.slug, grants.c.role == "guest", principals.c.label, grants.c.folder, principals.c.id)
    )
    return [_grant(row) for row in conn.execute(held.offset(offset).limit(limit))]


def _grant(row: Any) -> Grant:
    user, agent = (row.label or "owner", None) if row.kind == "person" else (None, row.label)
    return Grant(row.slug, row.role, user, agent, row.folder or None)


def _space_info(row: Any) -> SpaceInfo:
    review, second = (bool(row.settings.get(name)) for name in ("review", "second_approver"))
    return SpaceInfo(
        row.id, row.slug, row.name, row.kind, row.entry_count, review, second, row.settings.get("quota") or None
    )


def _require_host(view: View) -> None:
    require_admin(view)
    if not (view.actor.owner and view.actor.hosted):
        raise Forbidden("Only the owner, on the store's own machine, can work across organizations.")
