"""The facts of an exported folder: one JSON object to a line."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from wellkept.access.sight import ever_saw, sees
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import facts, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.write import write
from wellkept.sources import files
from wellkept.sources.batches import store_or_skip
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.errors import Error, Invalid
from wellkept.types.inputs import FactInput
from wellkept.types.transfers import Progress, Transfer

FILE = "wellkept-facts.jsonl"
_BATCH = 1_000

Line = tuple[str, FactInput, str]
"""Where it is, the fact, and the id that it had."""


def export_facts(conn: Connection, view: View, space: Space) -> bytes:
    held = read.ENTRIES.where(entries.c.space_id == space.id, entries.c.kind == "fact", sees(view))
    rows = conn.execute(held.order_by(entries.c.id)).all()
    topics = {note.id for note in read.by_ids(conn, view, list({row.parent_id for row in rows if row.parent_id}))}
    lines = []
    for row in rows:
        fields = {name: getattr(row, name) for name in ("id", "text", "key", "at", "tags", "metadata", "expires")}
        fields["under"] = paths.display(None, row.path) if row.parent_id in topics else None
        given = {name: value for name, value in fields.items() if value is not None}
        lines.append(json.dumps(given, ensure_ascii=False, default=lambda moment: moment.isoformat()) + "\n")
    return "".join(lines).encode()


def import_facts(caller: Caller, file: Path, space: str | None, report: Transfer, progress: Progress | None) -> None:
    """Adds the facts that the space lacks. One that it has, or had, stays as it is."""

    def store(batch: Sequence[Line]) -> None:
        differing: set[str] = set()

        def plan(conn: Connection, view: View) -> list[Change]:
            changes = facts.plan_saves(conn, view, [item for _, item, _ in batch], space)
            if len({change.identity for change in changes}) < len(changes):
                raise Invalid("These lines repeat a fact.")  # Halving the batch puts them in separate ones.
            same_id = entries.c.id.in_([old_id for _, _, old_id in batch]) & (
                entries.c.space_id == view.space(space).id
            )
            earlier = {row.id for row in conn.execute(read.ENTRIES.where(same_id, ever_saw(view)))}
            differing.clear()
            for (place, _, old_id), change in zip(batch, changes, strict=True):
                if change.base.content != change.content if change.base else old_id in earlier:
                    differing.add(place)
            return [change for (place, _, _), change in zip(batch, changes, strict=True) if place not in differing]

        receipts = iter(write(caller, plan).receipts)
        for place, _, _ in batch:
            if place in differing:
                report.skip(place, "The store has another version of this fact, which stays. Correct it there.")
            else:
                report.count(place, next(receipts).outcome)

    try:
        lines = _parse(files.decode(file.read_bytes())[0], report)
    except (Error, OSError) as error:
        report.skip(FILE, str(error))
        return
    for number, batch in enumerate(chunks(lines, _BATCH)):
        store_or_skip(batch, store, lambda line, reason: report.skip(line[0], reason))
        if progress:
            progress(number * _BATCH + len(batch), len(lines))


def _parse(text: str, report: Transfer) -> list[Line]:
    fact, fields = TypeAdapter(FactInput), TypeAdapter(dict[str, Any])
    lines = []
    # Not splitlines(), which also splits at separators that JSON leaves unescaped.
    for number, line in enumerate(
        text.removeprefix("\ufeff").replace("\r", "\n" if "\n" not in text else "").split("\n"), 1
    ):
        if line.strip():
            try:
                given = fields.validate_json(line)
                old_id = str(given.pop("id", ""))
                lines.append((f"{FILE}:{number}", fact.validate_python(given), old_id if old_id.isalnum() else ""))
            except ValidationError as error:
                report.skip(f"{FILE}:{number}", f"It is not a fact: {error.errors()[0]['msg']}.")
    return lines
