"""Archiving, forgetting and restoring an entry by its id. Each makes a new revision."""

from dataclasses import replace
from typing import Any, Literal

from sqlalchemy import Connection

from wellkept.access.sight import ever_saw, under
from wellkept.access.view import View
from wellkept.entries import layers, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.markdown import folders, notes
from wellkept.entries.writing.write import write, write_one
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.errors import NotFound
from wellkept.types.ids import now
from wellkept.types.records import Receipt
from wellkept.types.text import fold


def remove(
    caller: Caller, entry_id: str, action: Literal["archive", "forget"], version: int | None, space: str | None
) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        seen = read.by_ids(conn, view, [entry_id])
        row = seen[0] if seen else _put_away_or_replaced(conn, view, entry_id, space)
        read.expect_version(row, version)
        named = read.named_space(view, row, space)
        if layers.needs_override(view, row, named):
            return [layers.hiding(view, row, action)]
        # Archiving is the weaker of the two, and must not undo forgetting.
        return folders.plan_removals(conn, view, [row], "forget" if row.status == "forgotten" else action, named=named)

    return write_one(caller, plan)


def restore(caller: Caller, entry_id: str, version: int | None, space: str | None) -> Receipt:
    """Bring back what was put away, with the text of `version` if one is given."""

    def plan(conn: Connection, view: View) -> list[Change]:
        row = read.ever_seen(conn, view, entry_id)
        named = read.named_space(view, row, space)
        if layers.needs_override(view, row, named) and row.status == "active" and version in (None, row.version):
            return [layers.hiding(view, row, "restore")]
        # An agent must not learn of an archived entry that it could not restore.
        if view.agent_id and row.status != "active" and not view.may_write(view.spaces[row.space_id], row.path_key):
            raise read.missing()
        return plan_restore(conn, view, row, version, named=named)

    return write_one(caller, plan)


def restore_path(caller: Caller, path: str) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        space, inside, named = view.locate(path)
        there = (entries.c.path_key == fold(inside)) | under(paths.folder_key(inside))
        archived = read.ENTRIES.where(ever_saw(view), entries.c.space_id == space.id, there, entries.c.kind == "note")
        rows = conn.execute(archived.where(entries.c.status == "archived").order_by(entries.c.path_key)).all()
        rows = [row for row in rows if view.agent_id is None or view.may_write(space, row.path_key, named=named)]
        if not rows:
            raise NotFound("No note was archived at this path. List what is archived to find it.")
        last = max(row.updated_at for row in rows)
        return [c for row in rows if row.updated_at == last for c in plan_restore(conn, view, row, None, named=named)]

    return folders.summary(write(caller, plan).receipts)


def plan_restore(conn: Connection, view: View, row: Any, version: int | None, *, named: bool) -> list[Change]:
    base = read.to_base(view, row)
    content = base.content
    if version is not None:
        # Rolling back changes what an entry says, not where it is.
        earlier = Content.of(read.revision(conn, view, row, version))
        content = replace(earlier, path=content.path, parent_id=content.parent_id)
    if content.expires is not None and content.expires <= now():
        content = replace(content, expires=None)
    if content.parent_id is not None:
        note = read.by_ids(conn, view, [content.parent_id])
        # With its note gone it keeps the path, so that it stays inside the same folder grants.
        content = replace(content, path=note[0].path) if note else content
    changes = [Change.to(base, "restore", content, named=named)]
    if row.kind == "note" and row.status != "active":
        notes.check_free(conn, view, base.space, [row.path])
        went_with_it = [f for f in folders.filed(conn, view, [row], row.status) if f.updated_at == row.updated_at]
        changes += [Change.to(read.to_base(view, fact), "restore", named=named) for fact in went_with_it]
    return changes


def _put_away_or_replaced(conn: Connection, view: View, entry_id: str, space: str | None) -> Any:
    replaced = space is None and layers.is_overridden_here(conn, view, entry_id)
    return read.find(conn, view, entry_id, archived=not replaced)
