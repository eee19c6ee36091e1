"""Documents: the text of a file, at a path. Reading the file itself is the work of `sources`."""

import bisect
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select, tuple_

from wellkept.access.sight import sees, under
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.change import Content, identity_of
from wellkept.search.encoder import Encoder
from wellkept.search.indexing import ENCODE_JOB
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.jobs import jobs
from wellkept.storage.schema.passages import passages
from wellkept.types import paths
from wellkept.types.documents import Document, Excerpt, Indexing
from wellkept.types.errors import Invalid, NotFound
from wellkept.types.results import Page
from wellkept.types.text import one_line

# Without the text, which may be many megabytes.
_HEADS = select(entries, *revisions.c["details", "source_kind", "source_ref"]).join_from(
    entries, revisions, read.CURRENT_REVISION
)


def at_path(conn: Connection, view: View, space: Space, path: str) -> Any | None:
    identity = identity_of("document", space.id, Content("", path=path)) or ""
    return read.by_identity(conn, view, [identity]).get(identity)


def find(conn: Connection, view: View, document: str) -> Any:
    """The row, without its text, of the document with this path or id."""
    space, inside, _ = view.locate(document)
    visible = _HEADS.where(entries.c.org_id == view.org_id, read.point_lookup(entries.c.kind == "document"))
    identity = identity_of("document", space.id, Content("", path=inside))
    for named, archived in ((entries.c.identity == identity, False), (entries.c.id == document, True)):
        if row := conn.execute(visible.where(named, read.point_lookup(sees(view, archived=archived)))).first():
            return row
    raise NotFound(f"There is no document at {one_line(document, 200)}. List the documents, or search for it.")


def status_of(conn: Connection, view: View, entry_id: str) -> str | None:
    named = select(entries.c.status).filter_by(org_id=view.org_id, id=entry_id)
    status: str | None = conn.scalar(named.where(read.point_lookup(sees(view, archived=True))))
    return status


def listing(conn: Connection, view: View, folder: str, cursor: str | None, limit: int) -> Page[Document]:
    """In order of path. With no folder, those of every space."""
    space, inside, named = view.locate(folder)
    order = entries.c.path_key, entries.c.id
    wanted = _HEADS.where(sees(view), entries.c.kind == "document", under(paths.folder_key(inside)))
    if inside or named:
        wanted = wanted.where(entries.c.space_id == space.id)
    if cursor is not None:
        last_id, _, last_path = cursor.partition("/")
        wanted = wanted.where(tuple_(*order) > (last_path, last_id))
    rows = conn.execute(wanted.order_by(*order).limit(limit + 1)).all()
    following = f"{rows[limit - 1].id}/{rows[limit - 1].path_key}" if len(rows) > limit else None
    return Page([to_document(view, row) for row in rows[:limit]], following)


def to_document(view: View, row: Any) -> Document:
    details = row.details or {}
    return Document(
        id=row.id,
        path=view.show_path(row.space_id, row.path),
        title=_title(row, details),
        version=row.version,
        space=view.spaces[row.space_id].slug,
        format=details.get("format", "text"),
        size=details.get("size", 0),
        length=details.get("length", 0),
        pages=len(details.get("pages", ())) or None,
        updated_at=row.updated_at,
        source=read.source_of(row),
        tags=row.tags or [],
        metadata=row.metadata or {},
    )


def excerpt(
    conn: Connection, view: View, row: Any, version: int | None, page: int | None, start: int | None, end: int | None
) -> Excerpt:
    revision = read.revision(conn, view, row, row.version if version is None else version)
    text, details = revision.text, revision.details or {}
    pages = details.get("pages", [])
    if page is not None:
        if start is not None or end is not None:
            raise Invalid("Give a page or a character range, not both.")
        start, end = _page_range(pages, page, len(text))
    start, end = start or 0, len(text) if end is None else min(end, len(text))
    if start > end:
        raise Invalid(f"That range is not in the document, whose characters go from 0 to {len(text):,}.")
    return Excerpt(
        id=row.id,
        path=view.show_path(row.space_id, row.path),
        title=_title(row, details),
        version=revision.version,
        text=text[start:end],
        start=start,
        end=end,
        length=len(text),
        page=page or bisect.bisect_right(pages, start) or None,
        pages=len(pages) or None,
    )


def indexing(conn: Connection, view: View, row: Any, encoder: Encoder) -> Indexing:
    counts = select(func.count(), func.count(passages.c.encoder)).where(
        passages.c.org_id == view.org_id, passages.c.entry_id == row.id, passages.c.retired_at.is_(None)
    )
    total, encoded = conn.execute(counts).one()
    if encoded == total or not encoder.enabled:
        return Indexing(total, encoded, done=True)
    errors = select(jobs.c.error).filter_by(org_id=view.org_id, subject=row.space_id, kind=ENCODE_JOB)
    return Indexing(total, encoded, done=False, problem=conn.scalar(errors.order_by(jobs.c.id.desc()).limit(1)))


def _title(row: Any, details: dict[str, Any]) -> str:
    return str(details.get("title") or paths.stem(row.path))


def _page_range(pages: Sequence[int], page: int, length: int) -> tuple[int, int]:
    if not pages:
        raise Invalid("This document has no pages. Give a character range instead.")
    if page > len(pages):
        raise NotFound(f"There is no page {page}. The pages go from 1 to {len(pages)}.")
    return pages[page - 1], pages[page] if page < len(pages) else length
