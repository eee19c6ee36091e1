"""Searches the audit log."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, and_, or_, select

from wellkept.access.administration import managed_space, require_admin
from wellkept.access.view import View
from wellkept.governance import people
from wellkept.storage.schema.access import audit, principals, spaces
from wellkept.types.governance import AuditEvent
from wellkept.types.results import Page

_NAMED = {name: principals.alias(name) for name in ("person", "agent", "target")}


def search(
    conn: Connection,
    view: View,
    *,
    action: str | None,
    user: str | None,
    agent: str | None,
    space: str | None,
    target: str | None,
    run: str | None,
    since: datetime | None,
    until: datetime | None,
    cursor: str | None,
    limit: int,
) -> Page[AuditEvent]:
    require_admin(view)
    equal = {
        "person_id": None if user is None else people.existing(conn, view, user).id,
        "agent_id": None if agent is None else people.existing(conn, view, None, agent).id,
        "space_id": None if space is None else managed_space(conn, view, space).id,
        "target_id": target,
        "run_id": run,
    }
    conditions: list[Any] = [audit.c[name] == value for name, value in equal.items() if value is not None]
    if action:
        name = audit.c.action
        either_half = name.startswith(f"{action}.", autoescape=True), name.endswith(f".{action}", autoescape=True)
        conditions.append(or_(name == action, *either_half))
    conditions += [audit.c.at >= since] if since else []
    conditions += [audit.c.at <= until] if until else []
    found = events(conn, view, audit.c.id < (cursor or "~"), *conditions, limit=limit + 1)
    return Page(found[:limit], found[limit - 1].id if len(found) > limit else None)


def events(conn: Connection, view: View, *conditions: Any, limit: int | None = None) -> list[AuditEvent]:
    """Newest first."""
    found = select(audit, spaces.c.slug, *(table.c.label.label(name) for name, table in _NAMED.items())).select_from(
        audit
    )
    for name, table in (*_NAMED.items(), ("space", spaces)):
        found = found.outerjoin(table, and_(table.c.org_id == audit.c.org_id, table.c.id == audit.c[f"{name}_id"]))
    newest = found.where(audit.c.org_id == view.org_id, *conditions).order_by(audit.c.id.desc()).limit(limit)
    return [
        AuditEvent(
            id=row.id,
            at=row.at,
            action=row.action,
            user="owner" if row.person == "" else row.person,
            agent=row.agent,
            run=row.run_id,
            space=row.slug,
            target=row.target or row.target_id,
            version=row.version,
        )
        for row in conn.execute(newest)
    ]
