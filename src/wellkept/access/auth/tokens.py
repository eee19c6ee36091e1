"""Who may mint, list and revoke tokens. No token mints one that is wider, or that outlives it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, or_, select, true

from wellkept.access import audit
from wellkept.access.actor import Actor
from wellkept.access.administration import principal_for, require_admin
from wellkept.access.auth import backends, credentials, signin
from wellkept.access.auth.credentials import Credential
from wellkept.access.auth.narrowing import narrow
from wellkept.access.view import View
from wellkept.storage.schema.credentials import credentials as table
from wellkept.types.errors import Forbidden, NotFound
from wellkept.types.ids import now
from wellkept.types.results import Page
from wellkept.types.text import check_label
from wellkept.types.tokens import CredentialKind, NewToken, Token

GUEST_LIFETIME = timedelta(days=1)
_LISTED = ("token", "backend", "link", "browser", "connection")


@dataclass(frozen=True)
class Minter:
    conn: Connection
    view: View
    credential: Credential | None
    """What the caller came with. There is none in the host's own process, or on the page."""

    @property
    def is_host(self) -> bool:
        return self.credential is None and self.view.actor.hosted

    @property
    def is_backend(self) -> bool:
        return self.credential is not None and self.credential.kind == "backend"

    def token(self, name: str | None, labels: Mapping[str, Any], lifetime: timedelta) -> NewToken:
        view = self.view
        if self.is_backend and view.person_id is None:
            raise Forbidden("A back end mints tokens only for its guests. Use create_for_guest.")
        self.require_control()
        actor = narrow(view.actor, labels, trusted=self.is_host or self.is_backend)
        if actor.space is not None:
            view.space(actor.space)
        lifetime = min(lifetime, GUEST_LIFETIME) if self.is_backend else lifetime
        return self._issue("token", replace(actor, hosted=False), lifetime, name)

    def agent_token(self, agent: str, space: str | None, read_only: bool, lifetime: timedelta) -> NewToken:
        require_admin(self.view)
        principal = principal_for(self.conn, self.view, None, agent)
        if "sponsor" in principal.settings:
            raise Forbidden("This agent belongs to a back end. Choose another name.")
        actor = replace(self._shared(read_only), agent=agent, space=space)
        return self._issue("token", actor, lifetime, agent)

    def backend_token(self, name: str, read_only: bool, lifetime: timedelta) -> NewToken:
        require_admin(self.view)
        service = backends.service_named(self.conn, self.view, name, host=self.is_host)
        actor = replace(self._shared(read_only), provisional=not self.view.actor.owner)
        return self._issue("backend", actor, lifetime, name, service.id)

    def signin_link(self) -> tuple[Credential, str]:
        # A browser mints tokens and connects apps, so a token that could start one would outlive itself.
        if self.credential is not None or not self.view.is_person or self.view.actor.read_only:
            raise Forbidden("A sign-in link is made by its person, on the page or on the server's command line.")
        return signin.own_link(self.conn, self.view)

    def listing(self, everyone: bool, cursor: str | None, limit: int) -> Page[Token]:
        if everyone and not self.view.admin:
            require_admin(self.view)
        statement = select(table).where(self._reach(everyone), table.c.kind.in_(_LISTED), table.c.expires_at > now())
        if cursor is not None:
            statement = statement.where(table.c.id < cursor)
        rows = self.conn.execute(statement.order_by(table.c.id.desc()).limit(limit + 1)).all()
        return Page([_shown(Credential.of(row)) for row in rows[:limit]], rows[limit - 1].id if rows[limit:] else None)

    def revoke(self, key: str) -> None:
        row = self.conn.execute(select(table).where(self._reach(self.view.admin), table.c.id == key)).first()
        if row is None:
            raise NotFound("There is no such token. List them to see their ids.")
        if self.credential is None or self.credential.id != key:  # Any token may give itself up.
            self.require_control()
        credentials.revoke(self.conn, Credential.of(row))
        audit.record(self.conn, self.view, "token.revoke", key)

    def require_control(self) -> None:
        if not self.is_host and (self.view.actor.read_only or not (self.view.is_person or self.is_backend)):
            raise Forbidden("Only a person who acts directly, or a back end, can mint and revoke tokens.")

    def _reach(self, everyone: bool) -> ColumnElement[bool]:
        view, credential = self.view, self.credential
        reached: ColumnElement[bool]
        if everyone:
            reached = true()
        elif view.is_person:
            reached = table.c.person_id == view.person_id
            reached = or_(reached, table.c.person_id.is_(None)) if view.admin else reached
        elif credential is None:
            raise Forbidden("Only a person who acts directly can list and revoke tokens.")
        elif self.is_backend and view.person_id is None:
            reached = table.c.service_id == credential.service_id
        else:
            reached = table.c.id == credential.id
        if credential is not None and credential.service_id is not None:
            reached = and_(reached, table.c.service_id == credential.service_id)
        return and_(table.c.org_id == view.org_id, reached)

    def _shared(self, read_only: bool) -> Actor:
        return Actor("workspace", self.view.actor.org, self.view.actor.workspace, read_only=read_only)

    def _issue(
        self, kind: CredentialKind, actor: Actor, lifetime: timedelta, name: str | None, service_id: str | None = None
    ) -> NewToken:
        if name is not None:
            check_label(name, "token")
        made, secret = credentials.issue(
            self.conn, self.view, kind, actor, lifetime, name=name, parent=self.credential, service_id=service_id
        )
        audit.record(self.conn, self.view, f"{kind}.create", made.id)
        return NewToken(made.id, secret, made.expires_at)


def _shown(credential: Credential) -> Token:
    actor = credential.actor
    bound = (actor.workspace, "owner" if actor.owner else actor.user, actor.agent, actor.scope, actor.space)
    times = (credential.created_at, credential.expires_at)
    return Token(credential.id, credential.kind, credential.name, *bound, actor.read_only, *times)
