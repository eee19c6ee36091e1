"""Notes: Markdown files at a path."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from wellkept.access.sight import sees, under
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, identity_of
from wellkept.entries.markdown import frontmatter
from wellkept.entries.writing.checks import check_size, refused_item
from wellkept.entries.writing.write import write, write_one
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.errors import Conflict, Invalid, LimitExceeded, NotFound, SecretFound
from wellkept.types.inputs import NoteInput
from wellkept.types.records import Note, Receipt
from wellkept.types.text import fold

FILED_MARK = "<!-- Facts filed under this note. Each is an entry of its own: correct or forget it by its id. -->"
_SUGGESTED_AMONG = 2_000


def write_many(caller: Caller, items: Sequence[NoteInput]) -> list[Receipt]:
    try:
        return write(caller, lambda conn, view: plan_writes(conn, view, items), then=check_still_free).receipts
    except (LimitExceeded, SecretFound) as refusal:
        if len(items) == 1:
            raise
        contents = (Content(item["text"], path=item["path"]) for item in items)
        raise refused_item(refusal, "note", contents, caller.view()) from None


def plan_writes(conn: Connection, view: View, items: Sequence[NoteInput]) -> list[Change]:
    view.limits.check("batch", len(items))
    places = [view.locate(item["path"]) for item in items]
    identities = [_identity(space, inside) for space, inside, _ in places]
    if len(set(identities)) < len(identities):
        raise Conflict("Two of these notes have the same path, so nothing was written. Name each path once.")
    held = read.by_identity(conn, view, identities)
    changes = []
    for item, (space, inside, named), identity in zip(items, places, identities, strict=True):
        text, version = item["text"], item.get("version")
        check_size("note", text, view.limits)
        if item["path"].endswith(("/", "\\")):
            raise Invalid(f"That path is a folder. To state its purpose, write its {paths.PURPOSE}.")
        if (row := held.get(identity)) is None:
            if version:
                raise Conflict("This note has been moved or archived since you read it. Write it with no version.")
            changes.append(Change("note", space, content_of(inside, text), named=named))
            continue
        if version is None and text != row.text:
            raise Conflict(
                f"{view.show_path(space.id, row.path)} exists, so nothing was written. "
                "Read it, then edit it or write with the version that you read."
            )
        read.expect_version(row, version)
        changes.append(rewritten(conn, view, row, text, named=named))
    for space in {change.space for change in changes}:
        check_free(conn, view, space, [c.content.path or "" for c in changes if c.space == space and c.base is None])
    return changes


def content_of(path: str, text: str) -> Content:
    return Content(text, path=path, tags=frontmatter.tags(text))


def rewritten(conn: Connection, view: View, row: Any, text: str, *, named: bool) -> Change:
    """A new text for a note. The filed facts that came with reading it are taken out again."""
    if FILED_MARK in text and FILED_MARK not in row.text:
        filed = _filed_section(read.filed_under(conn, view, [row.id]))
        text = text.replace(filed, "", 1) if filed else text
        if FILED_MARK in text:
            raise Conflict(
                "The facts filed under this note differ from those in your text, so nothing was written. "
                "Write the note without them, and correct or forget each by its id."
            )
    base = read.to_base(view, row)
    return Change.to(base, "save", replace(base.content, text=text, tags=frontmatter.tags(text)), named=named)


def edit(caller: Caller, path: str, old: str, new: str, version: int | None) -> Receipt:
    if not old:
        raise Invalid("The text to replace is empty. Quote the part of the note that should change.")

    def plan(conn: Connection, view: View) -> list[Change]:
        space, inside, named = view.locate(path)
        if paths.is_index(inside):
            raise Invalid(f"{paths.INDEX} is generated from the notes. Edit a note's description instead.")
        row = find(conn, view, space, inside)
        read.expect_version(row, version)
        return [rewritten(conn, view, row, _replace_once(row.text, old, new), named=named)]

    return write_one(caller, plan)


def read_note(conn: Connection, view: View, row: Any, version: int | None) -> Note:
    path = view.show_path(row.space_id, row.path)
    if version is not None and version != row.version:
        text = read.revision(conn, view, row, version).text
        return Note(row.id, path, text, text, version, frontmatter.describe(text))
    filed = read.filed_under(conn, view, [row.id])
    facts = [read.to_entry(view, fact) for fact in filed]
    return Note(row.id, path, row.text + _filed_section(filed), row.text, row.version, row.description, facts)


def at_path(conn: Connection, view: View, space: Space, path: str) -> Any | None:
    return at_paths(conn, view, space, [path]).get(path)


def at_paths(conn: Connection, view: View, space: Space, wanted: Sequence[str]) -> dict[str, Any]:
    identities = {_identity(space, path): path for path in wanted}
    return {identities[identity]: row for identity, row in read.by_identity(conn, view, list(identities)).items()}


def find(conn: Connection, view: View, space: Space, path: str) -> Any:
    if (row := at_path(conn, view, space, path)) is None:
        raise not_found(conn, view, space, path)
    return row


def in_folder(conn: Connection, view: View, space: Space, folder: str) -> Sequence[Any]:
    inside = read.ENTRIES.where(*_notes_of(view, space), under(paths.folder_key(folder)))
    return conn.execute(inside.order_by(entries.c.path_key)).all()


def not_found(conn: Connection, view: View, space: Space, path: str) -> NotFound:
    # An agent often leaves out the `@slug/` of a shared note.
    same_path = [_identity(view.spaces[space_id], path) for space_id in (space.id, *view.rights)]
    held = read.by_identity(conn, view, same_path)
    if row := next((held[identity] for identity in same_path if identity in held), None):
        shown = view.show_path(row.space_id, row.path)
        if row.space_id == space.id:
            return NotFound(f"{shown} is a note, not a folder. Read it instead.")
        return NotFound(f"There is no note or folder at {view.show_path(space.id, path)}. Did you mean {shown}?")
    listed = select(entries.c.path).where(*_notes_of(view, space), under("")).order_by(entries.c.path_key)
    near = [*conn.scalars(listed.where(under(paths.folder_key(paths.parent(path)))).limit(_SUGGESTED_AMONG))]
    near = near or [*conn.scalars(listed.limit(_SUGGESTED_AMONG))]
    names = {fold(name): name for each in near for name in (each, paths.parent(each)) if abs(len(name) - len(path)) < 5}
    close = difflib.get_close_matches(fold(path), names, n=1, cutoff=0.8)
    advice = (
        f"Did you mean {view.show_path(space.id, names[close[0]])}?" if close else "List the folder to see its notes."
    )
    return NotFound(f"There is no note or folder at {view.show_path(space.id, path) or 'the root'}. {advice}")


def check_free(conn: Connection, view: View, space: Space, new_paths: Sequence[str]) -> None:
    """A path is a note or a folder and never both, so that the notes can always be written out as files."""
    folders = {folder for path in new_paths for folder in _ancestors(fold(path))}
    clashes = folders & {fold(path) for path in new_paths}
    clashes |= {row.path for row in at_paths(conn, view, space, list(folders)).values()}
    clashes |= {path for path in new_paths if path and is_folder(conn, view, space, path)}
    if clashes:
        raise Conflict(
            f"{view.show_path(space.id, min(clashes))} can't be both a note and a folder. Choose another path."
        )


def check_still_free(conn: Connection, view: View, receipts: list[Receipt]) -> None:
    """`check_free` again, under the space's lock: one writer may make a folder while another makes that note."""
    placed: dict[Space, list[str]] = defaultdict(list)
    for receipt in receipts:
        if receipt.kind == "note" and receipt.path and receipt.outcome in ("created", "moved"):
            space, inside, _ = view.locate(receipt.path)
            placed[space].append(inside)
    for space, new_paths in placed.items():
        check_free(conn, view, space, new_paths)


def is_folder(conn: Connection, view: View, space: Space, path: str) -> bool:
    def statement() -> Select[str]:
        inside = (entries.c.path_key >= bindparam("first"), entries.c.path_key < bindparam("last"))
        return select(entries.c.id).where(*_notes_of(view, space), *inside).limit(1)

    bounds = {"first": fold(path) + "/", "last": fold(path) + "0"}
    return conn.execute(view.cached(("is folder", space.id), statement), bounds).first() is not None


def _notes_of(view: View, space: Space) -> tuple[Any, ...]:
    visible = read.point_lookup((entries.c.kind == "note") & sees(view))
    return entries.c.org_id == view.org_id, entries.c.space_id == space.id, visible


def _identity(space: Space, path: str) -> str:
    return identity_of("note", space.id, Content("", path=path)) or ""


def _ancestors(path: str) -> list[str]:
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def _filed_section(facts: Sequence[Any]) -> str:
    lines = [f"- {' '.join(fact.text.split())} <!-- {fact.id} -->\n" for fact in facts]
    return f"\n\n{FILED_MARK}\n{''.join(lines)}" if lines else ""


def _replace_once(text: str, old: str, new: str) -> str:
    if old not in text and "\r\n" in text:  # Models and forms write "\n", whatever the note uses.
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    first = text.find(old)
    if first < 0:
        raise Invalid("The text to replace is not in the note's own text. Read the note again and quote it exactly.")
    if text.find(old, first + 1) >= 0:
        raise Invalid("The text to replace is in the note more than once. Quote more of it, so that it matches once.")
    return text.replace(old, new)
