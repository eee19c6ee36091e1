"""Fills folders, and reads back what each side holds."""

import os


def fill(folder, contents):
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (1e9, 1e9))  # As a file that nobody is writing now.


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def texts_in(folder):
    return {name: data.decode() for name, data in files_in(folder).items()}


def notes_of(memory, folder=""):
    return {note.path: memory.notes.read(note.path).own_text for note in memory.notes.list(folder, recursive=True)}


def documents_of(memory):
    return {each.path: memory.documents.read(each.id).text.strip() for each in memory.documents.list()}


def reasons(skipped):
    return {each.path: each.reason for each in skipped}
