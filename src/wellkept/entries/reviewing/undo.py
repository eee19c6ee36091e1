"""Takes revisions back, by writing what each entry was before them. History is never rewritten."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Base, Change, Content
from wellkept.entries.markdown import folders, notes
from wellkept.entries.reviewing import evidence, proposals, review
from wellkept.entries.reviewing.validation import REMOVALS, revision_at
from wellkept.entries.writing.policy import UNDO
from wellkept.entries.writing.write import Planner, Step, write
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.errors import Conflict, Forbidden
from wellkept.types.records import Receipt, Source
from wellkept.types.vocabulary import Action


def undo_proposal(caller: Caller, proposal_id: str) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        require_person(view)
        row = proposals.find(conn, view, proposal_id)
        if row.state != "applied":
            raise Conflict("This proposal was never applied, so there is nothing to undo. Reject it if it is waiting.")
        if row.undone:
            raise Conflict("This has been undone already.")
        if not stands(conn, view, row):
            raise Conflict(f"The {row.kind} has changed since, so nothing was undone. Restore the version you want.")
        return plan_reversal(conn, view, row)

    return write_as_reviewer(caller, plan)[0]


def require_person(view: View) -> None:
    if not view.is_person or view.actor.read_only:
        raise Forbidden("Only a person, acting directly and able to write, can undo. Ask your user.")


def stands(conn: Connection, view: View, row: Any) -> bool:
    """Whether the entry is as this revision left it: nothing came after, or what did has been undone."""
    if row.version == row.entry_version:
        return True
    then, current = (revision_at(conn, view, row.entry_id, version) for version in (row.version, row.entry_version))
    same = Content.of(then) == Content.of(current) and (then.action in REMOVALS) == (current.action in REMOVALS)
    return same and current.source_kind == UNDO


def plan_reversal(conn: Connection, view: View, first: Any) -> list[Change]:
    """Put an entry back as it was before `first`, a row of `proposals.ROWS`. A note's filed facts follow it."""
    entry = proposals.entry_of(conn, first)
    space = proposals.space_of(first)
    base = Base(entry.id, entry.kind, space, entry.status, entry.version, Content.of(entry))
    earlier = revision_at(conn, view, entry.id, first.version - 1) if first.version > 1 else None
    options: dict[str, Any] = {"named": True, "source": Source(UNDO, first.id)}

    def filed(status: str) -> list[Base]:
        facts = folders.filed(conn, view, [entry], status) if entry.kind == "note" else []
        return [read.to_base(view, f) for f in facts if status == "active" or f.updated_at == entry.updated_at]

    if earlier is not None and earlier.path and not view.rank(space.id, Content.of(earlier).path_key):
        raise Forbidden("It came from a folder that you can't read. Ask someone who can.")
    if earlier is None or earlier.action in REMOVALS:
        action: Action = "archive" if earlier is None else earlier.action
        return [Change.to(each, action, **options) for each in (base, *filed("active"))]
    content = Content.of(earlier)
    displaced = entry.status != "active" or content.path_key != entry.path_key
    if entry.kind == "note" and displaced:
        notes.check_free(conn, view, space, [earlier.path])
    cited = evidence.of_revisions(conn, view, [earlier.id])[earlier.id]
    following = filed(entry.status) if displaced else []
    return [
        Change.to(base, "restore", content, evidence=cited, **options),
        *(Change.to(fact, "restore", replace(fact.content, path=content.path), **options) for fact in following),
    ]


def write_as_reviewer(caller: Caller, plan: Planner, *later: Planner, then: Step | None = None) -> list[Receipt]:
    """Whatever needs review is approved in the same step, if this person could approve it."""
    planned: list[Change] = []

    def planning(conn: Connection, view: View) -> Sequence[Change]:
        planned[:] = plan(conn, view)
        return planned

    def noting(planner: Planner, conn: Connection, view: View) -> Sequence[Change]:
        planned.extend(changes := planner(conn, view))
        return changes

    def approving(conn: Connection, view: View) -> list[Change]:
        undone = {change.source.ref for change in planned if change.source}
        own = (revisions.c.state == "pending") & (revisions.c.person_id == view.person_id)
        waiting = proposals.ROWS.where(
            revisions.c.org_id == view.org_id,
            read.point_lookup(own & (revisions.c.source_kind == UNDO)),
            revisions.c.base_version == entries.c.version,
        )
        rows = [
            r for some in chunks(list(undone)) for r in conn.execute(waiting.where(revisions.c.source_ref.in_(some)))
        ]
        ids = {row.entry_id for row in rows}
        approvable = (row for row in rows if row.parent_id not in ids and review.may_approve_own(view, row))
        return [change for row in approvable for change in review.plan_approval(conn, view, row)]

    written = write(caller, planning, *(partial(noting, planner) for planner in later), approving, then=then)
    return list({receipt.id: receipt for receipt in written.receipts}.values())
