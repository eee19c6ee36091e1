"""Receipts: what a write did, and what has become of it since."""

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.change import Change
from wellkept.entries.markdown import frontmatter
from wellkept.types.errors import NotFound
from wellkept.types.ids import now
from wellkept.types.records import Outcome, Receipt, Status
from wellkept.types.text import one_line
from wellkept.types.vocabulary import Kind


def statement_of(kind: Kind, text: str) -> str:
    """Short kinds are quoted whole, and long ones by their description."""
    if kind in ("fact", "claim", "instruction", "profile"):
        return text
    return one_line(text, 160) if kind in ("message", "summary") else frontmatter.describe(text)


def receipt_for(
    view: View,
    change: Change,
    entry_id: str,
    version: int,
    status: Status,
    outcome: Outcome,
    proposal: str | None = None,
) -> Receipt:
    notices = list(change.notices)
    if outcome == "proposed":
        notices.append("This is a proposal. It has no effect until a person approves it.")
    elif outcome in ("overridden", "hidden"):
        notices.append(f"This applies only in @{change.space.slug}. The shared fact is unchanged for everyone else.")
    elif outcome == "skipped":
        notices.append("This was forgotten or erased earlier, so it was not stored again.")
    path, expires = change.content.path, change.content.expires
    if status == "active" and expires is not None and expires <= now():
        status = "expired"
        notices.append("Its expiry has passed, so nothing will find it. Save it again with a later one.")
    # Asking for it back must not be a way for an agent to read what was forgotten.
    withheld = view.agent_id is not None and outcome == "proposed" and change.action == "restore"
    return Receipt(
        id=entry_id,
        version=version,
        kind=change.kind,
        statement="" if withheld else statement_of(change.kind, change.content.text),
        space=change.space.slug,
        audience=change.space.kind,
        status=status,
        outcome=outcome,
        path=path and view.show_path(change.space.id, path),
        proposal=proposal,
        notices=notices,
    )


def look_up(conn: Connection, view: View, entry_id: str, version: int | None) -> Receipt:
    hidden = False
    try:
        entry = read.to_entry(view, read.find(conn, view, entry_id))  # The reader's own correction, if there is one.
    except NotFound:
        entry = read.to_entry(view, read.find(conn, view, entry_id, archived=True))
        hidden = entry.status == "active"  # For everyone else.
    changed = hidden or entry.id != entry_id or (version is not None and version != entry.version)
    return Receipt(
        id=entry.id,
        version=entry.version,
        kind=entry.kind,
        statement=statement_of(entry.kind, entry.text),
        space=entry.space,
        audience=entry.audience,
        status="archived" if hidden else entry.status,
        outcome="updated" if changed else "unchanged",
        path=entry.path,
        changed=changed,
    )
