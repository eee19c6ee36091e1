"""Writes a space's notes out as files. It never overwrites an edit that was made in the folder."""

from contextlib import suppress
from pathlib import Path

from wellkept.entries.caller import Caller
from wellkept.entries.markdown import notes
from wellkept.sources import fact_lines, files, note_files
from wellkept.sources.mirrors import Mirror, Mirrored
from wellkept.sources.note_files import OTHER_NOTES
from wellkept.types.errors import Error, Invalid
from wellkept.types.ids import digest
from wellkept.types.text import fold
from wellkept.types.transfers import Progress, Transfer

_LONGEST_NAME = 255
"""In bytes, on most file systems. That is 85 Chinese characters, and a path may have 512."""


def export_folder(caller: Caller, folder: Path, space: str | None, progress: Progress | None) -> Transfer:
    root, report = folder.expanduser().resolve(), Transfer()
    with caller.reading() as (conn, view):
        source = view.space(space)
        mirror = Mirror.of(view, source, root)
        agreed = mirror.load(conn)
        rows = notes.in_folder(conn, view, source, "")
        facts = fact_lines.export_facts(conn, view, source)
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"The folder {root} can't be made: {error.strerror}. Choose another.") from error

    by_note = {each.entry_id: each for each in agreed.values()}
    names = {row.id: note_files.file_of(row.path, by_note.get(row.id), view.limits) for row in rows}
    for note_id, whole in names.items():
        names[note_id] = file = "/".join(map(_fitting, whole.split("/")))
        if fold(file) in (fact_lines.FILE, OTHER_NOTES):
            names[note_id] = file = files.marked(file, "note")
        if (last := by_note.get(note_id)) and last.file != file:  # First, as another note may move to its place.
            with suppress(OSError):
                note_files.take_away(root, last)

    written = []

    def put(file: str, data: bytes, entry_id: str | None = None, version: int | None = None) -> None:
        try:
            report.count(file, note_files.put(root, file, data, agreed.get(file)))
            written.append(Mirrored(file, digest(data), entry_id, version))
        except (Error, OSError) as error:
            report.skip(file, files.explain(error, "written"))

    for number, row in enumerate(rows, 1):
        if fold(names[row.id]) != row.path_key:
            report.renamed[row.path] = names[row.id]
        put(names[row.id], note_files.note_bytes(row), row.id, row.version)
        if progress:
            progress(number, len(rows))
    others = "".join(f"{file}\n" for file in names.values() if not note_files.is_markdown(file)).encode()
    for file, data in ((fact_lines.FILE, facts), (OTHER_NOTES, others)):
        if data or file in agreed:
            put(file, data)
    with caller.writing() as (conn, _):
        mirror.keep(conn, [each for each in written if agreed.get(each.file) != each])
    return report


def _fitting(name: str) -> str:
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    ending = f"~{digest(fold(name))[:8]}{'.md' if note_files.is_markdown(name) else ''}"
    return name.encode()[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
