"""Changes to spaces and grants, and who may make them."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, Literal

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.directory import (
    AnyRow,
    admit,
    create_agent,
    create_principal,
    find_principal,
    find_space,
    put_grant,
)
from wellkept.access.rights import EVERY_SPACE, MANAGER, PRESET_GRANTS, PRIVATE_ONLY
from wellkept.access.spaces import FIXED_SLUGS, Space, create_space, personal_identity, shared_identity
from wellkept.access.view import View
from wellkept.access.views import access_changed
from wellkept.storage.schema.access import grants, organizations, principals, spaces
from wellkept.types import paths
from wellkept.types.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.types.limits import UNITS
from wellkept.types.text import check_label
from wellkept.types.vocabulary import Preset, Role


def require_admin(view: View) -> None:
    if not view.admin or view.actor.read_only:
        raise Forbidden("Only an administrator of the organization, acting directly, can do this.")


def managed_space(conn: Connection, view: View, name: str) -> Space:
    """A space that the actor manages. Administrators manage every shared space, and no one else's private one."""
    if view.admin:
        slug = name.removeprefix("@").lower()
        shared = {"workspace": view.workspace, "organization": view.organization}.get(slug)
        if space := shared or find_space(conn, view.org_id, shared_identity(slug)):
            require_admin(view)
            return space
    space = view.space(name)
    if not view.is_person or view.actor.read_only or (view.rank(space.id) < MANAGER and not view.admin):
        raise Forbidden(f"Only a manager of @{space.slug}, acting directly, can do this.")
    return space


def add_space(
    conn: Connection, view: View, name: str, kind: Literal["department", "project"], slug: str | None
) -> Space:
    require_admin(view)
    check_label(name, "space")
    wanted = unicodedata.normalize("NFC", slug or name).lower()
    slug = re.sub(r"[\W_]+", "-", wanted).strip("-")[:64]
    if not slug:
        raise Invalid("The name has no letter or digit to make a slug from. Give a slug.")
    if slug in FIXED_SLUGS or find_space(conn, view.org_id, shared_identity(slug)):
        raise Conflict(f"The slug @{slug} is taken. Give another.")
    space = create_space(conn, view.org_id, kind, shared_identity(slug), name=name, slug=slug)
    assert view.person_id is not None
    put_grant(conn, view.org_id, view.person_id, space.id, "manager")
    changed(conn, view, "space.create", space.id, space.id)
    return space


def grant(
    conn: Connection, view: View, space_name: str, role: Role, user: str | None, agent: str | None, folder: str | None
) -> None:
    space = managed_space(conn, view, space_name)
    if space.private and user is not None:
        raise Forbidden("Nobody else can be given a private space. Share single entries instead.")
    if agent is not None and role not in ("reader", "writer"):
        raise Invalid("An agent can be a reader or a writer. Only people review and manage.")
    principal = principal_for(conn, view, user, agent)
    _drop(conn, view, principal.id, space.id, role="none")
    _drop(conn, view, principal.id, space.id, role="guest")  # What is granted on purpose replaces the default.
    put_grant(conn, view.org_id, principal.id, space.id, role, _folder(view, folder))
    changed(conn, view, f"grant.{role}", principal.id, space.id)


def revoke(
    conn: Connection, view: View, space_name: str, user: str | None, agent: str | None, folder: str | None
) -> None:
    space = managed_space(conn, view, space_name)
    principal = principal_for(conn, view, user, agent)
    dropped = _drop(conn, view, principal.id, space.id, **({} if folder is None else {"folder": _folder(view, folder)}))
    if folder is not None and not dropped:
        raise NotFound("There is no grant on exactly that folder. Leave the folder out to revoke the whole space.")
    left = select(grants.c.role).filter_by(org_id=view.org_id, principal_id=principal.id, space_id=space.id)
    if agent is not None and conn.execute(left).first() is None:
        put_grant(conn, view.org_id, principal.id, space.id, "none")  # Or its wildcard would open the space again.
    changed(conn, view, "grant.revoke", principal.id, space.id)


def set_preset(conn: Connection, view: View, agent: str, preset: Preset) -> None:
    require_admin(view)
    principal = principal_for(conn, view, None, agent)
    conn.execute(principals.update().filter_by(org_id=view.org_id, id=principal.id).values(standing=preset))
    for wildcard in (EVERY_SPACE, PRIVATE_ONLY):
        _drop(conn, view, principal.id, wildcard)
    for wildcard, role in PRESET_GRANTS[preset].items():
        put_grant(conn, view.org_id, principal.id, wildcard, role)
    changed(conn, view, f"agent.{preset}", principal.id)


def configure_space(conn: Connection, view: View, space: Space, settings: Mapping[str, Any]) -> None:
    """Merge settings into those of a space that the caller has checked the actor's right to."""
    row = {"org_id": view.org_id, "id": space.id}
    current = conn.execute(select(spaces.c.settings).filter_by(**row).with_for_update()).scalar_one()
    conn.execute(spaces.update().filter_by(**row).values(settings={**current, **settings}))
    changed(conn, view, "space.configure", space.id, space.id)


def configure_org(conn: Connection, view: View, section: str, settings: Mapping[str, Any]) -> None:
    """Merge settings into one section of the organization's."""
    require_admin(view)
    row = organizations.c.id == view.org_id
    current = conn.execute(select(organizations.c.settings).where(row).with_for_update()).scalar_one()
    merged = {**current, section: {**current.get(section, {}), **settings}}
    conn.execute(organizations.update().where(row).values(settings=merged))
    changed(conn, view, f"organization.{section}", view.org_id)


def set_limits(conn: Connection, view: View, limits: Mapping[str, int]) -> None:
    for name, size in limits.items():
        if name not in UNITS or size < 1:
            raise Invalid(f"A limit is a positive number for one of: {', '.join(UNITS)}.")
    configure_org(conn, view, "limits", limits)


def principal_for(conn: Connection, view: View, user: str | None, agent: str | None) -> AnyRow:
    """The principal with this label, made if it is new, so that grants can come before its first call."""
    if user is not None and agent is None:
        check_label(user, "user")
        person = find_principal(conn, view.org_id, "person", user)
        person = person or create_principal(conn, view.org_id, "person", user, "guest")
        # Granting the default now means that the person's first call can't undo a revocation that comes before it.
        if find_space(conn, view.org_id, personal_identity(view.workspace.id, person.id)) is None:
            admit(conn, view.org_id, view.workspace, person.id, "guest")
        return person
    if agent is None or user is not None:
        raise Invalid("Name either a user or an agent.")
    check_label(agent, "agent")
    return find_principal(conn, view.org_id, "agent", agent) or create_agent(conn, view.org_id, agent)


def changed(conn: Connection, view: View, action: str, target_id: str, space_id: str | None = None) -> None:
    access_changed(conn, view.org_id)
    audit.record(conn, view, action, target_id, space_id)


def _folder(view: View, folder: str | None) -> str:
    if folder is None:
        return ""
    if not (inside := paths.parse(folder, view.limits)[1]):
        raise Invalid("The folder is empty. Leave it out to mean the whole space.")
    return paths.folder_key(inside)


def _drop(conn: Connection, view: View, principal_id: str, space_id: str, **narrower: str) -> int:
    key = {"org_id": view.org_id, "principal_id": principal_id, "space_id": space_id}
    return conn.execute(grants.delete().filter_by(**key, **narrower)).rowcount
