"""Finds the rows that an actor's labels name, and makes those that are used for the first time."""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from wellkept.access import spaces as naming
from wellkept.access.actor import Actor
from wellkept.access.rights import PRESET_GRANTS
from wellkept.access.spaces import Space, create_space
from wellkept.storage.schema.access import grants, organizations, principals, spaces
from wellkept.types.errors import Forbidden
from wellkept.types.ids import now, short_id
from wellkept.types.vocabulary import SpaceKind

AnyRow = Row[*tuple[Any, ...]]

_ORG = select(organizations).where(organizations.c.label == bindparam("label"))
_SPACE = select(spaces).where(spaces.c.org_id == bindparam("org"), spaces.c.identity == bindparam("identity"))
_PRINCIPAL = select(principals).where(
    principals.c.org_id == bindparam("org"),
    principals.c.kind == bindparam("kind"),
    principals.c.label == bindparam("label"),
)


class FirstUse(Exception):
    """A label has no row yet. Look it up again in a write transaction, with `create`."""


@dataclass(frozen=True)
class Identified:
    org: AnyRow
    organization: Space
    workspace: Space
    person: AnyRow | None
    agent: AnyRow | None
    personal: Space | None
    session: Space | None


def identify(conn: Connection, actor: Actor, *, create: bool = False) -> Identified:
    return _Lookup(conn, actor, create).run()


def find_principal(conn: Connection, org_id: str, kind: str, label: str) -> AnyRow | None:
    return conn.execute(_PRINCIPAL, {"org": org_id, "kind": kind, "label": label}).first()


def find_space(conn: Connection, org_id: str, identity: str) -> Space | None:
    row = conn.execute(_SPACE, {"org": org_id, "identity": identity}).first()
    return Space.of(row) if row else None


def create_principal(conn: Connection, org_id: str, kind: str, label: str, standing: str) -> AnyRow:
    row = {"org_id": org_id, "id": short_id(), "kind": kind, "label": label, "standing": standing, "created_at": now()}
    return conn.execute(principals.insert().returning(principals), row).one()


def put_grant(conn: Connection, org_id: str, principal_id: str, space_id: str, role: str, folder: str = "") -> None:
    key = {"org_id": org_id, "principal_id": principal_id, "space_id": space_id, "folder": folder}
    conn.execute(grants.delete().filter_by(**key))
    conn.execute(grants.insert(), key | {"role": role, "created_at": now()})


def create_agent(conn: Connection, org_id: str, label: str) -> AnyRow:
    agent = create_principal(conn, org_id, "agent", label, "default")
    for wildcard, role in PRESET_GRANTS["default"].items():
        put_grant(conn, org_id, agent.id, wildcard, role)
    return agent


def admit(conn: Connection, org_id: str, workspace: Space, person_id: str, role: str) -> Space:
    """Make a person's space in a workspace. The default grant comes only with it, so it never returns once revoked."""
    put_grant(conn, org_id, person_id, workspace.id, role)
    identity = naming.personal_identity(workspace.id, person_id)
    return create_space(
        conn, org_id, "personal", identity, name="Personal", workspace_id=workspace.id, person_id=person_id
    )


@dataclass
class _Lookup:
    conn: Connection
    actor: Actor
    create: bool

    def run(self) -> Identified:
        actor = self.actor
        org = self._org()
        organization = self._shared(org.id, "organization", naming.ORGANIZATION, actor.org)
        workspace = self._shared(org.id, "workspace", naming.workspace_identity(actor.workspace), actor.workspace)
        person = None if actor.person is None else self._person(org.id, actor.person)
        agent = None if actor.agent is None else self._agent(org.id, actor.agent)
        personal = None if person is None else self._personal(org.id, organization, workspace, person)
        session = None
        if actor.scope == "session" or person is None:
            session = self._session(org.id, workspace, person and person.id, agent and agent.id)
        return Identified(org, organization, workspace, person, agent, personal, session)

    def _first_use(self, *, needs_host: bool = False) -> None:
        if needs_host and not self.actor.hosted:
            raise Forbidden("This person or workspace is not in the store. Ask an administrator for access.")
        if not self.create:
            raise FirstUse

    def _org(self) -> AnyRow:
        if row := self.conn.execute(_ORG, {"label": self.actor.org}).first():
            return row
        self._first_use(needs_host=True)
        values = {"id": short_id(), "label": self.actor.org, "hash_key": secrets.token_hex(32), "created_at": now()}
        return self.conn.execute(organizations.insert().returning(organizations), values).one()

    def _shared(self, org_id: str, kind: SpaceKind, identity: str, name: str) -> Space:
        if space := find_space(self.conn, org_id, identity):
            return space
        self._first_use(needs_host=True)
        return create_space(self.conn, org_id, kind, identity, name=name)

    def _person(self, org_id: str, label: str) -> AnyRow:
        if row := find_principal(self.conn, org_id, "person", label):
            return row
        self._first_use(needs_host=True)
        return create_principal(self.conn, org_id, "person", label, "admin" if self.actor.owner else "guest")

    def _agent(self, org_id: str, label: str) -> AnyRow:
        if row := find_principal(self.conn, org_id, "agent", label):
            return row
        self._first_use()
        return create_agent(self.conn, org_id, label)

    def _personal(self, org_id: str, organization: Space, workspace: Space, person: AnyRow) -> Space:
        identity = naming.personal_identity(workspace.id, person.id)
        if space := find_space(self.conn, org_id, identity):
            return space
        self._first_use(needs_host=True)
        if self.actor.owner:
            put_grant(self.conn, org_id, person.id, organization.id, "manager")
        return admit(self.conn, org_id, workspace, person.id, "manager" if self.actor.owner else "guest")

    def _session(self, org_id: str, workspace: Space, person_id: Any, agent_id: Any) -> Space:
        identity = naming.session_identity(workspace.id, person_id, self.actor.session, agent_id)
        if space := find_space(self.conn, org_id, identity):
            return space
        self._first_use()
        name = self.actor.session or "History"
        return create_space(
            self.conn, org_id, "session", identity, name=name, workspace_id=workspace.id, person_id=person_id
        )
