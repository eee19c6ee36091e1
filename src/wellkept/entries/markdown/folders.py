"""Moving and archiving by path, which names a note or a whole folder. Filed facts go with their note."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.markdown import notes
from wellkept.entries.writing.write import write
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.errors import Conflict, Invalid
from wellkept.types.records import Receipt
from wellkept.types.text import fold
from wellkept.types.vocabulary import Action


def move(caller: Caller, old: str, new: str, version: int | None) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        (space, source, named), (target_space, target, _) = view.locate(old), view.locate(new)
        rows = _named(conn, view, space, source, version)
        if target_space != space:
            raise Invalid("A note moves only inside its space. Share it to put a copy in another.")
        if rows[0].path_key == fold(source) and (not target or new.endswith("/")):
            target = f"{target}/{paths.name(rows[0].path)}".lstrip("/")
        if fold(target).startswith(paths.folder_key(source)):
            raise Invalid("A note or folder can't be moved into itself. Choose another path.")
        depth = source.count("/") + 1
        moved = {row.id: "/".join([target, *row.path.split("/")[depth:]]).lstrip("/") for row in rows}
        if fold(target) != fold(source):
            if notes.is_folder(conn, view, space, target) or notes.at_path(conn, view, space, target):
                raise Conflict(
                    f"{view.show_path(space.id, target)} is taken, so nothing was moved. Choose another path."
                )
            notes.check_free(conn, view, space, list(moved.values()))
        return plan_moves(conn, view, rows, moved, named=named)

    return summary(write(caller, plan, then=notes.check_still_free).receipts)


def archive(caller: Caller, path: str, version: int | None) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        space, inside, named = view.locate(path)
        return plan_removals(conn, view, _named(conn, view, space, inside, version), "archive", named=named)

    return summary(write(caller, plan).receipts)


def plan_moves(
    conn: Connection, view: View, rows: Sequence[Any], moved: dict[str, str], *, named: bool
) -> list[Change]:
    """`moved` has the new path of each row, by id."""
    bases = [read.to_base(view, row) for row in (*rows, *filed(conn, view, rows, "active"))]
    return [
        Change.to(base, "move", replace(base.content, path=moved[base.content.parent_id or base.id]), named=named)
        for base in bases
    ]


def plan_removals(conn: Connection, view: View, rows: Sequence[Any], action: Action, *, named: bool) -> list[Change]:
    return [
        Change.to(read.to_base(view, row), action, named=named) for row in (*rows, *filed(conn, view, rows, "active"))
    ]


def filed(conn: Connection, view: View, rows: Sequence[Any], status: str | None = None) -> list[Any]:
    """All facts under these notes, even expired or overridden ones: the right to a note covers them."""
    under = read.ENTRIES.where(entries.c.org_id == view.org_id, *([entries.c.status == status] if status else []))
    ids = [row.id for row in rows if row.kind == "note"]
    return [fact for some in chunks(ids) for fact in conn.execute(under.where(entries.c.parent_id.in_(some)))]


def _named(conn: Connection, view: View, space: Space, path: str, version: int | None) -> Sequence[Any]:
    if not path:
        raise Invalid("The path is the root of the space. Name a note or a folder in it.")
    if paths.is_index(path):
        raise Invalid(f"{paths.INDEX} is generated from the notes, and can't be moved or archived.")
    if row := notes.at_path(conn, view, space, path):
        read.expect_version(row, version)
        return [row]
    if rows := notes.in_folder(conn, view, space, path):
        return rows
    raise notes.not_found(conn, view, space, path)


def summary(receipts: list[Receipt]) -> Receipt:
    first, *others = (receipt for receipt in receipts if receipt.kind == "note")
    notices = [f"{len(others) + 1:,} notes in all."] if others else []
    return replace(first, also=[other.id for other in others], notices=[*first.notices, *notices])
