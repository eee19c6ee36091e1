"""Connecting, listing, changing and removing sources."""

from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, func, select

from wellkept.access import audit
from wellkept.access.rights import MANAGER, READER
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.entries.writing.secrets import refuse_secrets
from wellkept.sources import audience, files, local_folder, sync
from wellkept.sources.drive.connector import Drive, folder_id
from wellkept.sources.drive.credentials import Credentials, parse_credentials
from wellkept.sources.synced_documents import archive_all
from wellkept.storage.schema.jobs import jobs
from wellkept.storage.schema.sources import source_files, sources
from wellkept.types import paths
from wellkept.types.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.types.ids import new_id, now
from wellkept.types.sources import Connected, SourceKind, SyncCounts
from wellkept.types.text import fold
from wellkept.types.transfers import Skipped

_PROBLEMS_SHOWN = 100


def connect_folder(caller: Caller, path: str, space: str | None, into: str | None, minutes: int) -> Connected:
    with caller.reading() as (conn, view):
        root = files.existing_folder(local_folder.checked_root(conn, view, view.space(space), path))
    return _connect(caller, "folder", str(root), None, space, Path(root).name if into is None else into, minutes)


def connect_drive(
    caller: Caller, folder: str, given: Credentials, space: str | None, into: str | None, minutes: int
) -> Connected:
    view, credentials = caller.view(), parse_credentials(given)
    _check_person(view)
    with closing(Drive(folder_id(folder), credentials, caller.core.settings, view.limits)) as drive:
        location, name = drive.root()
    return _connect(caller, "drive", location, credentials, space, name if into is None else into, minutes)


def listing(conn: Connection, view: View) -> list[Connected]:
    rows = conn.execute(select(sources).filter_by(org_id=view.org_id).order_by(sources.c.id)).all()
    return [_status(conn, view, row) for row in rows if _looks_after(view, row)]


def status(caller: Caller, source_id: str) -> Connected:
    with caller.reading() as (conn, view):
        return _status(conn, view, _find(conn, view, source_id))


def sync_now(caller: Caller, source_id: str, *, full: bool, wait: bool) -> Connected:
    with caller.writing() as (conn, view):
        row = _to_change(conn, view, source_id)
        if full:
            conn.execute(sync.update(row).values(cursor=None, turn=None))
            skipped = source_files.update().filter_by(org_id=row.org_id, source_id=row.id)
            conn.execute(skipped.where(source_files.c.problem.is_not(None)).values(fingerprint=None))
        if not wait:
            sync.schedule(conn, row, minutes=0)
    if wait:
        sync.run(caller.core, row.org_id, row.id)
    caller.core.wake_worker()
    return status(caller, source_id)


def configure(caller: Caller, source_id: str, minutes: int | None, given: Credentials | None) -> Connected:
    values: dict[str, Any] = {} if minutes is None else {"minutes": minutes}
    if given is not None:
        with caller.reading() as (conn, view):
            row = _to_change(conn, view, source_id)
        if row.kind != "drive":
            raise Invalid("A folder has no credentials. Leave them out.")
        # The changes feed belongs to one account.
        values |= {"credentials": parse_credentials(given), "cursor": None, "turn": None}
        with closing(Drive(row.location, values["credentials"], caller.core.settings, view.limits)) as drive:
            drive.root()
    with caller.writing() as (conn, view):
        row = _to_change(conn, view, source_id)
        if values:
            conn.execute(sync.update(row).values(values))
            audit.record(conn, view, "source.configure", row.id, row.space_id)
        if minutes == 0:
            conn.execute(jobs.delete().filter_by(org_id=row.org_id, subject=row.id, state="queued"))
        elif values:
            sync.schedule(conn, row, minutes=0)
    caller.core.wake_worker()
    return status(caller, source_id)


def remove(caller: Caller, source_id: str, *, keep_documents: bool) -> SyncCounts:
    with caller.writing() as (conn, view):
        row = _to_change(conn, view, source_id)
        conn.execute(sync.update(row).values(turn=None))  # Stops a sync that is running.
    counts = SyncCounts() if keep_documents else archive_all(caller, row)
    with caller.writing() as (conn, view):
        conn.execute(sources.delete().filter_by(org_id=row.org_id, id=row.id))
        conn.execute(source_files.delete().filter_by(org_id=row.org_id, source_id=row.id))
        conn.execute(jobs.delete().filter_by(org_id=row.org_id, subject=row.id))
        audit.record(conn, view, "source.remove", row.id, row.space_id)
    caller.core.database.scrub(thorough=False)  # The credentials leave the files too.
    return counts


def preview(conn: Connection, view: View, space: str | None, into: str) -> str:
    target, folder = view.space(space), paths.clean(into, view.limits)
    _check_may_connect(view, target, folder)
    return audience.describe(conn, view, target, folder)


def _connect(
    caller: Caller,
    kind: SourceKind,
    location: str,
    credentials: Credentials | None,
    space: str | None,
    into: str,
    minutes: int,
) -> Connected:
    with caller.writing() as (conn, view):
        target, folder = view.space(space), paths.clean(into, view.limits)
        if not folder:
            raise Invalid("The documents need a folder of their own. Name one with `into`.")
        refuse_secrets(folder, "folder")
        _check_may_connect(view, target, folder)
        caller.core.database.lock(conn, f"sources:{target.id}")
        key = paths.folder_key(folder)
        for other in conn.scalars(select(sources.c.folder).filter_by(org_id=view.org_id, space_id=target.id)):
            if key.startswith(paths.folder_key(other)) or paths.folder_key(other).startswith(key):
                raise Conflict(f"Another source syncs into {folder}. Name a different folder with `into`.")
        values = {
            "org_id": view.org_id,
            "id": new_id(),
            "space_id": target.id,
            "person_id": view.person_id,
            "actor": asdict(replace(view.actor, run=None, attempt=None)),
            "kind": kind,
            "location": location,
            "folder": folder,
            "credentials": credentials,
            "minutes": minutes,
            "created_at": now(),
        }
        row = conn.execute(sources.insert().returning(sources), values).one()
        audit.record(conn, view, "source.connect", row.id, target.id)
        sync.schedule(conn, row, minutes=0)
        connected = _status(conn, view, row)
    caller.core.wake_worker()
    return connected


def _check_person(view: View) -> None:
    if not view.is_person or view.actor.read_only:
        raise Forbidden("Only a person who can write connects or changes a source. Ask your user.")


def _check_may_connect(view: View, space: Space, folder: str) -> None:
    _check_person(view)
    if not view.may_write(space, paths.folder_key(folder), named=True):
        raise Forbidden(f"You may not write to this part of @{space.slug}. Ask one of its managers for access.")


def _looks_after(view: View, row: Any) -> bool:
    """Whoever connected it, while they can read what it brings in, and the managers of that."""
    rank = view.rank(row.space_id, fold(row.folder) + "/")
    return view.is_person and rank >= (READER if row.person_id == view.person_id else MANAGER)


def _find(conn: Connection, view: View, source_id: str) -> Any:
    row = conn.execute(select(sources).filter_by(org_id=view.org_id, id=source_id)).first()
    if row is None or not _looks_after(view, row):
        raise NotFound("There is no source with this id. List the sources to get its id.")
    return row


def _to_change(conn: Connection, view: View, source_id: str) -> Any:
    row = _find(conn, view, source_id)
    _check_person(view)
    return row


def _status(conn: Connection, view: View, row: Any) -> Connected:
    space, columns = view.spaces[row.space_id], source_files.c
    present = (columns.org_id == row.org_id, columns.source_id == row.id, ~columns.gone)
    counted = select(func.count(columns.entry_id), func.count(columns.problem)).where(*present)
    documents, skipped = conn.execute(counted).one()
    problems = select(columns.path, columns.problem).where(*present, columns.problem.is_not(None))
    return Connected(
        id=row.id,
        kind=row.kind,
        location=row.location,
        space=space.slug,
        folder=view.show_path(space.id, row.folder + "/"),
        audience=audience.describe(conn, view, space, row.folder),
        minutes=row.minutes,
        state="syncing" if row.turn else "failed" if row.error else "synced" if row.synced_at else "waiting",
        documents=documents,
        synced_at=row.synced_at,
        last_sync=row.counts and SyncCounts(**row.counts),
        error=row.error,
        skipped=skipped,
        problems=[Skipped(*each) for each in conn.execute(problems.order_by(columns.path).limit(_PROBLEMS_SHOWN))],
    )
