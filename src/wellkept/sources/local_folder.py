"""A folder on the server's disk as a source, and the list of the folders that may be one."""

import os
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.rights import MANAGER
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.sources import files
from wellkept.sources.connector import Listing, SourceFile
from wellkept.sources.extraction import is_document
from wellkept.storage.schema.sources import allowed_folders
from wellkept.types.errors import Forbidden, Invalid, NotFound
from wellkept.types.ids import new_id
from wellkept.types.limits import Limits
from wellkept.types.sources import AllowedFolder
from wellkept.types.text import check_text


def allow(caller: Caller, folder: Path, space: str | None) -> AllowedFolder:
    with caller.writing() as (conn, view):
        _check_owner(view)
        path = str(files.existing_folder(folder))
        check_text(path, "path")
        row = {"org_id": view.org_id, "path": path, "space_id": None if space is None else view.space(space).id}
        conn.execute(allowed_folders.delete().filter_by(**row))
        conn.execute(allowed_folders.insert(), row | {"id": (rule_id := new_id())})
        audit.record(conn, view, "folder.allow", rule_id, row["space_id"])
    return AllowedFolder(path, row["space_id"])


def disallow(caller: Caller, folder: Path) -> None:
    with caller.writing() as (conn, view):
        _check_owner(view)
        rules = allowed_folders.delete().filter_by(org_id=view.org_id, path=os.path.realpath(folder.expanduser()))
        if not (removed := conn.scalars(rules.returning(allowed_folders.c.id)).all()):
            raise NotFound("That folder is not on the list. List the allowed folders to see their paths.")
        for rule_id in removed:
            audit.record(conn, view, "folder.disallow", rule_id)


def allowed(conn: Connection, view: View) -> list[AllowedFolder]:
    """Those that this actor may connect."""
    rows = conn.execute(select(allowed_folders).filter_by(org_id=view.org_id).order_by(allowed_folders.c.path))
    return [
        AllowedFolder(row.path, row.space_id)
        for row in rows
        if view.admin or (view.is_person and view.rank(row.space_id) >= MANAGER)
    ]


def checked_root(conn: Connection, view: View, space: Space, location: str) -> Path:
    """Links are followed before the check. The answer doesn't show whether a path outside the list exists."""
    roots = [rule.path for rule in allowed(conn, view) if rule.space in (None, space.id)]
    root = Path(os.path.realpath(os.path.expanduser(location))) if roots else None  # noqa: PTH111 (never raises)
    if root is None or not any(root.is_relative_to(each) for each in roots):
        raise Forbidden(
            f"That folder is not one that you may connect to @{space.slug}. "
            "The server's administrator allows one with `wellkept source allow-folder`."
        )
    return root


class LocalFolder:
    def __init__(self, root: Path, limits: Limits) -> None:
        self._root, self._limits = root, limits

    def list(self, cursor: dict[str, Any]) -> Listing:
        if not os.path.isdir(self._root):  # noqa: PTH112 (never raises)
            raise NotFound(f"There is no folder at {self._root}, so nothing was changed. Check that it is mounted.")
        scan = files.scan(self._root)
        found = [
            SourceFile(file, file, files.fingerprint(status), status.st_size)
            for file, status in scan.files.items()
            if is_document(file)
        ]
        incomplete = f"{scan.unreadable[0]} can't be read." if scan.unreadable else None
        return Listing(found, incomplete=incomplete, bare=all(file.startswith(".") for file in scan.files))

    def fetch(self, file: SourceFile) -> bytes:
        try:
            return files.read_inside(self._root, file.id, self._limits, "document")
        except OSError as error:
            raise Invalid(files.explain(error, "read")) from None

    def close(self) -> None:
        pass


def _check_owner(view: View) -> None:
    if not (view.actor.owner and view.is_person) or view.actor.read_only:
        raise Forbidden("Only the store's owner, on the server itself, says which folders may be read.")
