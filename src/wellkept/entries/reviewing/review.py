"""A person's decision on a proposal. This is the only place that sets `Change.approves`."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, and_, select

from wellkept.access import audit
from wellkept.access.rights import RANKS, REVIEWER, rank_at
from wellkept.access.view import View
from wellkept.entries import erase, layers, read, retention
from wellkept.entries.caller import Caller
from wellkept.entries.change import Base, Change, Content, Override
from wellkept.entries.reviewing import evidence, proposals, validation
from wellkept.entries.writing.checks import check_remark
from wellkept.entries.writing.consequences import after_applying
from wellkept.entries.writing.policy import needs_reviewer
from wellkept.entries.writing.receipts import receipt_for
from wellkept.entries.writing.write import write
from wellkept.storage import jobs
from wellkept.storage.schema.access import grants, principals, spaces
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.errors import Conflict, Forbidden, NotFound
from wellkept.types.ids import now
from wellkept.types.proposals import Proposal
from wellkept.types.records import Erasure, Receipt


def approve(caller: Caller, proposal_id: str, digest: str, note: str | None) -> Receipt:
    with caller.reading() as (conn, view):
        check_remark(note, "note", view.limits)
        row = _as_read(conn, view, proposal_id, digest)
        passes_on = row.confirmer_id is not None and not _may_apply(view, row)
    if passes_on:
        return _pass_to_reviewers(caller, row.id, digest)

    def plan(conn: Connection, view: View) -> list[Change]:
        return plan_approval(conn, view, _as_read(conn, view, row.id, digest))

    def settle(conn: Connection, view: View, receipts: list[Receipt]) -> None:
        # A rejection always leaves a note. So this finds one that came between the plan and its commit.
        undecided = _update(view, [row.id]).where(revisions.c.review_note.is_(None))
        if row.parent_id is not None and receipts[0].path is None:  # Its note was never approved.
            undecided = undecided.values(path=None, parent_id=None)
        if not conn.execute(undecided.values(review_note=note or "")).rowcount:
            raise Conflict("This proposal was rejected or erased a moment ago, so nothing was changed.")

    return write(caller, plan, then=settle).receipts[0]


def reject(caller: Caller, proposal_id: str, note: str | None) -> Proposal:
    with caller.writing() as (conn, view):
        check_remark(note, "note", view.limits)
        row = _pending(conn, view, proposal_id)
        turn_down(conn, view, row, note)
        cited = evidence.of_revisions(conn, view, [row.id])[row.id]
        return proposals.to_proposal(view, proposals.find(conn, view, row.id), cited)


def was_only_proposed(caller: Caller, entry_id: str) -> bool:
    """Whether this is the id in a proposal's receipt, of an entry that has never been active."""
    with caller.reading() as (conn, view):
        status = conn.scalar(select(entries.c.status).filter_by(org_id=view.org_id, id=entry_id))
        if status != "proposed":
            return False
        try:
            proposals.find(conn, view, entry_id)
        except NotFound:
            return False  # So that it is refused in the same words as an id that never existed.
        return True


def erase_proposal(caller: Caller, proposal_id: str) -> Erasure:
    with caller.writing() as (conn, view):
        _require_decider(view)
        row = proposals.find(conn, view, proposal_id)
        if row.state == "applied":
            raise Conflict("This proposal is part of its entry's history now. Erase the entry instead.")
        entry = proposals.entry_of(conn, row)
        kept = SimpleNamespace(id=entry.id, space_id=entry.space_id, kind=entry.kind, updated_at=row.created_at)
        if blocked := retention.blocked(conn, view, [kept]):
            return Erasure("blocked", [], blocked)
        if entry.status == "proposed":
            erase.erase_rows(conn, view, [entry], block=False)
        else:
            ids = [row.id, *(fact.id for fact in validation.going_with(conn, view, row))]
            erase.drop_unapplied(conn, view.org_id, revisions.c.id.in_(ids))
            erase.remember_erased(conn, view.org_id, [(each, row.space_id) for each in ids])
            audit.record(conn, view, "proposal.erase", row.id, row.space_id)
            jobs.enqueue(conn, view.org_id, erase.SCRUB_JOB, view.org_id)
    erase.finish_erasing(caller.core)
    return Erasure("erased", [row.id], [])


def turn_down(conn: Connection, view: View, row: Any, note: str | None) -> None:
    """Whoever sees a proposal, as its reviewer or its author, may."""
    ids = [row.id, *(fact.id for fact in validation.going_with(conn, view, row))]
    decision = {"state": "rejected", "reviewer_id": view.person_id, "review_note": note or "", "decided_at": now()}
    if not conn.execute(_update(view, ids).where(revisions.c.state == "pending").values(decision)).rowcount:
        raise Conflict("Someone decided this proposal a moment ago. Read it again.")
    audit.record(conn, view, f"{row.kind}.reject", row.entry_id, row.space_id)


def plan_approval(conn: Connection, view: View, row: Any) -> list[Change]:
    """`row` is a pending one of `proposals.ROWS`."""
    if not _may_apply(view, row):
        if proposals.reviews(view, row):
            raise Forbidden(f"@{row.space_slug} needs an approver other than the author. Ask another reviewer.")
        raise _not_a_reviewer(row)
    if obstacle := validation.obstacle(conn, view, row):
        raise Conflict(f"{obstacle} Nothing was changed. Reject this proposal, and ask for a new one.")
    change, *others = (_applying(conn, view, each) for each in (row, *validation.going_with(conn, view, row)))
    if (note := validation.proposed_note(conn, view, row)) is None:
        return [change, *others]
    # Learning's topic note is only a heading, so it comes with its first fact. Without it, the fact is kept unfiled.
    waits = note.state == "pending" and note.origin == "learning"
    if waits and _may_apply(view, note) and not validation.obstacle(conn, view, note):
        return [change, _applying(conn, view, note)]
    return [replace(change, content=replace(change.content, path=None, parent_id=None))]


def may_approve_own(view: View, row: Any) -> bool:
    return proposals.reviews(view, row) and not proposals.needs_another_approver(view, row)


def reviewers_of(conn: Connection, org_id: str, proposal_id: str) -> list[Any]:
    """The `principals` rows of the people who can decide a pending proposal. For the host: it checks no actor."""
    named = proposals.ROWS.where(revisions.c.org_id == org_id, revisions.c.id == proposal_id)
    row = conn.execute(named.add_columns(spaces.c.person_id.label("space_person"))).first()
    if row is None or row.state != "pending":
        return []
    people = select(principals).filter_by(org_id=org_id, kind="person", disabled=False)
    if row.confirmer_id is not None or proposals.space_of(row).private:
        return list(conn.execute(people.where(principals.c.id == (row.confirmer_id or row.space_person))))
    held = and_(grants.c.org_id == org_id, grants.c.principal_id == principals.c.id, grants.c.space_id == row.space_id)
    reviewing = [role for role, rank in RANKS.items() if rank >= REVIEWER]
    found, folders = {}, dict[str, dict[str, int]]()
    for person in conn.execute(
        people.join(grants, held).where(grants.c.role.in_(reviewing)).add_columns(grants.c.folder)
    ):
        found[person.id] = person
        folders.setdefault(person.id, {})[person.folder] = REVIEWER
    if row.space_settings.get("second_approver"):
        found.pop(row.person_id, None)
    return [each for each in found.values() if all(rank_at(folders[each.id], p) for p in proposals.places(row))]


def _require_decider(view: View) -> None:
    if not view.is_person or view.actor.read_only:
        raise Forbidden("Only a person, acting directly and able to write, can decide a proposal. Ask your user.")


def _pending(conn: Connection, view: View, proposal_id: str) -> Any:
    _require_decider(view)
    row = proposals.find(conn, view, proposal_id)
    if row.state != "pending":
        raise Conflict(f"This proposal has been {row.state} already, so nothing was changed.")
    return row


def _as_read(conn: Connection, view: View, proposal_id: str, digest: str) -> Any:
    row = _pending(conn, view, proposal_id)
    if digest != proposals.digest_of(row, evidence.of_revisions(conn, view, [row.id])[row.id]):
        raise Conflict("This is not the proposal that you read: the digest differs. Read it again, then decide.")
    return row


def _may_apply(view: View, row: Any) -> bool:
    """A confirmer applies only what they could have written themselves."""
    space = proposals.space_of(row)
    if row.confirmer_id == view.person_id and not needs_reviewer(row.kind, space):
        return all(view.may_write(space, place, named=True) for place in proposals.places(row))
    return may_approve_own(view, row)


def _pass_to_reviewers(caller: Caller, proposal_id: str, digest: str) -> Receipt:
    with caller.writing() as (conn, view):
        row = _as_read(conn, view, proposal_id, digest)
        conn.execute(_update(view, [row.id]).values(confirmer_id=None))
        audit.record(conn, view, f"{row.kind}.confirm", row.entry_id, row.space_id)
        change = replace(_applying(conn, view, row), notices=[f"Confirmed. A reviewer of @{row.space_slug} is next."])
        receipt = receipt_for(view, change, row.entry_id, row.base_version, "proposed", "proposed", row.id)
        after_applying(conn, view, [(change, receipt)])  # Which tells the reviewers.
    caller.core.wake_worker()
    return receipt


def _applying(conn: Connection, view: View, row: Any) -> Change:
    entry = proposals.entry_of(conn, row)
    space, content = proposals.space_of(row), Content.of(row)
    base = Base(entry.id, entry.kind, space, entry.status, row.base_version, Content.of(entry))
    keys = [row.key] if row.kind == "fact" and row.action == "save" and row.key else []
    shared = layers.shared_by_key(conn, view, space, keys).get(row.key)
    overrides = None if shared is None else Override(shared.id, shared.version)
    return Change.to(base, row.action, content, approves=row.id, source=read.source_of(row), overrides=overrides)


def _update(view: View, ids: Sequence[str]) -> Any:
    return revisions.update().where(revisions.c.org_id == view.org_id, revisions.c.id.in_(ids))


def _not_a_reviewer(row: Any) -> Forbidden:
    return Forbidden(f"Only a reviewer of this part of @{row.space_slug} can decide this. Ask one of them.")
