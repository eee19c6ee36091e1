"""Issues, finds and revokes credentials of every kind. Who may do so is for the callers to decide."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, select

from wellkept.access.actor import Actor
from wellkept.access.directory import AnyRow
from wellkept.access.view import View
from wellkept.storage.schema.access import principals
from wellkept.storage.schema.credentials import credentials
from wellkept.types.errors import Forbidden, LimitExceeded
from wellkept.types.ids import digest, new_id, now
from wellkept.types.tokens import CredentialKind

_SECRET = re.compile(r"wk_[A-Za-z0-9]{48}")
_GENERATIONS = 8

_person, _service = principals.alias("person"), principals.alias("service")
_BY_DIGEST = (
    select(
        credentials,
        _person.c.standing,
        _person.c.disabled.label("person_disabled"),
        _service.c.disabled.label("service_disabled"),
    )
    .outerjoin(_person, and_(_person.c.org_id == credentials.c.org_id, _person.c.id == credentials.c.person_id))
    .outerjoin(_service, and_(_service.c.org_id == credentials.c.org_id, _service.c.id == credentials.c.service_id))
    .where(credentials.c.digest == bindparam("digest"))
)


class Unauthenticated(Forbidden):
    code = "unauthenticated"

    def __init__(self) -> None:
        super().__init__(
            "This needs a valid token, sent as 'Authorization: Bearer wk_...'. The one given, if any, is unknown, "
            "expired or revoked. Make one with `wellkept token create`."
        )


@dataclass(frozen=True)
class Credential:
    org_id: str
    id: str
    kind: CredentialKind
    lineage: str
    name: str | None
    person_id: str | None
    service_id: str | None
    actor: Actor
    details: Mapping[str, Any]
    created_at: datetime
    expires_at: datetime

    @classmethod
    def of(cls, row: AnyRow) -> "Credential":
        holder = (row.name, row.person_id, row.service_id, Actor(**row.actor))
        return cls(row.org_id, row.id, row.kind, row.lineage, *holder, row.details, row.created_at, row.expires_at)

    @property
    def root_id(self) -> str:
        return self.lineage.partition("/")[0]


def new_secret() -> str:
    # Letters and digits alone, so that a double click selects all of it.
    return "wk_" + "".join(
        secrets.choice("abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789") for _ in range(48)
    )


def issue(
    conn: Connection,
    view: View,
    kind: CredentialKind,
    actor: Actor,
    lifetime: timedelta,
    *,
    name: str | None = None,
    parent: Credential | None = None,
    service_id: str | None = None,
    details: Mapping[str, Any] | None = None,
) -> tuple[Credential, str]:
    """A credential for the view's person, and its secret. One with a parent expires and is revoked with it."""
    conn.execute(credentials.delete().where(credentials.c.org_id == view.org_id, credentials.c.expires_at < now()))
    key, secret, expires_at = new_id(), new_secret(), now() + lifetime
    if parent is not None:
        if parent.lineage.count("/") >= _GENERATIONS:
            raise LimitExceeded(f"A chain of tokens is at most {_GENERATIONS} long. Mint from an earlier one.")
        if not hold(conn, parent.org_id, parent.root_id) or not hold(conn, parent.org_id, parent.id):
            raise Unauthenticated
        expires_at, service_id = min(expires_at, parent.expires_at), service_id or parent.service_id
    row = {
        "org_id": view.org_id,
        "id": key,
        "kind": kind,
        "digest": digest(secret),
        "lineage": f"{parent.lineage if parent else ''}{key}/",
        "name": name,
        "person_id": None if actor.person is None else view.person_id,
        "service_id": service_id,
        "actor": asdict(actor),
        "details": dict(details or {}),
        "created_at": now(),
        "expires_at": expires_at,
    }
    return Credential.of(conn.execute(credentials.insert().returning(credentials), row).one()), secret


def find(conn: Connection, secret: str, kinds: tuple[CredentialKind, ...]) -> Credential | None:
    """The credential with this secret, if it may be used now."""
    if not _SECRET.fullmatch(secret):
        return None
    row = conn.execute(_BY_DIGEST, {"digest": digest(secret)}).first()
    if row is None or row.kind not in kinds or row.expires_at <= now() or row.person_disabled or row.service_disabled:
        return None
    if row.service_id is not None and row.person_id is not None and row.standing != "guest":
        return None  # A back end minted it, and the guest has since become a member.
    return Credential.of(row)


def hold(conn: Connection, org_id: str, key: str) -> Credential | None:
    """Lock a credential until the transaction ends. A family changes only while its root is held."""
    row = conn.execute(select(credentials).filter_by(org_id=org_id, id=key).with_for_update()).first()
    return Credential.of(row) if row else None


def revoke(conn: Connection, credential: Credential) -> bool:
    """Delete it, with all that came from it. Returns whether it was still there."""
    hold(conn, credential.org_id, credential.root_id)
    return bool(conn.execute(credentials.delete().where(family_of(credential))).rowcount)


def family_of(credential: Credential) -> ColumnElement[bool]:
    # A range: "0" is the character after "/".
    lineage = credentials.c.lineage
    return and_(
        credentials.c.org_id == credential.org_id,
        lineage >= credential.lineage,
        lineage < credential.lineage[:-1] + "0",
    )


def remember(conn: Connection, principal: AnyRow, **settings: Any) -> None:
    """Merge settings into a principal's."""
    key = {"org_id": principal.org_id, "id": principal.id}
    current = conn.execute(select(principals.c.settings).filter_by(**key).with_for_update()).scalar_one()
    conn.execute(principals.update().filter_by(**key).values(settings={**current, **settings}))
