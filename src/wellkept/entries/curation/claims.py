"""Claims: curated statements with their evidence, flagged for another review when that evidence changes."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.curation import curated
from wellkept.entries.reviewing import evidence
from wellkept.entries.writing.write import write_one
from wellkept.search.selection import Selection
from wellkept.types.behaviour import Claim, EvidenceInput
from wellkept.types.records import Entry, Receipt
from wellkept.types.results import Page

_PAGE = 500


def find(conn: Connection, view: View, claim_id: str) -> Any:
    row = read.find(conn, view, claim_id)
    if row.kind != "claim":
        raise read.missing()
    return row


def described(conn: Connection, view: View, rows: Sequence[Entry]) -> list[Claim]:
    cited = evidence.of_claims(conn, view, {row.id: row.details or None for row in rows})
    sources = evidence.Sources(conn, view, [each for many in cited.values() for each in many])
    return [
        Claim(
            id=row.id,
            text=row.text,
            version=row.version,
            space=row.space,
            key=row.key,
            tags=row.tags,
            reviewed_at=row.updated_at,
            evidence=[sources.seen(each) for each in cited[row.id]],
            flagged=not all(map(sources.holds, cited[row.id])),
        )
        for row in rows
    ]


def flagged_among(conn: Connection, view: View, ids: Sequence[str]) -> set[str]:
    found = [read.to_entry(view, row) for row in read.by_ids(conn, view, ids)]
    return {claim.id for claim in described(conn, view, found) if claim.flagged} if found else set()


def listing(
    conn: Connection, view: View, space: str | None, flagged: bool, cursor: str | None, limit: int
) -> Page[Claim]:
    selection, found = Selection.of(view, kinds=["claim"], space=space), list[Claim]()
    while True:
        page = read.listing(conn, view, selection, cursor, _PAGE if flagged else limit + 1)
        found += [claim for claim in described(conn, view, page) if claim.flagged or not flagged]
        if len(found) > limit or (cursor := page.cursor) is None:
            return Page(found[:limit], found[limit - 1].id if len(found) > limit else None)


def reaffirm(caller: Caller, claim_id: str, given: Sequence[EvidenceInput] | None, reason: str | None) -> Receipt:
    """With no evidence given, it cites whichever of its quotes are still in their sources."""

    def plan(conn: Connection, view: View) -> list[Change]:
        row = find(conn, view, claim_id)
        cited = evidence.cite(conn, view, _still_quoted(conn, view, row) if given is None else given)
        content = curated.citing(view, Content.of(row), cited)
        return [Change.to(read.to_base(view, row), "save", content, named=True, reason=reason, evidence=cited)]

    return write_one(caller, plan)


def _still_quoted(conn: Connection, view: View, claim: Any) -> list[EvidenceInput]:
    earlier = evidence.of_claims(conn, view, {claim.id: claim.details})[claim.id]
    texts = {row.id: row.text for row in read.by_ids(conn, view, [each.id for each in earlier])}
    kept = (each for each in earlier if each.id in texts and evidence.is_quoted(each.quote, texts[each.id]))
    return [EvidenceInput(id=each.id, quote=each.quote) for each in kept]
