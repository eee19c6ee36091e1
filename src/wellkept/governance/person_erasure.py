"""Erases one person, unread: their private spaces, what was learned from those, and their name on shared work."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, and_, func, or_, select

from wellkept.access.administration import changed, require_admin
from wellkept.access.view import View
from wellkept.entries import erase, read, retention
from wellkept.entries.caller import Caller
from wellkept.entries.writing.receipts import statement_of
from wellkept.governance import people
from wellkept.governance.housekeeping import delete_referring, drop_empty_conversations
from wellkept.governance.structure import SHARED
from wellkept.storage import jobs
from wellkept.storage.schema.access import audit, principals, spaces
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import entries, evidence, revisions
from wellkept.storage.schema.retention import erased_people, holds
from wellkept.storage.schema.runs import runs
from wellkept.types.governance import Mention, PersonErasure
from wellkept.types.ids import now
from wellkept.types.records import Blocked

_ERASABLE = select(*entries.c["id", "space_id", "kind", "conversation_id", "updated_at"])


def erase_person(caller: Caller, user: str, confirm: bool) -> PersonErasure:
    with caller.reading() as (conn, view):  # The long scan holds no lock.
        mentions = _mentions(conn, view, _subject(conn, view, user))
    with caller.writing() if confirm else caller.reading() as (conn, view):
        person = _subject(conn, view, user)
        theirs = _spaces_of(view.org_id, person.id)
        private = conn.execute(_ERASABLE.where(entries.c.org_id == view.org_id, entries.c.space_id.in_(theirs))).all()
        derived = _derived(conn, view.org_id, person.id)
        blocked = retention.blocked(conn, view, [*private, *derived])
        kept = {each.id for each in blocked}
        if _on_hold(conn, view, person.id):
            blocked = [Blocked(user, "This person is under a legal hold."), *blocked]
        private, derived = ([row for row in rows if row.id not in kept] for rows in (private, derived))
        going = {row.id for row in derived}
        written = conn.scalars(_written_in_shared(view.org_id, person.id)).all()
        anonymized = 0 if blocked else sum(entry_id not in going for entry_id in written)
        if confirm:
            _erase(conn, view, person.id, private, derived, whole=not blocked)
    if confirm:
        erase.finish_erasing(caller.core)
    status: Any = "preview" if not confirm else "blocked" if blocked else "erased"
    remaining = [mention for mention in mentions if mention.id not in going]
    return PersonErasure(
        status, dict(Counter(row.kind for row in private)), sorted(going), anonymized, remaining, blocked
    )


def remove_person(conn: Connection, org_id: str, person_id: str) -> None:
    """Delete every row that is this person's, and their name from the rest. It checks nothing."""
    space_ids = conn.scalars(_spaces_of(org_id, person_id)).all()
    held = select(entries.c.id).where(entries.c.org_id == org_id, entries.c.space_id.in_(_spaces_of(org_id, person_id)))
    erase.delete_entries(conn, org_id, conn.scalars(held).all())
    erase.drop_unapplied(conn, org_id, revisions.c.confirmer_id == person_id)
    delete_referring(conn, org_id, "conversation_id", conn.scalars(_conversations_of(org_id, person_id)).all())
    delete_referring(
        conn, org_id, "run_id", conn.scalars(select(runs.c.id).filter_by(org_id=org_id, person_id=person_id)).all()
    )
    delete_referring(conn, org_id, "space_id", space_ids)
    for name in ("person_id", "principal_id"):
        delete_referring(conn, org_id, name, [person_id])
    for column in (revisions.c.person_id, revisions.c.reviewer_id, audit.c.person_id):
        conn.execute(
            column.table.update().where(column.table.c.org_id == org_id, column == person_id).values({column: None})
        )
    conn.execute(principals.delete().filter_by(org_id=org_id, id=person_id))


def _erase(
    conn: Connection, view: View, person_id: str, private: Sequence[Any], derived: Sequence[Any], *, whole: bool
) -> None:
    erase.erase_rows(conn, view, derived)
    erase.erase_rows(conn, view, private, block=False)
    drop_empty_conversations(conn, view.org_id, private)
    changed(conn, view, "person.erase" if whole else "person.erase_in_part", person_id)
    if not whole:
        conn.execute(principals.update().filter_by(org_id=view.org_id, id=person_id).values(disabled=True))
        return
    remove_person(conn, view.org_id, person_id)
    conn.execute(erased_people.insert().values(org_id=view.org_id, erased_id=person_id, at=now()))
    jobs.enqueue(conn, view.org_id, erase.SCRUB_JOB, view.org_id)


def _subject(conn: Connection, view: View, user: str) -> Any:
    if not view.whole_person or view.actor.read_only or user != view.actor.user:
        require_admin(view)
    return people.existing(conn, view, user)


def _on_hold(conn: Connection, view: View, person_id: str) -> bool:
    placed = select(holds.c.id).where(holds.c.org_id == view.org_id, holds.c.target_id.in_([person_id, view.org_id]))
    return conn.execute(placed).first() is not None


def _spaces_of(org_id: str, person_id: str) -> Select[str]:
    return select(spaces.c.id).where(spaces.c.org_id == org_id, spaces.c.person_id == person_id)


def _conversations_of(org_id: str, person_id: str) -> Select[str]:
    return select(conversations.c.id).where(
        conversations.c.org_id == org_id, conversations.c.space_id.in_(_spaces_of(org_id, person_id))
    )


def _derived(conn: Connection, org_id: str, person_id: str) -> Sequence[Any]:
    """What learning made of their private material. What they shared on purpose is not this, and stays."""
    theirs, cited = _spaces_of(org_id, person_id), entries.alias("cited")
    citing = (
        select(evidence.c.revision_id)
        .join(cited, and_(cited.c.org_id == evidence.c.org_id, cited.c.id == evidence.c.cited_id))
        .where(evidence.c.org_id == org_id, cited.c.space_id.in_(theirs))
    )
    learned = select(revisions.c.entry_id).where(
        revisions.c.org_id == org_id,
        revisions.c.origin == "learning",
        or_(revisions.c.id.in_(citing), revisions.c.source_ref.in_(_conversations_of(org_id, person_id))),
    )
    elsewhere = and_(entries.c.org_id == org_id, entries.c.id.in_(learned), entries.c.space_id.not_in(theirs))
    return conn.execute(_ERASABLE.where(elsewhere)).all()


def _written_in_shared(org_id: str, person_id: str) -> Select[str]:
    return (
        select(revisions.c.entry_id)
        .join(entries, and_(entries.c.org_id == revisions.c.org_id, entries.c.id == revisions.c.entry_id))
        .where(revisions.c.org_id == org_id, revisions.c.person_id == person_id, revisions.c.state == "applied")
        .where(entries.c.space_id.not_in(_spaces_of(org_id, person_id)))
    )


def _mentions(conn: Connection, view: View, person: Any) -> list[Mention]:
    """In any version, since history is read too."""
    names = [name for name in (person.label, person.name) if name]
    named = re.compile(rf"(?<![a-z0-9_])(?:{'|'.join(map(re.escape, names))})(?![a-z0-9_])", re.IGNORECASE)
    texts = (
        select(
            entries.c.id, entries.c.kind, spaces.c.slug, revisions.c.text + " " + func.coalesce(revisions.c.path, "")
        )
        .join_from(spaces, entries, and_(entries.c.org_id == spaces.c.org_id, entries.c.space_id == spaces.c.id))
        .join(revisions, and_(revisions.c.org_id == entries.c.org_id, revisions.c.entry_id == entries.c.id))
        .where(spaces.c.org_id == view.org_id, SHARED)
    )
    rows = conn.execute(texts.execution_options(yield_per=1_000))
    found = {entry_id: (kind, slug) for entry_id, kind, slug, text in rows if named.search(text)}
    seen = {row.id: statement_of(row.kind, row.text) for row in read.by_ids(conn, view, list(found), archived=True)}
    return [Mention(each, *found[each], seen.get(each)) for each in sorted(found) if view.admin or each in seen]
