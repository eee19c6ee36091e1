"""Erasure: rows are deleted, and only keyed hashes and the audit log's ids remain."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, and_, exists, select, text, true

from wellkept.access import audit
from wellkept.access.view import View
from wellkept.access.views import access_changed
from wellkept.entries import read, retention
from wellkept.entries.caller import Caller, Core
from wellkept.entries.change import Content
from wellkept.entries.markdown import folders
from wellkept.entries.sharing import SHARED_FROM
from wellkept.entries.writing import blocks
from wellkept.entries.writing.consequences import before_erasing
from wellkept.storage import jobs
from wellkept.storage.database import chunks
from wellkept.storage.jobs import Job, Later
from wellkept.storage.schema import columns_named
from wellkept.storage.schema.access import audit as audit_log
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import MAYBE_PUT_AWAY, entries, erasures, evidence, overrides, revisions
from wellkept.storage.schema.jobs import jobs as job_rows
from wellkept.types.errors import Forbidden
from wellkept.types.ids import now
from wellkept.types.records import Erasure
from wellkept.types.vocabulary import BEHAVIOUR, HISTORY

SCRUB_JOB = "scrub"

_OTHER_REFERENCES = (evidence.c.cited_id, overrides.c.shared_id, job_rows.c.subject, entries.c.id)


def erase(caller: Caller, entry_id: str, version: int | None, space: str | None) -> Erasure:
    with caller.writing() as (conn, view):
        if not view.erases:
            read.find(conn, view, entry_id)
            raise Forbidden("Only a person can erase. Forget it instead, or ask your user.")
        row = read.ever_seen(conn, view, entry_id)
        read.expect_version(row, version)
        _check_may_erase(view, row, read.named_space(view, row, space))
        related = {*_shared_from(conn, view, row.id), *_linked_by_learning(conn, view, row.id)}
        copies = sorted(copy.id for copy in read.by_ids(conn, view, list(related)) if copy.kind != "summary")
        rows = [row, *folders.filed(conn, view, [row])]
        if blocked := retention.blocked(conn, view, rows):
            return Erasure("blocked", [], blocked)
        twins, others = _put_away_twins(conn, view, row)
        rows, copies = [*rows, *twins], [*copies, *others]
        erase_rows(conn, view, rows)
    finish_erasing(caller.core)
    return Erasure("erased", [each.id for each in rows], [], copies)


def erase_rows(conn: Connection, view: View, rows: Sequence[Any], *, block: bool = True) -> None:
    """Delete entries that the caller has checked the right and the retention of. Call `finish_erasing` after commit.

    A row needs `id`, `space_id`, `kind` and `conversation_id`. `block` stops learning and sync from bringing them back.
    """
    if not rows:
        return
    org_id, ids = view.org_id, [row.id for row in rows]
    for space_id, count in sorted(Counter(row.space_id for row in rows).items()):
        counters = {name: spaces.c[name] + 1 for name in ("seq", "generation")}
        update = spaces.update().filter_by(org_id=org_id, id=space_id)
        conn.execute(update.values(entry_count=spaces.c.entry_count - count, **counters))
    before_erasing(conn, view, rows)
    if block:
        _block(conn, view, rows)
    for some in chunks(ids):  # A request to share holds the same text.
        drop_unapplied(conn, org_id, _copies_of(view, some))
    delete_entries(conn, org_id, ids)
    remember_erased(conn, org_id, [(row.id, row.space_id) for row in rows])
    conn.execute(audit_log.insert(), [audit.event(view, f"{row.kind}.erase", row.id, row.space_id) for row in rows])
    access_changed(conn, org_id)  # Views hold rendered indexes.
    # Queued with the deletion, so that the files are cleared even if this process stops now.
    jobs.enqueue(conn, org_id, SCRUB_JOB, org_id)


def remember_erased(conn: Connection, org_id: str, places: Sequence[tuple[str, str]]) -> None:
    """Each is an id and its space's. Restoring an older backup over the store erases these again."""
    at = now()
    conn.execute(erasures.insert(), [{"org_id": org_id, "entry_id": i, "space_id": s, "at": at} for i, s in places])


def erase_proposals_again(conn: Connection) -> None:
    """Those that a restore has brought back."""
    for org_id in conn.scalars(select(erasures.c.org_id).distinct()).all():
        drop_unapplied(conn, org_id, revisions.c.id.in_(select(erasures.c.entry_id).filter_by(org_id=org_id)))


def delete_entries(conn: Connection, org_id: str, ids: Sequence[str]) -> None:
    """Every table with an `entry_id` column is cleared, so that a new table can't be overlooked."""
    references = [column for column in columns_named("entry_id") if column.table is not erasures]
    for some in chunks(ids):
        for column in (*references, *_OTHER_REFERENCES):
            conn.execute(column.table.delete().where(column.table.c.org_id == org_id, column.in_(some)))


def drop_unapplied(conn: Connection, org_id: str, which: Any) -> None:
    """Delete these proposals, and the entries that were nothing else."""
    unapplied = revisions.delete().where(revisions.c.org_id == org_id, which, revisions.c.state != "applied")
    for some in chunks(conn.execute(unapplied.returning(revisions.c.id, revisions.c.entry_id)).all()):
        conn.execute(
            evidence.delete().where(evidence.c.org_id == org_id, evidence.c.revision_id.in_([r.id for r in some]))
        )
        never_active = select(entries.c.id).filter_by(org_id=org_id, status="proposed")
        delete_entries(
            conn, org_id, conn.scalars(never_active.where(entries.c.id.in_([r.entry_id for r in some]))).all()
        )


def finish_erasing(core: Core) -> None:
    core.derived.clear()
    core.views.clear()
    core.database.scrub(thorough=False)
    core.wake_worker()


def scrub_job(core: Core, job: Job) -> None:
    if not core.database.scrub(thorough=True):
        raise Later("Waiting for readers, to clear erased text from the store's log.", 2)


def _put_away_twins(conn: Connection, view: View, row: Any) -> tuple[list[Any], list[str]]:
    """Saving what was archived or forgotten makes a second entry, or a proposal, with the same text.

    Returns those that go with this entry, and the ids of those that stay since they hold other text too.
    """
    if row.kind in HISTORY:
        return [], []
    of_org = select(revisions.c.digest).where(revisions.c.org_id == view.org_id)
    own = set(conn.scalars(of_org.where(revisions.c.entry_id == row.id)))
    put_away = (
        select(*entries.c["id", "space_id", "kind", "status", "path_key", "conversation_id", "updated_at"])
        .filter_by(org_id=view.org_id, space_id=row.space_id, kind=row.kind)
        .where(text(MAYBE_PUT_AWAY), entries.c.status != "active", entries.c.id != row.id)
        # The same text at another path is another note.
        .where(true() if row.kind == "fact" else entries.c.path_key == row.path_key)
    )
    its = revisions.c.org_id == entries.c.org_id, revisions.c.entry_id == entries.c.id
    alike = {
        twin.id: twin
        for some in chunks(list(own))
        for twin in conn.execute(put_away.where(exists().where(*its, revisions.c.digest.in_(some))))
    }
    kept = {each.id for each in retention.blocked(conn, view, list(alike.values()))}
    going, staying = [], []
    for twin in alike.values():
        holds_more = set(conn.scalars(of_org.where(revisions.c.entry_id == twin.id))) - own
        may_go = twin.id not in kept and view.rank(row.space_id, twin.path_key) >= view.rank(row.space_id, row.path_key)
        if may_go and not holds_more and not folders.filed(conn, view, [twin]):
            going.append(twin)
        else:
            staying.append(twin.id)
    return going, [twin.id for twin in read.by_ids(conn, view, staying, archived=True)]


def _check_may_erase(view: View, row: Any, named: bool) -> None:
    if view.actor.read_only:
        raise Forbidden("This handle is read-only. Ask the host for one that can write.")
    space = view.spaces[row.space_id]
    own = space == view.history or space.id in view.layers
    # People can erase what is theirs even where memory is off.
    if own:
        return
    if view.person_id is None and view.actor.session is not None:  # A visitor, or a back end.
        raise Forbidden(f"Only a person who may write to @{space.slug} can erase this. Ask one of them.")
    if row.kind in HISTORY or not view.may_write(space, row.path_key, named=named):
        raise Forbidden(f"Erasing this needs the right to write to @{space.slug}, and that space named.")
    reviewed = row.kind == "claim" or row.kind in BEHAVIOUR or space.settings.get("review")
    if reviewed and not view.reviews(space.id, row.path_key):
        raise Forbidden(f"Changes to this {row.kind} need review, so only a reviewer of @{space.slug} can erase it.")


def _block(conn: Connection, view: View, rows: Sequence[Any]) -> None:
    by_id = {row.id: row for row in rows if row.kind != "summary"}
    hashes: dict[str, set[str]] = defaultdict(set)
    for some in chunks(list(by_id)):
        for revision in conn.execute(
            select(revisions).where(revisions.c.org_id == view.org_id, revisions.c.entry_id.in_(some))
        ):
            row = by_id[revision.entry_id]
            if row.kind != "message":
                hashes[row.space_id].update(blocks.hashes(view, row.kind, Content.of(revision)))
            elif revision.origin == "import" and revision.source_ref:
                ref = (revision.details or {}).get("ref", "")
                hashes[row.space_id].add(blocks.imported_message(view, revision.source_ref, ref))
    for space_id, each in hashes.items():
        blocks.add(conn, view, space_id, each, erased=True)


def _linked_by_learning(conn: Connection, view: View, entry_id: str) -> list[str]:
    """What was learned from this entry, and the messages that it was learned from."""
    learned = exists().where(
        revisions.c.org_id == view.org_id, revisions.c.id == evidence.c.revision_id, revisions.c.origin == "learning"
    )
    ends = ((evidence.c.entry_id, evidence.c.cited_id), (evidence.c.cited_id, evidence.c.entry_id))
    linked = (select(other).where(evidence.c.org_id == view.org_id, this == entry_id, learned) for this, other in ends)
    return [each for statement in linked for each in conn.scalars(statement)]


def _shared_from(conn: Connection, view: View, entry_id: str) -> Sequence[str]:
    copies = select(revisions.c.entry_id).where(_copies_of(view, [entry_id]), revisions.c.state == "applied")
    return conn.scalars(copies).all()


def _copies_of(view: View, ids: Sequence[str]) -> Any:
    return and_(
        revisions.c.org_id == view.org_id, revisions.c.source_ref.in_(ids), revisions.c.source_kind == SHARED_FROM
    )
