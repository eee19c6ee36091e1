"""What else must change with an entry, in the same transaction."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from wellkept.access.view import View
from wellkept.entries import blocks
from wellkept.entries.change import Change
from wellkept.entries.read import CURRENT_REVISION
from wellkept.storage.schema.entries import entries, overrides, revisions
from wellkept.types.records import Receipt


def after_applying(conn: Connection, view: View, written: Sequence[tuple[Change, Receipt]]) -> bool:
    """Returns whether a job was queued."""
    applied = [(change, receipt) for change, receipt in written if receipt.proposal is None]
    for change, receipt in applied:
        if change.overrides is not None:
            _override(conn, view, change, receipt)
        if change.action == "forget":
            blocks.add(conn, view, change.space.id, blocks.hashes(view, change.kind, change.content), erased=False)
    for space_id in {change.space.id for change, _ in applied if change.kind == "instruction" and not change.removes}:
        _check_instructions_fit(conn, view, space_id)
    return False


def _override(conn: Connection, view: View, change: Change, receipt: Receipt) -> None:
    assert change.overrides is not None
    key = {"org_id": view.org_id, "space_id": change.space.id, "shared_id": change.overrides.shared_id}
    conn.execute(overrides.delete().filter_by(**key))
    conn.execute(overrides.insert(), key | {"shared_version": change.overrides.shared_version, "entry_id": receipt.id})


def _check_instructions_fit(conn: Connection, view: View, space_id: str) -> None:
    total = (
        select(func.coalesce(func.sum(func.length(revisions.c.text)), 0))
        .join_from(entries, revisions, CURRENT_REVISION)
        .where(entries.c.org_id == view.org_id, entries.c.space_id == space_id)
        .where(entries.c.kind == "instruction", entries.c.status == "active")
    )
    view.limits.check("instructions", conn.execute(total).scalar_one())
