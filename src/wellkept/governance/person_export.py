"""Everything that a store holds of one person. Only they get the private part."""

from itertools import groupby

from sqlalchemy import Connection, and_, false, func, literal, or_, select

from wellkept.access.administration import require_admin
from wellkept.access.sight import ever_saw
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.governance import audit_log, people
from wellkept.governance.structure import SHARED, grants_where
from wellkept.storage.schema.access import audit, grants, principals, spaces
from wellkept.storage.schema.company import study_inputs
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.governance import ExportedEntry, PersonExport, Supplied


def export_person(conn: Connection, view: View, user: str | None) -> PersonExport:
    own = user in (None, view.actor.user)
    if not (own and view.whole_person):
        require_admin(view)
    me = select(principals).filter_by(org_id=view.org_id, id=view.person_id)
    person = conn.execute(me).one() if own else people.existing(conn, view, user)
    private, written = spaces.c.person_id == person.id, and_(SHARED, revisions.c.person_id == person.id)
    theirs = (
        select(revisions, entries.c.kind, entries.c.status, spaces.c.slug, conversations.c.label.label("conversation"))
        .join_from(spaces, entries, and_(entries.c.org_id == spaces.c.org_id, entries.c.space_id == spaces.c.id))
        .join(revisions, and_(revisions.c.org_id == entries.c.org_id, revisions.c.entry_id == entries.c.id))
        .outerjoin(
            conversations,
            and_(conversations.c.org_id == entries.c.org_id, conversations.c.id == entries.c.conversation_id),
        )
        .where(spaces.c.org_id == view.org_id, or_(private, written))
    )
    whole = own and view.whole_person
    readable = or_(
        private if whole else false(), and_(SHARED, ever_saw(view), or_(revisions.c.state == "applied", literal(whole)))
    )
    rows = conn.execute(read.with_authors(theirs.where(readable)).order_by(entries.c.id, revisions.c.id))
    exported = []
    for entry_id, versions in groupby(rows, lambda row: row.entry_id):
        *_, last = each = list(versions)
        history = [read.to_revision(row, row.path) for row in each]
        exported.append(
            ExportedEntry(
                entry_id, last.kind, last.slug, last.status, last.key, last.conversation, history, last.details or {}
            )
        )
    total = conn.execute(theirs.with_only_columns(func.count(entries.c.id.distinct()))).scalar_one()
    supplied = select(study_inputs).filter_by(org_id=view.org_id, person_id=person.id).order_by(study_inputs.c.id)
    return PersonExport(
        people.to_person(person),
        grants_where(conn, view, grants.c.principal_id == person.id),
        exported,
        audit_log.events(conn, view, audit.c.person_id == person.id),
        total - len(exported),
        [Supplied(row.name, row.text) for row in conn.execute(supplied)] if whole else [],
    )
