"""Where a note's wikilinks lead, and which notes link to it. A link stays inside its note's space."""

import posixpath
from collections import defaultdict

from sqlalchemy import Connection, and_, select

from wellkept.access.sight import sees
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Core
from wellkept.entries.markdown import notes, outline, wikilinks
from wellkept.entries.markdown.wikilinks import target_key
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.links import links
from wellkept.types import paths
from wellkept.types.links import Link, Links


def of_note(conn: Connection, core: Core, view: View, path: str) -> Links:
    space, inside, _ = view.locate(path)
    note = notes.find(conn, view, space, inside)
    resolver = _Resolver(conn, core, view, space)
    outgoing = []
    for link in wikilinks.parse(note.text):
        found = resolver.resolve(target_key(link.target), note.path) if link.target else note.path
        outgoing.append(Link(link.text, link.label, link.heading or None, found and view.show_path(space.id, found)))
    mentions = (
        select(entries.c.path, links.c.target)
        .join(links, and_(links.c.org_id == entries.c.org_id, links.c.entry_id == entries.c.id))
        .where(links.c.org_id == view.org_id, links.c.space_id == space.id)
        .where(links.c.name == paths.name(target_key(note.path)), read.point_lookup(sees(view)))
    )
    sources = {row.path for row in conn.execute(mentions) if resolver.resolve(row.target, row.path) == note.path}
    return Links(outgoing, [view.show_path(space.id, each) for each in sorted(sources - {note.path})])


class _Resolver:
    """Among the notes that the reader sees, so that a link says nothing of any other."""

    def __init__(self, conn: Connection, core: Core, view: View, space: Space) -> None:
        self._by_name: dict[str, dict[str, str]] = defaultdict(dict)
        for folder in outline.folder_at(conn, core, view, paths.display(space.slug, "")).walk():
            for leaf in folder.notes:
                key = target_key(leaf.path_key)
                self._by_name[paths.name(key)][key] = leaf.path

    def resolve(self, target: str, source: str) -> str | None:
        """A path from the root, else one from the linking note's folder, else the shortest that ends so."""
        named = self._by_name.get(paths.name(target), {})
        beside = posixpath.normpath(posixpath.join(paths.parent(target_key(source)), target))
        if target.startswith(("./", "../")):
            return named.get(beside)
        if exact := named.get(target.lstrip("/")) or named.get(beside):
            return exact
        endings = [key for key in named if key.endswith(f"/{target}")]
        return named[min(endings, key=lambda key: (key.count("/"), key))] if endings else None
