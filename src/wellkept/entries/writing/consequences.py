"""What else must change with an entry, in the same transaction."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from wellkept.access.sight import sees
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries.change import Change, Content
from wellkept.entries.curation import claim_upkeep
from wellkept.entries.history import summary_upkeep
from wellkept.entries.markdown import link_upkeep
from wellkept.entries.read import CURRENT_REVISION, point_lookup, revisions_of
from wellkept.entries.writing import blocks
from wellkept.storage import jobs
from wellkept.storage.schema.entries import entries, overrides, revisions
from wellkept.types.records import Receipt


def after_applying(conn: Connection, view: View, written: Sequence[tuple[Change, Receipt]]) -> bool:
    """Returns whether a job was queued."""
    applied = [(change, receipt) for change, receipt in written if receipt.proposal is None]
    for change, receipt in applied:
        if change.overrides is not None:
            _override(conn, view, change, receipt)
        if change.action == "forget":
            blocks.add(conn, view, change.space.id, _every_wording(conn, view, change), erased=False)
            # Forgetting one's own correction must not bring back the fact that it corrected.
            mine = overrides.update().filter_by(org_id=view.org_id, space_id=change.space.id, entry_id=receipt.id)
            conn.execute(mine.values(entry_id=None))
    for space in {change.space for change, _ in applied if _lengthens_instructions(change)}:
        view.limits.check("instructions", length_of_instructions(conn, view, space))
    queued = [upkeep.after_applying(conn, view, applied) for upkeep in (link_upkeep, summary_upkeep)]
    return _tell_reviewers(conn, view, written) or any(queued)


def before_erasing(conn: Connection, view: View, rows: Sequence[Any]) -> None:
    """Runs while the entries' revisions and evidence can still be read."""
    for upkeep in (claim_upkeep, summary_upkeep):
        upkeep.before_erasing(conn, view, rows)


def _tell_reviewers(conn: Connection, view: View, written: Sequence[tuple[Change, Receipt]]) -> bool:
    """One notice for each shared space, however many proposals arrive together."""
    if not view.org_settings.get("webhook", {}).get("url"):
        return False
    space_ids = {change.space.id for change, receipt in written if receipt.proposal and not change.space.private}
    for space_id in sorted(space_ids):
        jobs.enqueue(conn, view.org_id, "webhook", space_id, space_id=space_id)
    return bool(space_ids)


def _every_wording(conn: Connection, view: View, change: Change) -> list[str]:
    """The conversation that a fact was learned from still says it as it was before any correction."""
    earlier = revisions_of(conn, view, change.base.id) if change.base and change.kind == "fact" else []
    contents = [change.content, *map(Content.of, earlier)]
    return [each for content in contents for each in blocks.hashes(view, change.kind, content)]


def _override(conn: Connection, view: View, change: Change, receipt: Receipt) -> None:
    assert change.overrides is not None
    key = {"org_id": view.org_id, "space_id": change.space.id, "shared_id": change.overrides.shared_id}
    conn.execute(overrides.delete().filter_by(**key))
    if change.action != "restore":
        replacement = {"entry_id": None if change.removes else receipt.id}
        conn.execute(overrides.insert(), key | replacement | {"shared_version": change.overrides.shared_version})


def _lengthens_instructions(change: Change) -> bool:
    """Shortening one must work even where others' additions have taken the total past the limit."""
    before = change.base.content.text if change.base and change.base.status == "active" else ""
    return change.kind == "instruction" and not change.removes and len(change.content.text) > len(before)


def length_of_instructions(conn: Connection, view: View, space: Space, but: str = "") -> int:
    """Of those that reach an agent together with this space's own. They all go into one prompt block."""
    together = {space.id, view.workspace.id, view.organization.id, *(view.rights if space.private else ())}
    total = (
        select(func.coalesce(func.sum(func.length(revisions.c.text)), 0))
        .join_from(entries, revisions, CURRENT_REVISION)
        .where(entries.c.org_id == view.org_id, entries.c.space_id.in_(together), entries.c.id != but)
        .where(entries.c.kind == "instruction", entries.c.status == "active")
        .where(point_lookup((entries.c.space_id == space.id) | sees(view)))
    )
    return int(conn.execute(total).scalar_one())
