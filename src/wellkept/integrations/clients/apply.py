"""Applies edits to files: all are worked out before any is written, and each file is replaced in one step.

A journal holds the stretch of text that each edit replaced. While the file is as we left it, undoing gives back
its exact bytes. Once it has changed, only our entry is taken out.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from wellkept.integrations.clients.edits import Edit
from wellkept.types.errors import Conflict, Invalid
from wellkept.types.ids import digest


@dataclass(frozen=True)
class Outcome:
    file: str
    change: Literal["created", "updated", "removed", "unchanged"]


def apply(edits: Sequence[Edit], journal_file: Path, *, undo: bool = False, dry_run: bool = False) -> list[Outcome]:
    journal: dict[str, Any] = {}
    with suppress(ValueError):  # Without it, undoing still takes our entry out.
        journal = json.loads(_read(journal_file) or "{}")
    planned = []
    for edit in edits:
        name, before = f"{edit.file}#{edit.name}", _read(edit.file)
        original = _reverted(before, journal.pop(name, None))
        try:
            after = edit.add(original) if not undo else original and edit.remove(original)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"Nothing was changed, because {edit.file} can't be edited: {error}.") from None
        if not undo and after is not None:
            journal[name] = _way_back(after, original)
        planned.append((edit.file, before, after))
    changes = [(file, before, after) for file, before, after in planned if before != after]
    if changes and not dry_run:
        _write(journal_file, json.dumps(journal))
        for file, before, after in changes:
            if _read(file) != before:
                raise Conflict(f"{file} changed just now, and was left alone. Close the client and try again.")
            _write(file, after)
    return [Outcome(str(file), _change(before, after)) for file, before, after in planned]


def _change(before: str | None, after: str | None) -> Literal["created", "updated", "removed", "unchanged"]:
    if before == after:
        return "unchanged"
    return "created" if before is None else "removed" if after is None else "updated"


def _way_back(after: str, original: str | None) -> dict[str, Any]:
    if original is None:
        return {"digest": digest(_bytes(after)), "text": None}
    start = _alike(original, after)
    tail = _alike(original[start:][::-1], after[start:][::-1])
    text = original[start : len(original) - tail]
    return {"digest": digest(_bytes(after)), "start": start, "end": len(after) - tail, "text": text}


def _alike(one: str, other: str) -> int:
    """How many characters they share at the start."""
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _reverted(text: str | None, way: dict[str, Any] | None) -> str | None:
    if text is None or way is None or way["digest"] != digest(_bytes(text)):
        return text
    return None if way["text"] is None else f"{text[: way['start']]}{way['text']}{text[way['end'] :]}"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _read(file: Path) -> str | None:
    """The clients read UTF-8. Any other byte passes through as it is."""
    try:
        text = file.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return None
    if "\x00" in text:
        raise Invalid(f"Nothing was changed, because {file} is not UTF-8 text. Save it as UTF-8.")
    return text


def _write(file: Path, text: str | None) -> None:
    file = file.resolve()  # A link into someone's dotfiles stays a link.
    if text is None:
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".wellkept-")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(_bytes(text))
            stream.flush()
            os.fsync(descriptor)
        with suppress(FileNotFoundError):
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
