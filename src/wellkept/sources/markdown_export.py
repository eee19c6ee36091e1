"""Writes a space's notes out as files. It never overwrites an edit that was made in the folder."""

from pathlib import Path
from typing import Any

from wellkept.entries import notes
from wellkept.entries.caller import Caller
from wellkept.sources import fact_lines, files
from wellkept.sources.mirrors import Mirror, Mirrored, note_bytes
from wellkept.types import paths
from wellkept.types.errors import Invalid
from wellkept.types.ids import digest
from wellkept.types.text import fold
from wellkept.types.transfers import Progress, Transfer


def export_folder(caller: Caller, folder: Path, space: str | None, progress: Progress | None) -> Transfer:
    root, report = folder.expanduser().resolve(), Transfer()
    with caller.reading() as (conn, view):
        source = view.space(space)
        mirror = Mirror(view, source, root)
        agreed = mirror.load(conn)
        rows = notes.in_folder(conn, view, source, "")
        facts = fact_lines.export_facts(conn, view, source)
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"The folder {root} can't be made: {error.strerror}. Choose another.") from error

    known = {each.entry_id: each.file for each in agreed.values()}
    used = {fold(fact_lines.FILE)}
    written = []
    for number, row in enumerate(rows, 1):
        file, data = file_for(row, known.get(row.id), used), note_bytes(row)
        if fold(file) != row.path_key:
            report.renamed[row.path] = file
        if _put(root, file, data, agreed.get(file), report):
            written.append(Mirrored(file, digest(data), row.id, row.version))
        if progress:
            progress(number, len(rows))
    if (facts or fact_lines.FILE in agreed) and _put(root, fact_lines.FILE, facts, agreed.get(fact_lines.FILE), report):
        written.append(Mirrored(fact_lines.FILE, digest(facts)))
    with caller.writing() as (conn, _):
        mirror.keep(conn, [each for each in written if agreed.get(each.file) != each])
    return report


def file_for(row: Any, known: str | None, used: set[str]) -> str:
    """The name that the note already has in this folder, else a portable one that no other note has taken."""
    same = known is not None and fold(files.from_portable(known)) == row.path_key
    file = wanted = known if known and same else files.portable(row.path)
    number = 1
    while fold(file) in used:
        number += 1
        stem = wanted.removesuffix(paths.name(wanted)) + paths.stem(wanted)
        file = f"{stem} ({number}){wanted[len(stem) :]}"
    used.add(fold(file))
    return file


def _put(root: Path, file: str, data: bytes, last: Mirrored | None, report: Transfer) -> bool:
    """Returns whether the file now holds this data."""
    try:
        present = (root / file).read_bytes() if (root / file).exists() else None
        if present is not None and present != data and (last is None or last.file_digest != digest(present)):
            report.skip(file, "The file has edits that the store lacks, so it was left alone. Import it, or move it.")
            return False
        if present != data:
            files.write_file(root, file, data)
    except (Invalid, OSError) as error:
        report.skip(file, f"It can't be written: {error.strerror}." if isinstance(error, OSError) else str(error))
        return False
    report.count(file, "created" if present is None else "unchanged" if present == data else "updated")
    return True
