"""memory.instructions"""

import builtins

from wellkept.entries import read
from wellkept.entries.curation import curated, overlaps
from wellkept.search.selection import Selection
from wellkept.store.operations import Namespace, operation
from wellkept.types.behaviour import Overlap
from wellkept.types.inputs import Version
from wellkept.types.records import Entry, Receipt


class Instructions(Namespace):
    """Short rules that always apply. Correct, archive and restore one by its id, like any entry."""

    prefix = "instructions."

    @operation(writes=True)
    def add(
        self,
        text: str,
        *,
        key: str | None = None,
        reason: str | None = None,
        version: Version | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Add a rule, or replace the one with this key. In the space "workspace", it reaches every agent."""
        return curated.save_text(self._caller, "instruction", text, key, curated.Request(space, version, reason))

    @operation()
    def list(self, *, space: str | None = None, archived: bool = False) -> builtins.list[Entry]:
        """List the instructions that apply here, oldest first."""
        with self._caller.reading() as (conn, view):
            selection = Selection.of(view, kinds=["instruction"], space=space)
            return read.listing(conn, view, selection, None, view.limits.space, archived=archived)[::-1]

    @operation()
    def overlaps(self) -> builtins.list[Overlap]:
        """Find instructions, skills and profile text that are also kept as another kind."""
        return overlaps.everywhere(self._caller)
