"""Idempotency keys: a retried write returns its first receipts and does nothing."""

from dataclasses import replace

from sqlalchemy import Connection, select

from wellkept.access.sight import granted
from wellkept.access.view import View
from wellkept.entries.caller import Once
from wellkept.entries.writing.receipts import statement_of
from wellkept.storage.schema.entries import entries, erasures, replays, revisions
from wellkept.types.errors import Conflict
from wellkept.types.ids import now
from wellkept.types.records import Receipt

_KEPT = ("id", "version", "kind", "space", "audience", "status", "outcome", "proposal")


def scoped_key(view: View, once: Once) -> str:
    """Keys of different actors and runs never meet. Attempts of one run share theirs."""
    owners = (view.home.id, view.person_id, view.agent_id, view.actor.run)
    return view.keyed_hash("once", *(owner or "" for owner in owners), once.key)


def keep(conn: Connection, view: View, once: Once | None, receipts: list[Receipt]) -> None:
    if once is not None and receipts:
        results = [{name: getattr(receipt, name) for name in _KEPT} for receipt in receipts]
        row = {"org_id": view.org_id, "key": scoped_key(view, once), "request": view.keyed_hash(once.request)}
        conn.execute(replays.insert(), row | {"results": results, "created_at": now()})


def find(conn: Connection, view: View, once: Once | None) -> list[Receipt] | None:
    if once is None:
        return None
    row = conn.execute(select(replays).filter_by(org_id=view.org_id, key=scoped_key(view, once))).first()
    if row is None:
        return None
    if row.request != view.keyed_hash(once.request):
        raise Conflict("This idempotency key was used for a different request. Use a new key for each write.")
    return [_with_text(conn, view, Receipt(statement="", **result)) for result in row.results]


def _with_text(conn: Connection, view: View, receipt: Receipt) -> Receipt:
    # No text is kept with the key, so erasing the entry is enough.
    which = revisions.c.id == receipt.proposal if receipt.proposal else revisions.c.version == receipt.version
    row = conn.execute(
        select(*revisions.c["text", "path"], entries.c.space_id)
        .join(entries, (entries.c.org_id == revisions.c.org_id) & (entries.c.id == revisions.c.entry_id))
        .where(
            revisions.c.org_id == view.org_id, entries.c.id == receipt.id, which, granted(view.org_id, view.openings)
        )
    ).first()
    if row is None:
        erased = conn.execute(select(erasures).filter_by(org_id=view.org_id, entry_id=receipt.id)).first()
        return replace(receipt, status="erased") if erased else receipt
    path = row.path and view.show_path(row.space_id, row.path)
    return replace(receipt, statement=statement_of(receipt.kind, row.text), path=path)
