"""Turns a file's bytes into the next version of a document."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import documents, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.writing import policy
from wellkept.entries.writing.write import write_one
from wellkept.sources.extraction import extract
from wellkept.types import paths
from wellkept.types.documents import Extracted
from wellkept.types.errors import Conflict, Invalid
from wellkept.types.ids import digest, now
from wellkept.types.records import Receipt
from wellkept.types.text import one_line

_TITLE_LENGTH = 200


def upload(
    caller: Caller,
    data: bytes,
    name: str,
    space: str | None,
    title: str | None,
    tags: Sequence[str] | None,
    metadata: Mapping[str, Any] | None,
    version: int | None,
) -> Receipt:
    received = now().timestamp()

    def place(view: View) -> Change:
        located, inside, named = view.locate(name)
        if not inside or name.endswith(("/", "\\")):
            raise Invalid("The document has no name. Give one such as 'contracts/orvane.pdf'.")
        if space is not None and named and view.space(space) != located:
            raise Invalid("The name starts with one space and `space` gives another. Give the space once.")
        target = located if space is None else view.space(space)
        return Change("document", target, Content("", path=inside), named=named or space is not None)

    with caller.reading() as (conn, view):
        empty = place(view)
        path = empty.content.path or ""
        # Whoever may not write here must not be able to keep the parsers busy.
        if not view.may_write(empty.space, empty.content.path_key, named=empty.named):
            raise policy.refusal(view, empty)
        before = documents.at_path(conn, view, empty.space, path)
    found = extract(data, path, view.limits)

    def plan(conn: Connection, view: View) -> list[Change]:
        change = place(view)
        row = documents.at_path(conn, view, change.space, path)
        _check_not_overtaken(before, row, received)
        base = None if row is None else read.to_base(view, row)
        content = content_of(found, data, change.content if base is None else base.content, title)
        if tags is not None:
            content = replace(content, tags=tuple(dict.fromkeys(tags)))
        if metadata is not None:
            content = replace(content, metadata=metadata)
        if row is not None:
            read.expect_version(row, version)
        elif version:
            raise Conflict("This document has been moved or archived since you read it. Add it with no version.")
        notices = found.notices
        if base is None or base.content.details.get("sha256") != content.details["sha256"]:
            content = replace(content, details={**content.details, "received": received})
            if base is not None:
                notices = [*notices, f"This replaces version {base.version}, which stays in the history."]
        return [replace(change, content=content, base=base, notices=notices)]

    return write_one(caller, plan)


def content_of(found: Extracted, data: bytes, earlier: Content, title: str | None = None) -> Content:
    """The path, tags and metadata stay as they are in `earlier`, and so does a title that a person gave."""
    details = {name: value for name, value in earlier.details.items() if name in ("received", "given_title")}
    if title and title.strip():
        details["given_title"] = one_line(title, _TITLE_LENGTH)
    if shown := details.get("given_title") or one_line(found.title or "", _TITLE_LENGTH):
        details["title"] = shown
    if found.pages:
        details["pages"] = found.pages
    details |= {"format": found.format, "size": len(data), "length": len(found.text), "sha256": digest(data)}
    return replace(earlier, text=found.text, details=details)


def _check_not_overtaken(before: Any, row: Any, received: float) -> None:
    """Files take different times to read. The one that was sent last wins, not the one that is read last."""
    if row is None:
        if before is not None:
            raise Conflict(f"{paths.name(before.path)} was removed while this file was being read. Add it again.")
    elif (before is None or before.revision_id != row.revision_id) and (row.details or {}).get(
        "received", 0
    ) > received:
        raise Conflict(f"A newer {paths.name(row.path)} was added while this file was being read, and it stays.")
