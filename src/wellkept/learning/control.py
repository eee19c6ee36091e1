"""What an organization permits learning to read, and who takes part."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.view import View
from wellkept.storage.schema.learning import participation
from wellkept.types.errors import Forbidden
from wellkept.types.ids import now
from wellkept.types.learning import LearningPolicy, LearningSource


def require_source(view: View, source: LearningSource) -> None:
    """Check this before each read of a source, and again in the transaction that writes what was learned."""
    policy = LearningPolicy.of(view.org_settings)
    if not policy.enabled:
        raise Forbidden("Learning is turned off in this organization. Ask an administrator.")
    if source not in policy.sources:
        raise Forbidden(f"This organization doesn't permit learning from {source}. Ask an administrator.")
    if not view.memory_on:
        raise Forbidden("Memory is off here, so nothing is learned.")


def takes_part(conn: Connection, view: View) -> bool:
    row = _choice(conn, view)
    return row is None or bool(row.takes_part)


def require_participation(conn: Connection, view: View) -> datetime | None:
    """Returns when the person last opted back in, if they ever opted out."""
    row = _choice(conn, view)
    if row is not None and not row.takes_part:
        raise Forbidden("This person has opted out of learning. Only they can opt in again.")
    return row.changed_at if row else None


def participate(conn: Connection, view: View, wanted: bool) -> None:
    if not view.is_person or view.actor.read_only:
        raise Forbidden("Only a person, acting directly, can choose whether to take part in learning.")
    if wanted != takes_part(conn, view):
        key = {"org_id": view.org_id, "person_id": view.person_id}
        conn.execute(participation.delete().filter_by(**key))
        conn.execute(participation.insert(), key | {"takes_part": wanted, "changed_at": now()})
        audit.record(conn, view, "learning.opt_in" if wanted else "learning.opt_out", view.person_id)


def _choice(conn: Connection, view: View) -> Any | None:
    return conn.execute(select(participation).filter_by(org_id=view.org_id, person_id=view.person_id)).first()
