"""A product's back end, which acts for the guests that it introduced and for nobody else."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from wellkept.access import audit
from wellkept.access.actor import Actor
from wellkept.access.auth.credentials import Credential, remember
from wellkept.access.directory import AnyRow, create_agent, create_principal, find_principal
from wellkept.access.view import View
from wellkept.access.views import Views
from wellkept.storage.database import Database
from wellkept.storage.schema.access import audit as audit_log
from wellkept.storage.schema.credentials import credentials
from wellkept.types.errors import Forbidden, Invalid, NotFound
from wellkept.types.ids import digest, now
from wellkept.types.recent import Recent
from wellkept.types.text import check_label

_AUDIT_SECONDS = 300


class Backends:
    def __init__(self, database: Database, views: Views) -> None:
        self._database = database
        self._views = views
        self._audited = Recent(20_000)

    def actor_for(self, backend: Credential, labels: Mapping[str, Any]) -> Actor:
        actor = _wanted(backend, labels)
        # With a person, an agent only narrows. With none it stands on its own grants, so it must be the back end's.
        kind, label = ("person", actor.user) if actor.user is not None else ("agent", actor.agent)
        if label is None:
            return actor
        with self._database.read() as conn:
            principal = find_principal(conn, backend.org_id, kind, label)
        principal = principal or self._introduce(backend, kind, label)
        if principal.settings.get("sponsor") != backend.service_id or (actor.user and principal.standing != "guest"):
            raise Forbidden(
                "A back end acts only for the guests and agents that it introduced, and never for members. "
                "Use another label."
            )
        self._audit(backend, actor, principal.id)
        return actor

    def _introduce(self, backend: Credential, kind: str, label: str) -> AnyRow:
        with self._database.write() as conn:
            self._database.lock(conn, f"directory:{backend.actor.org}")
            if find_principal(conn, backend.org_id, kind, label) is None:
                made = (
                    create_principal(conn, backend.org_id, kind, label, "guest")
                    if kind == "person"
                    else create_agent(conn, backend.org_id, label)
                )
                remember(conn, made, sponsor=backend.service_id)
            principal = find_principal(conn, backend.org_id, kind, label)
        assert principal is not None
        return principal

    def _audit(self, backend: Credential, actor: Actor, principal_id: str) -> None:
        """Once in a while for each guest, so that a search doesn't wait for a durable write."""
        key = (backend.id, principal_id, int(now().timestamp()) // _AUDIT_SECONDS)
        if self._audited.get(key):
            return
        plain = replace(actor, run=None, attempt=None)
        self._views.introduce(plain)
        with self._database.write() as conn:
            event = audit.event(self._views.current(conn, plain), "backend.act", backend.id)
            conn.execute(audit_log.insert(), event | {"agent_id": backend.service_id})
        self._audited.put(key, True)


def service_named(conn: Connection, view: View, name: str, *, host: bool) -> AnyRow:
    """Find or make a back end. Its token opens its guests' private spaces, so only its maker gets another."""
    check_label(name, "back end")
    service = find_principal(conn, view.org_id, "service", name)
    if service is None:
        service = create_principal(conn, view.org_id, "service", name, "backend")
        remember(conn, service, keeper=view.person_id)
    elif not host and service.settings.get("keeper") != view.person_id:
        raise Forbidden("Someone else set up this back end. Ask them for a token, or choose another name.")
    return service


def hand_over(conn: Connection, view: View, name: str, user: str | None, agent: str | None) -> None:
    if (user is None) == (agent is None):
        raise Invalid("Name either a user or an agent.")
    service = find_principal(conn, view.org_id, "service", name)
    principal = find_principal(conn, view.org_id, "agent" if user is None else "person", user or agent or "")
    if service is None or principal is None:
        raise NotFound("There is no such back end, guest or agent. Check the names.")
    if user is not None and principal.standing != "guest":
        raise Forbidden("This person is a member, and a back end never acts for members.")
    minted = credentials.delete().filter_by(org_id=view.org_id, person_id=principal.id)
    conn.execute(minted.where(credentials.c.service_id != service.id))  # By the back end that had them before.
    remember(conn, principal, sponsor=service.id, entered="handed over")
    audit.record(conn, view, "backend.hand_over", principal.id)


def _wanted(backend: Credential, labels: Mapping[str, Any]) -> Actor:
    given = {name: value for name, value in labels.items() if value is not None}
    given.setdefault("scope", "user" if "user" in given else "session" if "session" in given else "workspace")
    given["read_only"] = backend.actor.read_only or given.get("read_only", False)
    actor = replace(backend.actor, **given, hosted=True)
    if actor.user is None and (actor.session is not None or actor.agent is None):
        # A session with no user is known by its label alone, so each back end gets labels of its own.
        return replace(actor, session=f"{backend.service_id}/{digest(actor.session or '')}")
    return actor
