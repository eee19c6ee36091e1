"""memory.notes"""

import builtins
from pathlib import Path

from wellkept.entries import lifecycle
from wellkept.entries.markdown import folders, links, note_index, notes, outline
from wellkept.store.operations import Namespace, operation
from wellkept.types import paths
from wellkept.types.inputs import NoteInput, PageSize, Version
from wellkept.types.links import Links
from wellkept.types.records import Listed, Note, Receipt
from wellkept.types.results import Page
from wellkept.types.sources import Linked
from wellkept.types.transfers import Progress, Transfer

List = builtins.list  # The class has a method of this name.


class Notes(Namespace):
    """Markdown files at a path. A path is relative to the actor's own space, and `@slug/` starts one in another."""

    prefix = "notes."

    @operation(writes=True)
    def write(
        self, path: str, text: str, version: Version | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """Write a note. Writing over one needs the version that was read."""
        return notes.write_many(self._caller, [NoteInput(path=path, text=text, version=version)])[0]

    @operation(writes=True)
    def write_many(
        self, items: List[NoteInput] | dict[str, str], *, idempotency_key: str | None = None
    ) -> List[Receipt]:
        """Write notes, given as dicts of write's arguments or as path to text. Either all are written or none is."""
        if isinstance(items, dict):
            items = [NoteInput(path=path, text=text) for path, text in items.items()]
        return notes.write_many(self._caller, items)

    @operation()
    def read(self, path: str, version: Version | None = None) -> Note:
        """Read a note, with the facts filed under it. A folder, or its MEMORY.md, gives that folder's index."""
        with self._caller.reading() as (conn, view):
            space, inside, named = view.locate(path)
            if row := notes.at_path(conn, view, space, inside):
                return notes.read_note(conn, view, row, version)
            inside = paths.parent(inside) if paths.is_index(inside) else inside
            folder = outline.folder_at(
                conn, self._caller.core, view, paths.display(space.slug if named else None, inside)
            )
            purpose = f"{folder.purpose}\n\n" if folder.purpose else ""
            index = note_index.render(view, folder)[0] or "There are no notes yet."
            text = f"# {folder.shown(view) or 'Memory'}\n\n{purpose}{index}\n"
            return Note(None, folder.shown(view) + paths.INDEX, text, text, 0, folder.purpose)

    @operation()
    def list(
        self, folder: str = "", *, recursive: bool = False, cursor: str | None = None, limit: PageSize = 10_000
    ) -> Page[Listed]:
        """List a folder's folders and notes. With `recursive`, list the notes at every depth instead."""
        with self._caller.reading() as (conn, view):
            found = outline.folder_at(conn, self._caller.core, view, folder)
        return outline.listing(view, found, cursor, limit, recursive=recursive)

    @operation()
    def links(self, path: str) -> Links:
        """List a note's [[wikilinks]], each with the note that it leads to, and the notes that link to this one."""
        with self._caller.reading() as (conn, view):
            return links.of_note(conn, self._caller.core, view, path)

    @operation(writes=True)
    def edit(
        self, path: str, old: str, new: str, version: Version | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """Replace a piece of a note. `old` must match exactly once."""
        return notes.edit(self._caller, path, old, new, version)

    @operation(writes=True)
    def move(
        self, old: str, new: str, version: Version | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """Move or rename a note or a folder, with its history. A path that ends in / moves a note into that folder."""
        return folders.move(self._caller, old, new, version)

    @operation(writes=True)
    def archive(self, path: str, version: Version | None = None, *, idempotency_key: str | None = None) -> Receipt:
        """Archive a note, or every note in a folder."""
        return folders.archive(self._caller, path, version)

    @operation(writes=True)
    def restore(self, path: str, *, idempotency_key: str | None = None) -> Receipt:
        """Bring back the note, or the folder, that was last archived at a path."""
        return lifecycle.restore_path(self._caller, path)

    @operation(writes=True, local=True)
    def import_folder(self, folder: Path, *, space: str | None = None, progress: Progress | None = None) -> Transfer:
        """Read a folder of Markdown files into notes. Each file that is skipped is listed with its reason."""
        from wellkept.sources.markdown_import import import_folder

        return import_folder(self._caller, folder, space, progress)

    @operation(writes=True)
    def import_files(self, files: dict[str, bytes], *, space: str | None = None) -> Transfer:
        """Import Markdown files that are given as relative name to bytes. No note is overwritten."""
        from wellkept.sources.markdown_import import import_files

        return import_files(self._caller, files, space)

    @operation(writes=True, local=True)
    def link_folder(self, folder: Path, *, space: str | None = None, fresh: bool = False) -> Linked:
        """Bring a folder of Markdown and the notes in step, both ways, once. `fresh` forgets the earlier passes."""
        from wellkept.sources.markdown_link import link_folder

        return link_folder(self._caller, folder, space, fresh=fresh)

    @operation(local=True)
    def export_folder(self, folder: Path, *, space: str | None = None, progress: Progress | None = None) -> Transfer:
        """Write a space's notes out as files, and its facts as wellkept-facts.jsonl."""
        from wellkept.sources.markdown_export import export_folder

        return export_folder(self._caller, folder, space, progress)
