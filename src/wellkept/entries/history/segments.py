"""Segments: the stretches of a conversation that are summarized and learned from, one after another.

Whoever changes a conversation's segments holds the lock on its row.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, func, select

from wellkept.access.view import View
from wellkept.entries.change import Content
from wellkept.storage import jobs
from wellkept.storage.schema.access import organizations
from wellkept.storage.schema.conversations import conversations, segments
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.jobs import jobs as job_rows
from wellkept.types.conversations import Segment, SegmentState
from wellkept.types.ids import now
from wellkept.types.learning import LearningPolicy
from wellkept.types.text import count_tokens

SEGMENT_JOB, IDLE_JOB = "conversation.segment", "conversation.idle"
PENDING = ("waiting", "started")
READ_CHARACTERS = 40_000
"""How much of one message is read for summaries and learning."""
_LISTED = 100

_CONVERSATION = select(conversations).filter_by(org_id=bindparam("org"), id=bindparam("conversation"))
_LOCK = _CONVERSATION.with_for_update()
_OF_CONVERSATION = (segments.c.org_id == bindparam("org"), segments.c.conversation_id == bindparam("conversation"))
_NEWEST = select(segments).where(*_OF_CONVERSATION).order_by(segments.c.number.desc())
_LATEST = _NEWEST.limit(1)
_UPDATE = segments.update().where(*_OF_CONVERSATION, segments.c.number == bindparam("segment"))
_LAST_POSITION = select(func.max(entries.c.position)).where(
    entries.c.org_id == bindparam("org"), entries.c.conversation_id == bindparam("conversation")
)


def conversation_row(conn: Connection, org_id: str, conversation_id: str) -> Any | None:
    return conn.execute(_CONVERSATION, {"org": org_id, "conversation": conversation_id}).first()


def lock(conn: Connection, org_id: str, conversation_id: str) -> Any | None:
    return conn.execute(_LOCK, {"org": org_id, "conversation": conversation_id}).first()


def latest(conn: Connection, conversation: Any) -> Any | None:
    return conn.execute(_LATEST, _key(conversation)).first()


def numbered(conn: Connection, conversation: Any, number: int) -> Any | None:
    return conn.execute(_NEWEST.where(segments.c.number == number), _key(conversation)).first()


def update(conn: Connection, conversation: Any, number: int, **values: Any) -> None:
    conn.execute(_UPDATE, _key(conversation) | {"segment": number} | values)


def messages_in(segment: Any) -> ColumnElement[bool]:
    """`segment` is a row, or the table's columns."""
    return and_(
        entries.c.org_id == segment.org_id,
        entries.c.conversation_id == segment.conversation_id,
        entries.c.position.between(segment.first_position, segment.last_position),
    )


def extend(conn: Connection, view: View, conversation: Any, added: Sequence[Content], *, imported: bool) -> bool:
    """Place messages that were just stored, and roll over where that is due. Returns whether a job is due now."""
    policy, arrival = LearningPolicy.of(view.org_settings), now()
    idle = timedelta(hours=policy.idle_hours)
    times = [min(content.at or arrival, arrival) for content in added]
    # History that is loaded in bulk must not spend a day's budget, or fill memory, unless someone asks.
    imported = imported or arrival - max(times) > idle
    first = conn.execute(_LAST_POSITION, _key(conversation)).scalar_one() - len(added) + 1
    last = latest(conn, conversation)
    if last is not None and last.last_position >= first:  # The newest messages were erased, and their places reused.
        overlapping = segments.update().where(*_OF_CONVERSATION, segments.c.last_position >= first)
        conn.execute(overlapping.values(last_position=first - 1), _key(conversation))
        last = latest(conn, conversation)
    continued = last is not None and last.state == "open"
    rows: list[dict[str, Any]] = [last._asdict()] if last is not None and continued else []
    number = last.number if last else 0
    for position, (content, at) in enumerate(zip(added, times, strict=True), first):
        row = rows[-1] if rows and rows[-1]["state"] == "open" else None
        if row is not None and (row["imported"] != imported or at - row["last_at"] > idle):
            row["state"], row = _closed(row), None
        if row is None:
            number += 1
            row = {"org_id": view.org_id, "conversation_id": conversation.id, "space_id": conversation.space_id}
            row |= {"number": number, "first_position": position, "tokens": 0, "last_at": at}
            row |= {"imported": imported, "state": "open"}
            rows.append(row)
        row |= {"last_position": position, "last_at": max(at, row["last_at"])}
        row["tokens"] += _tokens(content)
        if row["tokens"] >= policy.segment_tokens:
            row["state"] = _closed(row)
    if continued:
        changed = {name: rows[0][name] for name in ("last_position", "last_at", "tokens", "state")}
        update(conn, conversation, rows[0]["number"], **changed)
    if new := rows[continued:]:
        conn.execute(segments.insert(), new)
        if new[-1]["state"] == "open" and not imported and conversation.scope != "off":
            # Set once for each segment. If messages have come when it fires, it sets itself again.
            due = new[-1]["last_at"] + idle
            jobs.enqueue(conn, view.org_id, IDLE_JOB, conversation.id, space_id=conversation.space_id, run_at=due)
    return any(row["state"] == "waiting" for row in rows) and advance(conn, conversation)


def close(conn: Connection, conversation: Any, *, again: bool = False, requested: bool = False) -> None:
    """Queue all that is open, imported or failed. With `again`, learn once more from what is done."""
    of_it = segments.update().where(*_OF_CONVERSATION)
    idle_or_failed = (job_rows.c.kind == IDLE_JOB) | (job_rows.c.state == "failed")
    conn.execute(job_rows.delete().where(_jobs_of(conversation), idle_or_failed))
    postponed = job_rows.update().where(_jobs_of(conversation), job_rows.c.state == "queued")
    conn.execute(postponed.values(run_at=now()))
    in_hand = [job.payload["segment"] for job in _segment_jobs(conn, conversation)]
    unfinished = of_it.where(segments.c.state != "done", segments.c.number.not_in(in_hand))
    conn.execute(unfinished.values(state="waiting"), _key(conversation))
    if again:
        done = of_it.where(segments.c.state == "done")
        conn.execute(done.values(state="waiting"), _key(conversation))
        conn.execute(of_it.values(needs_learning=True, requested=requested), _key(conversation))
    advance(conn, conversation)


def summarize_again(conn: Connection, conversation: Any, number: int) -> None:
    update(conn, conversation, number, needs_summary=True)
    done = _UPDATE.where(segments.c.state == "done").values(state="waiting")
    conn.execute(done, _key(conversation) | {"segment": number})
    advance(conn, conversation)


def advance(conn: Connection, conversation: Any, *, failing: str | None = None) -> bool:
    """Start the next segment, unless one is in hand: its job calls this as it ends. Returns whether a job is due."""
    if any(job.state != "failed" and job.id != failing for job in _segment_jobs(conn, conversation)):
        return True
    waiting = _in_states(conversation, "waiting").order_by(segments.c.number).limit(1)
    if (number := conn.scalar(waiting)) is None:
        return False
    update(conn, conversation, number, state="started")
    payload = {"segment": number}
    jobs.enqueue(conn, conversation.org_id, SEGMENT_JOB, conversation.id, payload, space_id=conversation.space_id)
    return True


def progress(conn: Connection, conversation: Any) -> tuple[bool, bool, list[Segment]]:
    """Whether a summary is in progress, whether anything has failed, and the latest segments."""
    held = {job.payload["segment"]: job for job in _segment_jobs(conn, conversation)}
    failed = [number for number, job in held.items() if job.state == "failed"]
    unsummarized = _in_states(conversation, *PENDING).where(segments.c.needs_summary, segments.c.number.not_in(failed))
    summarizing = len(held) > len(failed) and conn.scalar(unsummarized.limit(1)) is not None
    rows = conn.execute(_NEWEST.limit(_LISTED), _key(conversation)).all()
    return summarizing, bool(failed), [_to_segment(row, held.get(row.number)) for row in reversed(rows)]


def _to_segment(row: Any, job: Any | None) -> Segment:
    state: SegmentState
    if job is not None and job.state == "failed":
        state = "failed"
    elif row.state in PENDING:
        state = "summarizing" if row.needs_summary else "learning"
    else:
        state = "done" if row.state == "done" else "imported" if row.imported else "open"
    return Segment(row.number, state, row.tokens, row.last_at, job.error if job else row.detail)


def idle_until(conn: Connection, segment: Any) -> datetime:
    settings = conn.execute(select(organizations.c.settings).filter_by(id=segment.org_id)).scalar_one()
    moment: datetime = segment.last_at + timedelta(hours=LearningPolicy.of(settings).idle_hours)
    return moment


def _tokens(content: Content) -> int:
    return count_tokens(content.text[:READ_CHARACTERS]) + 4


def _closed(row: dict[str, Any]) -> str:
    return "shelved" if row["imported"] else "waiting"


def _key(conversation: Any) -> dict[str, Any]:
    return {"org": conversation.org_id, "conversation": conversation.id}


def _in_states(conversation: Any, *states: str) -> Any:
    mine = {"org_id": conversation.org_id, "space_id": conversation.space_id, "conversation_id": conversation.id}
    return select(segments.c.number).filter_by(**mine).where(segments.c.state.in_(states))


def _jobs_of(conversation: Any) -> ColumnElement[bool]:
    return and_(job_rows.c.org_id == conversation.org_id, job_rows.c.subject == conversation.id)


def _segment_jobs(conn: Connection, conversation: Any) -> Sequence[Any]:
    return conn.execute(select(job_rows).where(_jobs_of(conversation), job_rows.c.kind == SEGMENT_JOB)).all()
