"""The tree of the notes that an actor sees, from which listings and indexes are made."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select

from wellkept.access.sight import granted, under
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Core
from wellkept.entries.markdown import notes
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.records import Listed
from wellkept.types.results import Page
from wellkept.types.text import fold

Stamp = tuple[int, int]
_MOST_WRITES_BEHIND = 1_000
_PURPOSE_KEY = fold(paths.PURPOSE)
_PATH_KEY = attrgetter("path_key")


class Leaf(NamedTuple):
    path: str
    path_key: str
    description: str
    id: str
    version: int
    updated_at: datetime


@dataclass
class Folder:
    space: Space
    path: str
    purpose: str | None = None
    count: int = 0
    """Of the notes at any depth."""
    notes: list[Leaf] = field(default_factory=list)
    folders: dict[str, "Folder"] = field(default_factory=dict)

    def shown(self, view: View) -> str:
        return view.show_path(self.space.id, self.path + "/" if self.path else "")

    def walk(self) -> Iterator["Folder"]:
        yield self
        for folder in self.folders.values():
            yield from folder.walk()


def stamps(conn: Connection, view: View) -> dict[str, Stamp]:
    """For each space, a value that changes whenever its notes, behaviour or summaries do."""

    def statement() -> Select[*tuple[Any, ...]]:
        counters = select(*spaces.c["id", "outline_seq", "generation"]).order_by(spaces.c.id)
        return counters.where(
            spaces.c.org_id == view.org_id, spaces.c.id.in_(list(view.spaces)), spaces.c.outline_seq > 0
        )

    return {row.id: (row.outline_seq, row.generation) for row in conn.execute(view.cached("stamps", statement))}


def folder_at(conn: Connection, core: Core, view: View, path: str) -> Folder:
    """The root of the actor's own space also holds the other spaces that have notes."""
    space, inside, named = view.locate(path)
    current = stamps(conn, view)
    folder = _tree(conn, core, view, space, current.get(space.id))
    for name in fold(inside).split("/") if inside else ():
        if name not in folder.folders:
            raise notes.not_found(conn, view, space, inside)
        folder = folder.folders[name]
    if inside or named:
        return folder
    others = sorted((view.spaces[each] for each in current if each != space.id), key=lambda other: other.slug)
    trees = [tree for other in others if (tree := _tree(conn, core, view, other, current[other.id])).count]
    children = folder.folders | {f"/{tree.space.slug}": tree for tree in trees}
    return Folder(space, "", folder.purpose, folder.count + sum(tree.count for tree in trees), folder.notes, children)


def listing(view: View, folder: Folder, cursor: str | None, limit: int, *, recursive: bool) -> Page[Listed]:
    """Folders first, then notes, each in order of path. With `recursive`, the notes at every depth, and no folders."""
    rows: list[tuple[str, Folder, Leaf | None]] = []
    for holder in folder.walk() if recursive else [folder]:
        order = f"{holder.space != view.home:d}{holder.space.slug}/"
        rows += [(f"n{order}{leaf.path_key}", holder, leaf) for leaf in holder.notes]
    if not recursive:
        rows += [(f"f{not child.path:d}{key}", child, None) for key, child in folder.folders.items()]
    rows = sorted((row for row in rows if cursor is None or row[0] > cursor), key=lambda row: row[0])
    listed = [_listed(view, holder, leaf) for _, holder, leaf in rows[:limit]]
    return Page(listed, rows[limit - 1][0] if len(rows) > limit else None)


def _listed(view: View, folder: Folder, leaf: Leaf | None) -> Listed:
    if leaf is None:
        return Listed(folder.shown(view), "folder", folder.purpose, notes=folder.count)
    path = view.show_path(folder.space.id, leaf.path)
    return Listed(path, "note", leaf.description, leaf.id, leaf.version, updated_at=leaf.updated_at)


def _tree(conn: Connection, core: Core, view: View, space: Space, stamp: Stamp | None) -> Folder:
    """Shared by every actor with the same grants. Notes neither expire nor have overrides, so grants decide."""
    openings = tuple(opening for opening in view.openings if opening.space_id == space.id and "note" in opening.kinds)
    if stamp is None or not openings:
        return Folder(space, "")
    key = ("outline", view.org_id, openings)
    held: tuple[Stamp, Folder, dict[str, Leaf]] | None = core.derived.get(key)
    if held is not None and held[0] == stamp:
        return held[1]
    visible = granted(view.org_id, openings) & (entries.c.status == "active") & under("")
    of_space = select(*entries.c[Leaf._fields]).filter_by(org_id=view.org_id, space_id=space.id)
    # A new generation means that rows were deleted, which only reading them all again can show.
    if held is not None and held[0][1] == stamp[1] and 0 < stamp[0] - held[0][0] <= _MOST_WRITES_BEHIND:
        since = of_space.where(entries.c.seq > held[0][0], read.point_lookup(entries.c.kind == "note"))
        changed = conn.execute(since.add_columns(visible.label("visible"))).all()
        _, tree, before = held
        gone = [before[row.id] for row in changed if row.id in before]
        come = [Leaf._make(row[:-1]) for row in changed if row.visible]
    else:
        tree, before, gone = Folder(space, ""), {}, []
        come = list(map(Leaf._make, conn.execute(of_space.filter_by(kind="note").where(read.point_lookup(visible)))))
    by_id = before.copy()
    for leaf in gone:
        del by_id[leaf.id]
    by_id.update((leaf.id, leaf) for leaf in come)
    tree = _regrown(tree, gone, come)
    core.derived.put(key, (stamp, tree, by_id))
    return tree


def _regrown(old: Folder, gone: list[Leaf], come: list[Leaf], prefix: str = "") -> Folder:
    """A changed copy, since other threads may be reading the old folder. The two share every untouched subfolder."""
    leaving, arriving = _by_subfolder(gone, prefix), _by_subfolder(come, prefix)
    left = {leaf.id for leaf in leaving.pop("", ())}
    leaves = sorted([leaf for leaf in old.notes if leaf.id not in left] + arriving.pop("", []), key=_PATH_KEY)
    children = old.folders.copy()
    for name in {*leaving, *arriving}:
        child = children.get(name) or Folder(old.space, "")
        children[name] = _regrown(child, leaving[name], arriving[name], f"{prefix}{name}/")
    names = sorted((name for name, child in children.items() if child.count), key=lambda name: name + "/")
    # Its notes may spell a folder in different cases. The first in order of path decides.
    firsts = [(leaf.path_key, leaf.path) for leaf in leaves[:1]]
    firsts += [(f"{prefix}{name}/", children[name].path) for name in names[:1]]
    path = min(firsts)[1].rpartition("/")[0] if firsts else ""
    purpose_key = prefix + _PURPOSE_KEY
    purpose = next((leaf.description for leaf in leaves if leaf.path_key == purpose_key), None)
    count = old.count - len(gone) + len(come)
    return Folder(old.space, path, purpose, count, leaves, {name: children[name] for name in names})


def _by_subfolder(leaves: list[Leaf], prefix: str) -> defaultdict[str, list[Leaf]]:
    """Those in the folder itself are under the empty name."""
    grouped, start = defaultdict(list), len(prefix)
    for leaf in leaves:
        end = leaf.path_key.find("/", start)
        grouped[leaf.path_key[start:end] if end > 0 else ""].append(leaf)
    return grouped
