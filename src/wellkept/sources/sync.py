"""One sync of one source, and the schedule of the next."""

from contextlib import closing, suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Update

from wellkept.access.actor import Actor
from wellkept.entries.caller import Caller, Core
from wellkept.sources import local_folder
from wellkept.sources.connector import Connector
from wellkept.sources.drive.connector import Drive
from wellkept.sources.synced_documents import SyncedDocuments
from wellkept.storage import jobs
from wellkept.storage.jobs import Job, LeaseLost
from wellkept.storage.schema.sources import sources
from wellkept.types import paths
from wellkept.types.errors import Error, Forbidden
from wellkept.types.ids import new_id, now
from wellkept.types.records import Source
from wellkept.types.sources import SyncCounts

SYNC_JOB = "sync"


def update(source: Any) -> Update:
    return sources.update().filter_by(org_id=source.org_id, id=source.id)


def schedule(conn: Connection, source: Any, minutes: int) -> None:
    run_at = now() + timedelta(minutes=minutes)
    jobs.enqueue(conn, source.org_id, SYNC_JOB, source.id, space_id=source.space_id, run_at=run_at)


def sync_job(core: Core, job: Job) -> None:
    run(core, job.org_id, job.subject)


def run(core: Core, org_id: str, source_id: str) -> None:
    """A failure is kept on the source, and the next sync goes on from where this one stopped."""
    with core.database.write() as conn:
        take_turn = sources.update().filter_by(org_id=org_id, id=source_id).values(turn=new_id())
        source = conn.execute(take_turn.returning(sources)).first()
    if source is None:
        return
    counts = SyncCounts()
    outcome: dict[str, Any] = {"error": "The sync stopped unexpectedly. The worker's log has the details."}
    try:
        with suppress(LeaseLost):  # A later sync has taken over, or the source was removed.
            outcome = _sync(core, source, counts)
    except Error as error:
        outcome = {"error": str(error)}
    finally:
        with core.database.write() as conn:
            done = update(source).filter_by(turn=source.turn).values(turn=None, counts=asdict(counts), **outcome)
            if minutes := conn.scalar(done.returning(sources.c.minutes)):
                schedule(conn, source, minutes)


def _sync(core: Core, source: Any, counts: SyncCounts) -> dict[str, Any]:
    caller = Caller(core, Actor(**source.actor), via="import", source=Source("sync", source.id))
    with closing(_connector(caller, source)) as connector:
        listing = connector.list(source.cursor or {})
        doubt = SyncedDocuments(caller, source, counts).follow(listing, connector)
    if doubt:
        return {"error": f"{doubt} Nothing was removed.", "cursor": None}
    return {"error": None, "cursor": listing.cursor, "synced_at": now()}


def _connector(caller: Caller, source: Any) -> Connector:
    with caller.reading() as (conn, view):
        space = view.spaces.get(source.space_id)
        if space is None or not view.may_write(space, paths.folder_key(source.folder), named=True):
            raise Forbidden("Whoever connected this source can no longer write here. Remove it, and connect it again.")
        if source.kind == "folder":
            return local_folder.LocalFolder(local_folder.checked_root(conn, view, space, source.location), view.limits)
    return Drive(source.location, source.credentials, caller.core.settings, view.limits)
