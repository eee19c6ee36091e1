"""Keeps the passages table in step with revisions, inside the writer's transaction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select

from wellkept.search.encoder import Encoder, Encoding
from wellkept.search.passages import Passage, lane_of, number_for
from wellkept.search.traits import describe
from wellkept.storage import jobs
from wellkept.storage.database import chunks
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.passages import passages
from wellkept.types.vocabulary import Kind

ENCODE_JOB = "encode"
# A longer text is findable by keyword at once, and gets its vectors from a job.
_INLINE_PASSAGES = 32
_UPDATE = passages.update().where(
    passages.c.org_id == bindparam("org"),
    passages.c.space_id == bindparam("space"),
    passages.c.id == bindparam("passage"),
)


@dataclass(frozen=True)
class Indexed:
    """An entry whose passages are to become these."""

    entry_id: str
    space_id: str
    kind: Kind
    seq: int
    passages: Sequence[Passage]
    existed: bool
    conversation_id: str | None = None
    position: int | None = None


def encode_ahead(encoder: Encoder, texts: Iterable[Sequence[Passage]]) -> dict[int, Encoding]:
    """Encode before the transaction starts. Returns encodings by passage digest; those missing are left to a job."""
    wanted = {passage.digest: passage for cut in texts if len(cut) <= _INLINE_PASSAGES for passage in cut}
    encodings = encoder.encode([passage.searchable for passage in wanted.values()]) if wanted else None
    return dict(zip(wanted, encodings, strict=True)) if encodings else {}


def current_passages(conn: Connection, org_id: str, entry_ids: Sequence[str]) -> dict[str, dict[int, list[Any]]]:
    """Entry id -> passage digest -> rows."""
    found: dict[str, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    columns = select(*passages.c["entry_id", "digest", "id", "place", "start", "page"])
    for some in chunks(entry_ids):
        current = columns.where(passages.c.org_id == org_id, passages.c.entry_id.in_(some))
        for row in conn.execute(current.where(passages.c.retired_at.is_(None))):
            found[row.entry_id][row.digest].append(row)
    return found


def store_passages(
    conn: Connection,
    org_id: str,
    items: Sequence[Indexed],
    encoder: Encoder,
    encodings: Mapping[int, Encoding],
    last_ids: dict[str, int],
    at: datetime,
) -> bool:
    """An unchanged passage keeps its row and vectors. Raises the counters in `last_ids`; says if it queued a job."""
    current = current_passages(conn, org_id, [item.entry_id for item in items if item.existed])
    added, shifted, retired, unencoded = [], [], [], set()
    for item in items:
        own_thread = number_for(item.entry_id)
        thread = number_for(item.conversation_id) if item.conversation_id else own_thread
        before = current.get(item.entry_id, {})
        key = {"org": org_id, "space": item.space_id, "seq": item.seq}
        for number, passage in enumerate(item.passages):
            # A message's first passage stands for it in the conversation. The rest follow on like a document's.
            place = thread + item.position if item.position and not number else own_thread + number
            if not item.position and len(item.passages) == 1:
                place = ~own_thread
            where = {"place": place, "start": passage.start, "page": passage.page}
            if same := before.get(passage.digest):
                row = same.pop(0)
                if (row.place, row.start, row.page) != tuple(where.values()):
                    shifted.append(key | where | {"passage": row.id})
                continue
            last_ids[item.space_id] += 1
            encoding = encodings.get(passage.digest)
            if encoding is None:
                unencoded.add(item.space_id)
            terms, traits = describe(passage, item.kind, at)
            added.append(
                where
                | _encoded(encoder, encoding)
                | {
                    "org_id": org_id,
                    "space_id": item.space_id,
                    "id": last_ids[item.space_id],
                    "entry_id": item.entry_id,
                    "lane": lane_of(item.kind),
                    "seq": item.seq,
                    "thread": thread,
                    "digest": passage.digest,
                    "created_at": at,
                    "terms": terms,
                    "traits": traits,
                    "lead": passage.lead,
                    "text": passage.text,
                }
            )
        retired += [key | {"passage": row.id, "retired_at": at} for rows in before.values() for row in rows]
    for statement, rows in ((_UPDATE, retired), (_UPDATE, shifted), (passages.insert(), added)):
        if rows:
            conn.execute(statement, rows)
    for space_id in unencoded:
        queue_encoding(conn, org_id, space_id)
    return bool(unencoded)


def queue_encoding(conn: Connection, org_id: str, space_id: str) -> None:
    jobs.enqueue(conn, org_id, ENCODE_JOB, space_id, space_id=space_id)


def store_encodings(
    conn: Connection, org_id: str, space_id: str, encoder: Encoder, encodings: Mapping[int, Encoding]
) -> None:
    """Give vectors to passages, by passage id. A passage's text never changes, so a late job can do no harm."""
    space = spaces.update().filter_by(org_id=org_id, id=space_id)
    seq = conn.scalar(space.values(seq=spaces.c.seq + 1).returning(spaces.c.seq))
    if seq is not None:
        key = {"org": org_id, "space": space_id, "seq": seq}
        conn.execute(_UPDATE, [key | {"passage": id_} | _encoded(encoder, found) for id_, found in encodings.items()])


def _encoded(encoder: Encoder, encoding: Encoding | None) -> dict[str, Any]:
    if encoding is None:
        return {"encoder": None, "vector": None, "tokens": None}
    return {"encoder": encoder.tag, "vector": encoding.vector, "tokens": encoding.tokens}
