"""memory.claims"""

import builtins
from dataclasses import replace

from wellkept.entries import read
from wellkept.entries.change import Content
from wellkept.entries.curation import claims, curated
from wellkept.store.operations import Namespace, operation
from wellkept.types.behaviour import Claim, EvidenceInput
from wellkept.types.inputs import PageSize, Version
from wellkept.types.records import Receipt
from wellkept.types.results import Page

List = builtins.list  # The class has a method of this name.


class Claims(Namespace):
    """Curated knowledge, of which a person reviews every change."""

    prefix = "claims."

    @operation(writes=True)
    def propose(
        self,
        text: str,
        *,
        evidence: List[EvidenceInput] | None = None,
        key: str | None = None,
        tags: List[str] | None = None,
        reason: str | None = None,
        version: Version | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Propose a claim, or a new version of the one with this key. Evidence is an entry's id and a quote."""
        new = Content(text, key, tags=tuple(dict.fromkeys(tags or ())))
        request = curated.Request(space, version, reason, evidence or ())
        return curated.save(
            self._caller,
            "claim",
            new,
            request,
            lambda old: replace(old, text=text, tags=old.tags if tags is None else new.tags),
        )

    @operation()
    def get(self, id: str) -> Claim:
        """Read a claim, with its evidence and whether that still holds."""
        with self._caller.reading() as (conn, view):
            return claims.described(conn, view, [read.to_entry(view, claims.find(conn, view, id))])[0]

    @operation()
    def list(
        self, *, flagged: bool = False, space: str | None = None, cursor: str | None = None, limit: PageSize = 100
    ) -> Page[Claim]:
        """List active claims, newest first. With `flagged`, only those whose evidence has changed."""
        with self._caller.reading() as (conn, view):
            return claims.listing(conn, view, space, flagged, cursor, limit)

    @operation(writes=True)
    def reaffirm(self, id: str, *, evidence: List[EvidenceInput] | None = None, reason: str | None = None) -> Receipt:
        """Propose that a claim stands, on new evidence or on what is left of the old. Approval clears its flag."""
        return claims.reaffirm(self._caller, id, evidence, reason)
