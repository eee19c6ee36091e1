"""The facts of an exported folder: one JSON object to a line."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from wellkept.access.sight import ever_saw, sees
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import facts, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.writing.write import write
from wellkept.sources import files
from wellkept.sources.batches import store_or_skip
from wellkept.sources.mirrors import Mirror, Mirrored
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries
from wellkept.types import paths
from wellkept.types.errors import Invalid
from wellkept.types.ids import digest
from wellkept.types.inputs import FactInput
from wellkept.types.records import Receipt
from wellkept.types.transfers import Progress, Transfer

FILE = "wellkept-facts.jsonl"
_BATCH = 1_000


class _Line(NamedTuple):
    place: str
    fact: FactInput
    old_id: str
    digest: str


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


def import_facts(
    caller: Caller, data: bytes, space: str | None, mirror: Mirror, report: Transfer, progress: Progress | None
) -> None:
    """Adds the facts that the space lacks. One that it has, or had, stays as it is."""
    # A fact gets a new id here, so only this shows that a line's fact has since been corrected or archived.
    by_line = mirror.part(FILE)
    with caller.reading() as (conn, _):
        imported = by_line.load(conn)

    def store(batch: Sequence[_Line]) -> None:
        taken: dict[str, _Line] = {}

        def plan(conn: Connection, view: View) -> list[Change]:
            changes = facts.plan_saves(conn, view, [line.fact for line in batch], space)
            if len({change.identity for change in changes}) < len(changes):
                raise Invalid("These lines repeat a fact.")  # Halving the batch puts them in separate ones.
            named = entries.c.org_id == view.org_id, entries.c.id.in_([line.old_id for line in batch])
            here = read.point_lookup(ever_saw(view) & (entries.c.space_id == view.space(space).id))
            earlier = set(conn.scalars(select(entries.c.id).where(*named, here)))
            taken.clear()
            for line, change in zip(batch, changes, strict=True):
                is_new = line.old_id not in earlier and line.digest not in imported
                if change.base.content == change.content if change.base else is_new:
                    taken[line.place] = line
            return [change for line, change in zip(batch, changes, strict=True) if line.place in taken]

        def remember(conn: Connection, view: View, receipts: list[Receipt]) -> None:
            made = [(line, r) for line, r in zip(taken.values(), receipts, strict=True) if r.outcome == "created"]
            by_line.keep(conn, [Mirrored(line.digest, "", receipt.id, receipt.version) for line, receipt in made])

        receipts = iter(write(caller, plan, then=remember).receipts)
        for line in batch:
            if line.place in taken:
                report.count(line.place, next(receipts).outcome)
            else:
                report.skip(line.place, "The store has another version of this fact, which stays. Correct it there.")

    skipped_before = len(report.skipped)
    lines = _parse(files.plain_text(data), report)
    for number, batch in enumerate(chunks(lines, _BATCH)):
        store_or_skip(batch, store, lambda line, reason: report.skip(line.place, reason))
        if progress:
            progress(number * _BATCH + len(batch), len(lines))
    if len(report.skipped) == skipped_before:  # The store lacks nothing in the file, so an export may replace it.
        with caller.writing() as (conn, _):
            mirror.keep(conn, [Mirrored(FILE, digest(data))])


def _parse(text: str, report: Transfer) -> list[_Line]:
    fact, fields = TypeAdapter(FactInput), TypeAdapter(dict[str, Any])
    lines = []
    # Not splitlines(), which also splits at separators that JSON leaves unescaped.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"{FILE}:{number}"
            try:
                given = fields.validate_json(line)
                old_id = str(given.pop("id", ""))
                parsed = fact.validate_python(given)
                lines.append(_Line(place, parsed, old_id if old_id.isalnum() else "", digest(line.strip())))
            except ValidationError as error:
                report.skip(place, f"It is not a fact: {error.errors()[0]['msg']}.")
    return lines
