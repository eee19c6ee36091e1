"""Writes the audit log, which holds ids and actions and never text."""

from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.storage.schema.access import audit
from wellkept.types.ids import new_id, now


def event(
    view: View, action: str, target_id: str | None, space_id: str | None = None, version: int | None = None
) -> dict[str, Any]:
    return {
        "org_id": view.org_id,
        "id": new_id(),
        "at": now(),
        "action": action,
        "person_id": view.person_id,
        "agent_id": view.agent_id,
        "run_id": view.actor.run,
        "space_id": space_id,
        "target_id": target_id,
        "version": version,
    }


def record(conn: Connection, view: View, action: str, target_id: str | None, space_id: str | None = None) -> None:
    conn.execute(audit.insert(), event(view, action, target_id, space_id))
