"""memory.proposals"""

import builtins
from typing import Literal

from wellkept.entries.curation import curated, skills
from wellkept.entries.markdown import frontmatter
from wellkept.entries.reviewing import proposals, review, undo, validation
from wellkept.store.operations import Namespace, operation
from wellkept.types.errors import Invalid
from wellkept.types.inputs import PageSize, Version
from wellkept.types.proposals import Proposal, ProposalStatus, Review
from wellkept.types.records import Erasure, Receipt
from wellkept.types.results import Page
from wellkept.types.vocabulary import Kind


class Proposals(Namespace):
    """Changes that wait for a person."""

    prefix = "proposals."

    @operation(writes=True)
    def propose(
        self,
        kind: Literal["skill", "instruction", "claim", "profile"],
        text: str,
        reason: str,
        *,
        name: str | None = None,
        description: str | None = None,
        version: Version | None = None,
        evidence: builtins.list[str] | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Propose a change. A skill's text is its instructions, or a whole SKILL.md. `evidence` is entries' ids."""
        request = curated.Request(space, version, reason, [{"id": each} for each in evidence or ()], propose=True)
        if kind != "skill":
            return curated.save_text(self._caller, kind, text, name, request)
        if "name" in frontmatter.split(text)[0]:
            return skills.write(self._caller, text, None, request)
        if name is None:
            raise Invalid("A skill needs a name and a description. Give both, or a whole SKILL.md as the text.")
        return skills.save(self._caller, name, description, text, request)

    @operation()
    def list(
        self,
        *,
        status: ProposalStatus | None = "pending",
        kinds: builtins.list[Kind] | None = None,
        space: str | None = None,
        cursor: str | None = None,
        limit: PageSize = 100,
    ) -> Page[Proposal]:
        """List the proposals that you made or may decide, newest first."""
        with self._caller.reading() as (conn, view):
            return proposals.listing(conn, view, status, kinds, space, cursor, limit)

    @operation()
    def count(self) -> int:
        """How many proposals are waiting, of those that you made or may decide."""
        with self._caller.reading() as (conn, view):
            return proposals.count_pending(conn, view)

    @operation()
    def get(self, id: str) -> Review:
        """Read a proposal in full: before and after, the diff, its evidence, its checks and its digest."""
        return validation.review_of(self._caller, id)

    @operation(writes=True)
    def approve(self, id: str, digest: str, *, note: str | None = None) -> Receipt:
        """Apply the proposal that you read. It fails if that, or what it changes, has changed. Only people can."""
        return review.approve(self._caller, id, digest, note)

    @operation(writes=True)
    def reject(self, id: str, *, note: str | None = None) -> Proposal:
        """Turn a proposal down, or withdraw your own. Its author can read the note."""
        return review.reject(self._caller, id, note)

    @operation(writes=True)
    def undo(self, id: str) -> Receipt:
        """Take back a change that was approved, or that autonomous mode activated."""
        return undo.undo_proposal(self._caller, id)

    @operation(writes=True)
    def erase(self, id: str) -> Erasure:
        """Delete a waiting or rejected proposal and its text, for good."""
        return review.erase_proposal(self._caller, id)
