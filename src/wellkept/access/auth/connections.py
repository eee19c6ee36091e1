"""Apps that people connect by OAuth. All their state is in the database, so any node can serve any step.

A consent makes a connection. Its codes, access tokens and refresh tokens descend from it, and go when it is revoked.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.actor import Actor
from wellkept.access.auth import credentials
from wellkept.access.auth.credentials import Credential
from wellkept.access.resolve import resolve
from wellkept.access.view import View
from wellkept.storage.schema.credentials import credentials as table
from wellkept.storage.schema.credentials import oauth_records
from wellkept.types.ids import now

RecordKind = Literal["client", "request"]

ACCESS_LIFETIME = timedelta(hours=1)
_CODE_LIFETIME = timedelta(minutes=5)
_IDLE_LIFETIME = timedelta(days=90)
# Anyone can register a client, so one is kept for long only once a person has connected it.
_KEPT: dict[RecordKind, timedelta] = {"client": timedelta(days=7), "request": timedelta(minutes=30)}
_CONNECTED_CLIENT = timedelta(days=730)
# Two of an app's own requests often race to refresh. Reuse after this long means that the token was copied.
REFRESH_RACE = timedelta(seconds=30)


@dataclass(frozen=True)
class Pair:
    access: str
    refresh: str
    read_only: bool


def keep(conn: Connection, kind: RecordKind, key: str, details: Mapping[str, Any]) -> None:
    conn.execute(oauth_records.delete().where(oauth_records.c.expires_at < now()))
    row = {"kind": kind, "id": key, "details": details, "expires_at": now() + _KEPT[kind]}
    conn.execute(oauth_records.insert(), row)


def kept(conn: Connection, kind: RecordKind, key: str) -> dict[str, Any] | None:
    if not key.isprintable():
        return None
    found = select(oauth_records.c.details).filter_by(kind=kind, id=key).where(oauth_records.c.expires_at > now())
    details: dict[str, Any] | None = conn.scalar(found)
    return details


def take(conn: Connection, kind: RecordKind, key: str) -> bool:
    return bool(conn.execute(oauth_records.delete().filter_by(kind=kind, id=key)).rowcount)


def consent(conn: Connection, view: View, actor: Actor, client_id: str, request: Mapping[str, Any]) -> str:
    """Connect a client as this actor, and return the authorization code."""
    client = {"client_id": client_id}
    connection, _ = credentials.issue(conn, view, "connection", actor, _CODE_LIFETIME, name=actor.agent, details=client)
    audit.record(conn, view, "connection.create", connection.id)
    details = {**request, **client}
    return credentials.issue(conn, view, "code", actor, _CODE_LIFETIME, parent=connection, details=details)[1]


def present(conn: Connection, secret: str, kind: Literal["code", "refresh"], client_id: str) -> Credential | None:
    """Look up a code or a refresh token. One that comes a second time ends its connection."""
    found = credentials.find(conn, secret, (kind, "spent"))
    if found is None or found.details["client_id"] != client_id:
        return None
    if found.kind == kind:
        return found
    if kind == "code" or now() > found.created_at + REFRESH_RACE:
        disconnect(conn, found)
    return None


def exchange(conn: Connection, secret: str, *, read_only: bool = False) -> Pair | None:
    """Spend a code or a refresh token for a new pair. `read_only` narrows the access token alone."""
    spent = credentials.find(conn, secret, ("code", "refresh"))
    connection = credentials.hold(conn, spent.org_id, spent.root_id) if spent else None
    if spent is None or connection is None:
        return None
    spend = table.update().filter_by(org_id=spent.org_id, id=spent.id, kind=spent.kind)
    # A spent one is kept a while, to notice its reuse.
    if not conn.execute(spend.values(kind="spent", created_at=now(), expires_at=now() + timedelta(days=7))).rowcount:
        return None
    connection = replace(connection, expires_at=now() + _IDLE_LIFETIME)
    conn.execute(
        table.update().filter_by(org_id=spent.org_id, id=connection.id).values(expires_at=connection.expires_at)
    )
    client = oauth_records.update().filter_by(kind="client", id=connection.details["client_id"])
    conn.execute(client.values(expires_at=now() + _CONNECTED_CLIENT))

    actor, details = connection.actor, connection.details
    view = resolve(conn, actor.acting_directly())
    narrowed = replace(actor, read_only=actor.read_only or read_only)
    name = connection.name
    _, access = credentials.issue(
        conn, view, "access", narrowed, ACCESS_LIFETIME, name=name, parent=connection, details=details
    )
    _, refresh = credentials.issue(conn, view, "refresh", actor, _IDLE_LIFETIME, parent=connection, details=details)
    return Pair(access, refresh, narrowed.read_only)


def disconnect(conn: Connection, member: Credential) -> None:
    """End the connection that a code or a token belongs to."""
    if connection := credentials.hold(conn, member.org_id, member.root_id):
        credentials.revoke(conn, connection)
        audit.record(conn, resolve(conn, connection.actor.acting_directly()), "token.revoke", connection.id)
