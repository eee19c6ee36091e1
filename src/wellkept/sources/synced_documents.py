"""Makes a source's documents follow a listing of its files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.view import View
from wellkept.entries import documents, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.writing.secrets import mask_secrets
from wellkept.entries.writing.write import write
from wellkept.sources import files
from wellkept.sources.connector import Connector, Listing, SourceFile
from wellkept.sources.extraction import extract
from wellkept.sources.uploads import content_of
from wellkept.storage.database import chunks
from wellkept.storage.jobs import LeaseLost
from wellkept.storage.schema.sources import source_files, sources
from wellkept.types import paths
from wellkept.types.documents import Extracted
from wellkept.types.errors import Conflict, Error, Invalid, LimitExceeded, Unavailable
from wellkept.types.ids import digest
from wellkept.types.records import Receipt
from wellkept.types.sources import SyncCounts
from wellkept.types.vocabulary import Action

_ARCHIVED_AT_ONCE = 50


@dataclass(frozen=True)
class _Known:
    """A row of source_files."""

    key: str
    entry_id: str | None = None
    path: str | None = None
    fingerprint: str | None = None
    sha256: str | None = None
    gone: bool = False
    problem: str | None = None


def archive_all(caller: Caller, source: Any) -> SyncCounts:
    counts = SyncCounts()
    with caller.reading() as (conn, _):
        known = list(_load(conn, source).values())
    for some in chunks(known, _ARCHIVED_AT_ONCE):
        for receipt in write(caller, lambda conn, view: _plan_archives(conn, view, some)).receipts:  # noqa: B023
            counts.count(receipt.outcome)
    return counts


class SyncedDocuments:
    def __init__(self, caller: Caller, source: Any, counts: SyncCounts) -> None:
        self._caller, self._source, self._counts = caller, source, counts
        with caller.reading() as (conn, self._view):
            self._known = _load(conn, source)
        self._owned = {known.entry_id for known in self._known.values()}
        self._leaving: dict[str, _Known] = {}
        self._leaving_by: dict[str | None, list[str]] = {}

    def follow(self, listing: Listing, connector: Connector) -> str | None:
        """Returns the reason if the listing is in doubt, so that nothing was removed."""
        listed = {self._key(file.id): file for file in listing.files}
        missing = self._known.keys() - listed.keys() if listing.removed is None else map(self._key, listing.removed)
        leaving = {key: known for key in missing if (known := self._known.get(key)) and not known.gone}
        doubt = listing.incomplete or ("The folder is empty." if listing.bare and leaving else None)
        if doubt is None:
            self._leaving = leaving
        for key, known in sorted(self._leaving.items()):
            self._leaving_by.setdefault(known.sha256, []).append(key)
            self._leaving_by.setdefault(known.path, []).append(key)
        for key, file in listed.items():
            self._follow_file(self._known.get(key, _Known(key)), file, connector)
        for some in chunks(list(self._leaving.values()), _ARCHIVED_AT_ONCE):
            self._archive(some)
        return doubt

    def _follow_file(self, known: _Known, file: SourceFile, connector: Connector) -> None:
        wanted = f"{self._source.folder}/{file.path}"
        same_content = known.fingerprint == file.fingerprint and not known.gone
        lasting = False
        try:
            wanted = paths.clean(wanted, self._view.limits)
            if same_content and known.path in (None, wanted):
                return
            if self._put_away_by_a_person(known):
                return
            data = found = None
            if not same_content or known.problem or not self._has_document(known):
                self._view.limits.check("document", file.size)
                data = connector.fetch(file)
                known = known if known.entry_id else self._predecessor(known, digest(data), wanted)
                if known.sha256 != digest(data) or not self._has_document(known):
                    lasting = True
                    found = extract(data, wanted, self._view.limits)
                    lasting = False
            self._store(replace(known, fingerprint=file.fingerprint), wanted, data or b"", found)
        except Unavailable:
            raise
        except Error as error:
            # A file that can't be parsed is left until it changes. Anything else may pass, and is tried again.
            fingerprint = file.fingerprint if lasting and isinstance(error, Invalid | LimitExceeded) else None
            shown = mask_secrets(wanted.encode(errors="replace").decode())[0]
            failed = replace(known, path=shown, fingerprint=fingerprint, problem=str(error))
            if failed != self._known.get(known.key):
                with self._caller.writing() as (conn, _):
                    self._keep(conn, [failed])

    def _predecessor(self, known: _Known, sha256: str, wanted: str) -> _Known:
        """A new file carries on the document of one that has left, if it has that one's bytes or its place."""
        for candidates in (self._leaving_by.get(sha256, []), self._leaving_by.get(wanted, [])):
            while candidates:
                if earlier := self._leaving.pop(candidates.pop(), None):
                    carried = replace(earlier, key=known.key)
                    with self._caller.writing() as (conn, _):
                        self._keep(conn, [carried], dropped=[earlier.key])
                    return carried
        return known

    def _store(self, known: _Known, wanted: str, data: bytes, found: Extracted | None) -> None:
        def plan(conn: Connection, view: View) -> list[Change]:
            row = self._document(conn, view, known)
            if row is not None and row.status != "active" and not (known.gone and row.status == "archived"):
                return []
            path, row = self._place(conn, view, wanted, row)
            if row is None:
                if found is None:
                    raise Conflict("Its document was removed during the sync.")
                content = content_of(found, data, Content("", path=path))
                return [Change("document", view.space(self._source.space_id), content, named=True)]
            base = read.to_base(view, row)
            content = replace(base.content, path=path)
            action: Action = "move"
            # Drive exports other bytes for the same text each time.
            if found is not None and found.text != content.text:
                content, action = content_of(found, data, content), "save"
            return [Change.to(base, action if row.status == "active" else "restore", content, named=True)]

        def remember(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            if not receipts:
                return
            if (receipt := receipts[0]).outcome == "skipped":
                kept = _Known(known.key, receipt.id or None, fingerprint=known.fingerprint)
            else:
                sha256 = digest(data) if data else known.sha256
                kept = _Known(known.key, receipt.id, view.locate(receipt.path or "")[1], known.fingerprint, sha256)
            self._keep(conn, [kept])

        for receipt in write(self._caller, plan, then=remember).receipts:
            self._owned.add(receipt.id)
            self._counts.count(receipt.outcome)

    def _place(self, conn: Connection, view: View, wanted: str, row: Any) -> tuple[str, Any]:
        """The first free path, and the document that goes there. Drive lets two files have one name."""
        for path in files.numbered(wanted):
            holder = documents.at_path(conn, view, view.space(self._source.space_id), path)
            if holder is None or (row is not None and holder.id == row.id):
                return path, row
            if row is None and holder.source_kind == "sync" and holder.id not in self._owned:
                return path, holder  # It was kept when an earlier source was removed.
        raise AssertionError("The names never run out.")

    def _archive(self, leaving: Sequence[_Known]) -> None:
        def remember(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            archived = {receipt.id for receipt in receipts}
            kept = [replace(known, gone=True, problem=None) for known in leaving if known.entry_id in archived]
            self._keep(conn, kept, dropped=[known.key for known in leaving if known.entry_id is None])

        for receipt in write(self._caller, lambda c, view: _plan_archives(c, view, leaving), then=remember).receipts:
            self._counts.count(receipt.outcome)

    def _put_away_by_a_person(self, known: _Known) -> bool:
        return not known.gone and self._status(known) in ("archived", "forgotten")

    def _has_document(self, known: _Known) -> bool:
        return self._status(known) is not None

    def _status(self, known: _Known) -> str | None:
        if known.entry_id is None:
            return None
        with self._caller.reading() as (conn, view):
            return documents.status_of(conn, view, known.entry_id)

    def _document(self, conn: Connection, view: View, known: _Known) -> Any:
        return next(iter(read.by_ids(conn, view, [known.entry_id] if known.entry_id else [], archived=True)), None)

    def _keep(self, conn: Connection, kept: Sequence[_Known], dropped: Sequence[str] = ()) -> None:
        source = self._source
        in_turn = select(sources.c.id).filter_by(org_id=source.org_id, id=source.id, turn=source.turn)
        if conn.scalar(in_turn.with_for_update()) is None:
            raise LeaseLost
        of_source = {"org_id": source.org_id, "source_id": source.id}
        keys = [*dropped, *(known.key for known in kept)]
        conn.execute(source_files.delete().filter_by(**of_source).where(source_files.c.key.in_(keys)))
        if kept:
            owners = {"space_id": source.space_id, "person_id": source.person_id}
            conn.execute(source_files.insert(), [of_source | owners | asdict(known) for known in kept])

    def _key(self, file_id: str) -> str:
        return self._view.keyed_hash("source file", ascii(file_id))


def _load(conn: Connection, source: Any) -> dict[str, _Known]:
    held = select(*(source_files.c[field.name] for field in fields(_Known)))
    return {row.key: _Known(*row) for row in conn.execute(held.filter_by(org_id=source.org_id, source_id=source.id))}


def _plan_archives(conn: Connection, view: View, leaving: Sequence[_Known]) -> list[Change]:
    rows = read.by_ids(conn, view, [known.entry_id for known in leaving if known.entry_id])
    return [Change.to(read.to_base(view, row), "archive", named=True) for row in rows]
