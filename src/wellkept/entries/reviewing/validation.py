"""What a reviewer is shown: the change in full, its evidence, and whether it can still be applied."""

import difflib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, named_by_text
from wellkept.entries.curation import overlaps, skill_format
from wellkept.entries.markdown import folders, notes
from wellkept.entries.reviewing import evidence, proposals
from wellkept.entries.writing.checks import checked
from wellkept.entries.writing.consequences import length_of_instructions
from wellkept.entries.writing.policy import OUTSIDE_SOURCES
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.errors import Error
from wellkept.types.proposals import Check, Review
from wellkept.types.vocabulary import BEHAVIOUR

REMOVALS = ("archive", "forget")
# difflib is quadratic at worst, so longer stretches are shown as replaced whole.
_MOST_LINES_COMPARED = 3_000


def review_of(caller: Caller, proposal_id: str) -> Review:
    with caller.reading() as (conn, view):
        row = proposals.find(conn, view, proposal_id)
        cited = evidence.of_revisions(conn, view, [row.id])[row.id]
        proposal = proposals.to_proposal(view, row, cited)
        if proposals.is_put_away_from(view, row):
            return Review(**vars(proposal), text="", before=None, after=None, diff="")
        if row.kind == "claim" and not cited:
            cited = evidence.of_claims(conn, view, {row.entry_id: row.details})[row.entry_id]
        sources = evidence.Sources(conn, view, cited)
        earlier = revision_at(conn, view, row.entry_id, proposal.base_version)
        pending = row.state == "pending"
        before = None if earlier is None or earlier.action in REMOVALS else Content.of(earlier)
        checks = list(_checks(conn, view, row, [sources.holds(each) for each in cited])) if pending else []
    after = None if row.action in REMOVALS else Content.of(row)
    if pending and after and row.kind in BEHAVIOUR | {"claim"}:
        checks += [
            Check("overlap", "warning", overlaps.warning(hit)) for hit in overlaps.find(caller, row.kind, row.text)
        ]
    return Review(
        **vars(proposal),
        text=row.text,
        before=None if before is None else before.text,
        after=None if after is None else after.text,
        diff=_diff(_parts(row.kind, before), _parts(row.kind, after)),
        files=skill_format.shown_files(row.details or {}) if row.kind == "skill" else {},
        evidence=[sources.seen(each) for each in cited],
        checks=checks,
    )


def revision_at(conn: Connection, view: View, entry_id: str, version: int) -> Any:
    return conn.execute(select(revisions).filter_by(org_id=view.org_id, entry_id=entry_id, version=version)).first()


def going_with(conn: Connection, view: View, row: Any) -> list[Any]:
    """The proposals for the facts that move, go or come back with this note."""
    if row.kind != "note" or row.action == "save":
        return []
    filed = select(entries.c.id).filter_by(org_id=view.org_id, parent_id=row.entry_id)
    together = proposals.ROWS.where(
        revisions.c.org_id == view.org_id,
        read.point_lookup((revisions.c.state == "pending") & (revisions.c.created_at == row.created_at)),
    )
    ids = conn.scalars(filed).all()
    return [fact for some in chunks(ids) for fact in conn.execute(together.where(revisions.c.entry_id.in_(some)))]


def proposed_note(conn: Connection, view: View, row: Any) -> Any:
    """The proposal for the note that this fact is filed under, if that note has never been active."""
    if row.parent_id is None:
        return None
    note = entries.c.org_id == view.org_id, entries.c.id == row.parent_id, entries.c.status == "proposed"
    return conn.execute(proposals.ROWS.where(*note)).first()


def obstacle(conn: Connection, view: View, row: Any) -> str | None:
    """What has changed under a pending proposal, if anything has."""
    if row.base_version != row.entry_version:
        return (
            f"The {row.kind} has gone from version {row.base_version} to {row.entry_version} since this was proposed."
        )
    if row.kind == "note" and row.action != "save":
        going = going_with(conn, view, row)
        note = read.ever_seen(conn, view, row.entry_id)
        facts = [] if row.action == "restore" else folders.filed(conn, view, [note], "active")
        if {fact.id for fact in facts} - {fact.entry_id for fact in going} or any(
            fact.base_version != fact.entry_version for fact in going
        ):
            return "The facts filed under this note have changed since this was proposed."
    if row.action in REMOVALS:
        return None
    change = _as_change(row)
    filed = row.parent_id is not None and proposed_note(conn, view, row) is None
    if filed and [note.path for note in read.by_ids(conn, view, [row.parent_id])] != [row.path]:
        return "The note that this is filed under has been moved or archived."
    holder = conn.scalar(select(entries.c.id).filter_by(org_id=view.org_id, identity=change.identity))
    if holder not in (None, row.entry_id) and not (row.base_version and named_by_text(row.kind, change.content)):
        return f"The same {row.kind}, or another of this name, has been added since this was proposed."
    if row.kind == "note" and holder is None:
        try:
            notes.check_free(conn, view, change.space, [row.path])
        except Error as error:
            return str(error)
    return None


def _as_change(row: Any) -> Change:
    return Change(row.kind, proposals.space_of(row), Content.of(row), action=row.action)


def _checks(conn: Connection, view: View, row: Any, holding: Sequence[bool]) -> Iterator[Check]:
    try:
        remarks = checked(_as_change(row), view.limits).notices
        if row.kind == "instruction" and row.action not in REMOVALS:
            others = length_of_instructions(conn, view, proposals.space_of(row), but=row.entry_id)
            view.limits.check("instructions", len(row.text) + others)
        yield Check("content", "passed", f"It is a valid {row.kind}, within the limits, and holds no secret.")
        yield from (Check("format", "warning", remark) for remark in remarks)
    except Error as error:
        yield Check("content", "failed", str(error))
    problem = obstacle(conn, view, row)
    yield Check("base", "failed" if problem else "passed", problem or "Nothing that it changes has changed since.")
    if moved := holding.count(False):
        yield Check("evidence", "warning", f"{moved} of its {len(holding)} sources changed after they were cited.")
    elif row.kind == "claim" and not holding and row.action not in REMOVALS:
        yield Check("evidence", "warning", "It cites no evidence.")
    if row.kind in BEHAVIOUR and row.source_kind in OUTSIDE_SOURCES:
        yield Check("source", "warning", "It comes from a website or a document, which anyone may have written.")


def _parts(kind: str, content: Content | None) -> dict[str, str]:
    if content is None:
        return {}
    labels = {name: getattr(content, name) for name in ("key", "path", "tags", "metadata", "at", "expires")}
    lines = (
        f"{name}: {json.dumps(value, ensure_ascii=False, default=str)}\n" for name, value in labels.items() if value
    )
    parts = {"text": content.text, "properties": "".join(lines)}
    if kind == "skill":
        parts |= {f"files/{path}": text for path, text in skill_format.shown_files(content.details).items()}
    return parts


def _diff(before: dict[str, str], after: dict[str, str]) -> str:
    lines: list[str] = []
    for name in before | after:
        old, new = before.get(name, "").splitlines(), after.get(name, "").splitlines()
        if old != new:
            lines += [f"--- before/{name}", f"+++ after/{name}", *_hunks(old, new)]
    return "\n".join(lines)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    start = max(0, _common(old, new) - 3)
    end = max(0, _common(old[start:][::-1], new[start:][::-1]) - 3)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    groups: Any = [[("replace", 0, len(old), 0, len(new))]]
    if max(len(old), len(new)) <= _MOST_LINES_COMPARED:
        groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes()
    for group in groups:
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        yield f"@@ -{start + a + (a_end > a)},{a_end - a} +{start + b + (b_end > b)},{b_end - b} @@"
        for tag, a, a_end, b, b_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[a:a_end])
            yield from ("+" + line for line in new[b:b_end] if tag != "equal")


def _common(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((number for number, (one, other) in pairs if one != other), min(len(old), len(new)))
