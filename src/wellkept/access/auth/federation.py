"""People whom an identity provider vouches for, and the grants that their groups give them."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.actor import Actor
from wellkept.access.administration import configure_org, managed_space, require_admin
from wellkept.access.auth import signin, vouching
from wellkept.access.auth.credentials import remember
from wellkept.access.directory import AnyRow, admit, create_principal, find_principal, find_space, put_grant
from wellkept.access.resolve import resolve
from wellkept.access.rights import RANKS
from wellkept.access.spaces import personal_identity, workspace_identity
from wellkept.access.view import View
from wellkept.access.views import access_changed
from wellkept.storage.database import Database
from wellkept.storage.schema.access import grants, organizations, spaces
from wellkept.types.errors import Forbidden, Invalid
from wellkept.types.text import check_label
from wellkept.types.tokens import GroupMapping
from wellkept.types.vocabulary import Role

# A section of the organization's settings: group -> space id -> role.
_GROUPS = "groups"


@dataclass(frozen=True)
class Vouched:
    subject: str
    """The provider's own lasting id for the person. Names and addresses get reused."""
    user: str
    groups: Collection[str]


def map_group(conn: Connection, view: View, group: str, space_name: str, role: Role | None) -> None:
    require_admin(view)
    check_label(group, "group")
    space = managed_space(conn, view, space_name)
    if space.private:
        raise Invalid("A group can be given only a shared space.")
    settings = conn.scalar(select(organizations.c.settings).filter_by(id=view.org_id).with_for_update()) or {}
    roles = {**settings.get(_GROUPS, {}).get(group, {}), space.id: role}
    configure_org(conn, view, _GROUPS, {group: {space_id: held for space_id, held in roles.items() if held}})


def mappings(conn: Connection, view: View) -> list[GroupMapping]:
    require_admin(view)
    mapped = view.org_settings.get(_GROUPS, {})
    ids = {space_id for roles in mapped.values() for space_id in roles}
    named = select(spaces.c.id, spaces.c.slug).where(spaces.c.org_id == view.org_id, spaces.c.id.in_(ids))
    slugs = {row.id: row.slug for row in conn.execute(named)}
    return [
        GroupMapping(group, slugs[space_id], role)
        for group, roles in sorted(mapped.items())
        for space_id, role in roles.items()
        if space_id in slugs
    ]


def sign_in(database: Database, org_label: str, workspace_label: str, who: Vouched) -> str:
    """Admit a member, or someone in a mapped group as a new member. Returns the secret of a browser session."""
    check_label(who.user, "user")
    stranger = Forbidden(f"{who.user} is not a member here. Ask an administrator to invite you.")
    with database.write() as conn:
        database.lock(conn, f"directory:{org_label}")
        org = conn.execute(select(organizations).filter_by(label=org_label)).first()
        workspace = find_space(conn, org.id, workspace_identity(workspace_label)) if org else None
        if org is None or workspace is None:
            raise stranger
        roles = _roles(org, who.groups)
        person = find_principal(conn, org.id, "person", who.user)
        person = person or find_principal(conn, org.id, "person", who.user.lower())
        if person is None and roles:
            person = create_principal(conn, org.id, "person", who.user.lower(), "member")
        # A guest's label is some product's own, and says nothing about who has that address.
        if person is None or person.standing == "guest":
            raise stranger
        if person.settings.get("oidc", who.subject) != who.subject:
            raise Forbidden(f"{who.user} has signed in here with another account. Ask an administrator.")
        if find_space(conn, org.id, personal_identity(workspace.id, person.id)) is None:
            if not roles:
                raise stranger
            admit(conn, org.id, workspace, person.id, "guest")
        given = _follow_groups(conn, person, roles)
        remember(conn, person, oidc=who.subject, group_grants=given)
        view = resolve(conn, Actor("user", org_label, workspace_label, person.label))
        if given != person.settings.get("group_grants", {}):
            access_changed(conn, org.id)
            audit.record(conn, view, "grant.groups", person.id)
        vouching.vouch(conn, view)
        return signin.start_browser(conn, view)


def _roles(org: AnyRow, groups: Collection[str]) -> dict[str, str]:
    mapped = org.settings.get(_GROUPS, {})
    offered = [pair for group in groups for pair in mapped.get(group, {}).items()]
    return dict(sorted(offered, key=lambda pair: RANKS[pair[1]]))  # The best role in each space comes last.


def _follow_groups(conn: Connection, person: AnyRow, roles: dict[str, str]) -> dict[str, dict[str, str | None]]:
    """Raise grants to the groups' roles, and put back what a lost group had replaced. Returns what groups now give."""
    before = person.settings.get("group_grants", {})
    key = {"org_id": person.org_id, "principal_id": person.id, "folder": ""}
    held = {row.space_id: row.role for row in conn.execute(select(grants).filter_by(**key))}
    given: dict[str, dict[str, str | None]] = {}
    for space_id in {*before, *roles}:
        own = held.get(space_id)
        if space_id in before and own == before[space_id]["role"]:  # Otherwise a manager has changed it since.
            own = before[space_id]["replaced"]
        role = roles.get(space_id)
        if role is not None and RANKS[role] > RANKS[own or "none"]:
            given[space_id] = {"role": role, "replaced": own}
            put_grant(conn, person.org_id, person.id, space_id, role)
        elif own is None:
            conn.execute(grants.delete().filter_by(**key, space_id=space_id))
        elif own != held.get(space_id):
            put_grant(conn, person.org_id, person.id, space_id, own)
    return given
