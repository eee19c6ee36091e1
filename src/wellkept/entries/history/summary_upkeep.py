"""Keeps summaries and quotes true when what they repeat is forgotten or erased.

A summary that repeats the statement is erased in the same transaction, and a job writes it again. The sentences that
said it get blocks of their own, as keyed hashes, so that no later summary or learning reads them.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, and_, func, or_, select

from wellkept.access.view import View
from wellkept.entries import retention
from wellkept.entries.change import Change, Content
from wellkept.entries.history import segments
from wellkept.entries.read import CURRENT_REVISION
from wellkept.entries.wording import Statements, sentences
from wellkept.entries.writing import blocks
from wellkept.storage.database import chunks
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.conversations import conversations
from wellkept.storage.schema.conversations import segments as segment_rows
from wellkept.storage.schema.entries import entries, evidence, revisions
from wellkept.types.records import Receipt
from wellkept.types.vocabulary import PRIVATE_SPACES

_STATING = ("fact", "claim", "note")
_segment = segment_rows.c
Segments = dict[tuple[str, int], Any]


def after_applying(conn: Connection, view: View, applied: Sequence[tuple[Change, Receipt]]) -> bool:
    """Returns whether a job was queued."""
    stale = _holding(
        conn, view, [r.id for change, r in applied if change.kind == "message" and change.action != "save"]
    )
    forgotten = [(change, r) for change, r in applied if change.action == "forget" and change.kind in _STATING]
    if forgotten:
        statements = Statements(text for change, _ in forgotten for text in _stated(change.kind, change.content.text))
        ids, space_ids = [receipt.id for _, receipt in forgotten], {change.space.id for change, _ in forgotten}
        stale |= _withdraw(conn, view, statements, ids, _near(conn, view, space_ids))
    return _rebuild(conn, view, stale, ())


def before_erasing(conn: Connection, view: View, rows: Sequence[Any]) -> None:
    """Runs while the entries' revisions and evidence can still be read."""
    messages = [row for row in rows if row.kind == "message"]
    stale = _holding(conn, view, [row.id for row in messages])
    for conversation_id, count in sorted(Counter(row.conversation_id for row in messages).items()):
        counted = conversations.update().filter_by(org_id=view.org_id, id=conversation_id)
        conn.execute(counted.values(message_count=conversations.c.message_count - count))
    stating = [row for row in rows if row.kind in _STATING]
    if stating and _has_conversations(conn, view):
        ids, near = [row.id for row in stating], _near(conn, view, {row.space_id for row in stating})
        statements = Statements(_every_version(conn, view, stating))
        stale |= _withdraw(conn, view, statements, ids, near)
    _rebuild(conn, view, stale, {row.id for row in rows})


def sentence_hash(view: View, sentence: str) -> str | None:
    return next(iter(blocks.hashes(view, "fact", Content(sentence))), None)


def _stated(kind: str, text: str) -> list[str]:
    # A note's headings and fragments would match half of what anyone says.
    parts = sentences(text)
    return [part for part in parts if len(part.split()) > 3] if kind == "note" else [text, *parts]


def _has_conversations(conn: Connection, view: View) -> bool:
    return conn.scalar(select(conversations.c.id).filter_by(org_id=view.org_id).limit(1)) is not None


def _every_version(conn: Connection, view: View, rows: Sequence[Any]) -> Iterator[str]:
    kinds = {row.id: row.kind for row in rows}
    texts = select(*revisions.c["entry_id", "text"]).filter_by(org_id=view.org_id)
    for some in chunks(list(kinds)):
        for entry_id, text in conn.execute(texts.where(revisions.c.entry_id.in_(some))).all():
            yield from _stated(kinds[entry_id], text)


def _holding(conn: Connection, view: View, message_ids: Sequence[str]) -> Segments:
    found = select(segment_rows).join(entries, segments.messages_in(_segment)).where(entries.c.org_id == view.org_id)
    return {
        (row.conversation_id, row.number): row
        for some in chunks(message_ids)
        for row in conn.execute(found.where(entries.c.id.in_(some)).distinct())
    }


def _near(conn: Connection, view: View, space_ids: Collection[str]) -> Any:
    """The segments that may repeat what these spaces hold: the actor's own, and those whose memory they are."""
    own = _segment.space_id.in_({view.history.id, *space_ids})
    shared = select(spaces.c.workspace_id).where(
        spaces.c.org_id == view.org_id, spaces.c.id.in_(space_ids), spaces.c.kind.not_in(PRIVATE_SPACES)
    )
    if not (workspaces := set(conn.scalars(shared))):
        return and_(_segment.org_id == view.org_id, own)
    sharing = select(conversations.c.id).filter_by(org_id=view.org_id, scope="workspace")
    if None not in workspaces:  # None is a space of the whole organization.
        sharing = sharing.where(conversations.c.workspace_id.in_(workspaces))
    return and_(_segment.org_id == view.org_id, or_(own, _segment.conversation_id.in_(sharing)))


def _withdraw(conn: Connection, view: View, statements: Statements, ids: Sequence[str], near: Any) -> Segments:
    """Block the sentences that make these statements. Returns the segments whose summaries are stale."""
    cited = [
        row
        for some in chunks(ids)
        for row in conn.execute(select(evidence).where(evidence.c.org_id == view.org_id, evidence.c.entry_id.in_(some)))
    ]
    stale = _holding(conn, view, [row.cited_id for row in cited])
    summaries = (
        select(segment_rows, revisions.c.text)
        .join(entries, and_(entries.c.org_id == _segment.org_id, entries.c.id == _segment.summary_id))
        .join(revisions, CURRENT_REVISION)
    )
    for row in conn.execute(summaries.where(near)):
        if any(map(statements.repeated_in, sentences(row.text))):
            stale[row.conversation_id, row.number] = row
    unread = select(segment_rows).where(near, _segment.state.in_(("open", *segments.PENDING)), ~_segment.imported)
    quotes: dict[str, list[str]] = defaultdict(list)
    for row in cited:
        quotes[row.cited_id] += sentences(row.quote)
    for segment in (*stale.values(), *conn.execute(unread).all()):
        _block_sentences(conn, view, segment, statements, quotes)
    _drop_quotes(conn, view, statements, list(quotes), set(ids))
    return stale


def _block_sentences(
    conn: Connection, view: View, segment: Any, statements: Statements, quotes: dict[str, list[str]]
) -> None:
    texts = select(entries.c.id, func.substr(revisions.c.text, 1, segments.READ_CHARACTERS))
    messages = texts.join_from(entries, revisions, CURRENT_REVISION).where(segments.messages_in(segment))
    hashes = {
        hashed
        for message_id, text in conn.execute(messages)
        for sentence in sentences(text)
        if statements.repeated_in(sentence) or any(quote in sentence for quote in quotes.get(message_id, ()))
        if (hashed := sentence_hash(view, sentence))
    }
    # As "erased", which holds back only what is automatic. A block that is there already may hold back more.
    new = hashes - blocks.among(conn, view, segment.space_id, hashes).keys()
    blocks.add(conn, view, segment.space_id, new, erased=True)


def _drop_quotes(conn: Connection, view: View, statements: Statements, cited: list[str], own: set[str]) -> None:
    """One sentence can be the evidence of two facts."""
    for some in chunks(cited):
        citing = select(evidence).where(evidence.c.org_id == view.org_id, evidence.c.cited_id.in_(some))
        for row in conn.execute(citing).all():
            if row.entry_id not in own and statements.repeated_in(row.quote):
                key = {"org_id": view.org_id, "revision_id": row.revision_id, "number": row.number}
                conn.execute(evidence.update().filter_by(**key).values(quote=""))


def _rebuild(conn: Connection, view: View, stale: Segments, going: Collection[str]) -> bool:
    """`going` has the entries that the caller is erasing itself."""
    from wellkept.entries.erase import erase_rows  # Erasing calls this module.

    by_summary = {row.summary_id: row for row in stale.values() if row.summary_id and row.summary_id not in going}
    erasable = select(*entries.c["id", "space_id", "kind", "conversation_id", "updated_at", "status"])
    rows = [
        row
        for some in chunks(list(by_summary))
        for row in conn.execute(erasable.where(entries.c.org_id == view.org_id, entries.c.id.in_(some)))
    ]
    if not rows:
        return False
    # What retention or a hold keeps gets a new version instead.
    kept = {blocked.id for blocked in retention.blocked(conn, view, rows)}
    erase_rows(conn, view, [row for row in rows if row.id not in kept], block=False)
    for row in sorted(rows, key=lambda row: row.conversation_id):
        if row.status == "active" and (conversation := segments.lock(conn, view.org_id, row.conversation_id)):
            segments.summarize_again(conn, conversation, by_summary[row.id].number)
    return True
