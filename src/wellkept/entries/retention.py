"""Retention rules and legal holds, as they bear on erasing an entry."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.view import View
from wellkept.storage.database import chunks
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import revisions
from wellkept.storage.schema.retention import holds, retention_rules
from wellkept.types.ids import now
from wellkept.types.records import Blocked
from wellkept.types.vocabulary import HISTORY, KINDS


def kinds_of(rule: Any) -> frozenset[str]:
    return frozenset(HISTORY if rule.kind == "conversation" else [rule.kind] if rule.kind else KINDS)


def blocked(conn: Connection, view: View, rows: Sequence[Any]) -> list[Blocked]:
    """Those that may not be erased now. A row needs `id`, `space_id`, `kind` and `updated_at`."""
    held = _held(conn, view, rows)
    keeping = select(retention_rules).where(retention_rules.c.org_id == view.org_id, retention_rules.c.keep_days > 0)
    rules = [(rule, kinds_of(rule)) for rule in conn.execute(keeping)]
    today, found = now(), []
    for row in rows:
        days = [rule.keep_days for rule, kinds in rules if rule.space_id in (None, row.space_id) and row.kind in kinds]
        if row.id in held:
            found.append(Blocked(row.id, "It is under a legal hold."))
        elif days and (until := row.updated_at + timedelta(days=max(days))) > today:
            found.append(Blocked(row.id, f"A retention rule keeps it until {until:%Y-%m-%d}."))
    return found


def _held(conn: Connection, view: View, rows: Sequence[Any]) -> set[str]:
    """A hold on a person covers their private spaces, and whatever they wrote elsewhere."""
    placed = conn.execute(select(holds).filter_by(org_id=view.org_id)).all()
    targets = {hold.target_id for hold in placed}
    if people := [hold.target_id for hold in placed if hold.target == "person"]:
        targets |= set(
            conn.scalars(select(spaces.c.id).where(spaces.c.org_id == view.org_id, spaces.c.person_id.in_(people)))
        )
        written = select(revisions.c.entry_id).where(
            revisions.c.org_id == view.org_id, revisions.c.person_id.in_(people)
        )
        for some in chunks([row.id for row in rows]):
            targets |= set(conn.scalars(written.where(revisions.c.entry_id.in_(some))))
    return {row.id for row in rows if not targets.isdisjoint((view.org_id, row.space_id, row.id))}
