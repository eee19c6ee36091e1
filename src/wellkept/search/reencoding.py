"""The job that gives vectors to passages which have none, or another model's."""

from sqlalchemy import func, select

from wellkept.search.encoder import RETRY_SECONDS, Encoder
from wellkept.search.indexing import queue_encoding, store_encodings
from wellkept.search.passages import Passage
from wellkept.storage.database import Database
from wellkept.storage.jobs import Job, Later
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.jobs import store_facts
from wellkept.storage.schema.passages import passages

_STEP = 128


def adopt_encoder(database: Database, encoder: Encoder) -> None:
    """Queue every space for encoding if the store was last opened with another model."""
    recorded = select(store_facts.c.value).filter_by(name="encoder")
    with database.read() as conn:
        if not encoder.enabled or conn.scalar(recorded) == str(encoder.tag):
            return
    with database.write() as conn:
        database.lock(conn, "encoder")
        conn.execute(store_facts.delete().filter_by(name="encoder"))
        conn.execute(store_facts.insert().values(name="encoder", value=str(encoder.tag)))
        for space in conn.execute(select(spaces.c.org_id, spaces.c.id).where(spaces.c.last_passage > 0)).all():
            queue_encoding(conn, space.org_id, space.id)


def encode_space(database: Database, encoder: Encoder, job: Job) -> None:
    """Each step commits, so the work resumes where it stopped."""
    stale = select(*passages.c["id", "lead", "text"]).where(
        passages.c.org_id == job.org_id,
        passages.c.space_id == job.subject,
        passages.c.encoder.is_distinct_from(encoder.tag),
    )
    with database.read() as conn:
        total = conn.execute(select(func.count()).select_from(stale.subquery())).scalar_one()
    done = last = 0
    while True:
        with database.read() as conn:
            rows = conn.execute(stale.where(passages.c.id > last).order_by(passages.c.id).limit(_STEP)).all()
        if not rows:
            return
        encoder.ready(patient=True)
        encodings = encoder.encode([Passage(0, row.text, row.lead).searchable for row in rows])
        if encodings is None:
            raise Later(f"Waiting, because {encoder.problem}.", RETRY_SECONDS)
        done, last = done + len(rows), rows[-1].id
        with database.write() as conn:
            by_id = {row.id: encoding for row, encoding in zip(rows, encodings, strict=True)}
            store_encodings(conn, job.org_id, job.subject, encoder, by_id)
            job.renew(conn, min(1.0, done / max(total, 1)))
