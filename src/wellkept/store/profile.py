"""memory.profile"""

from wellkept.entries import read
from wellkept.entries.curation import curated
from wellkept.search.selection import Selection
from wellkept.store.operations import Namespace, operation
from wellkept.types.inputs import Version
from wellkept.types.records import Entry, Receipt


class Profile(Namespace):
    """The organization's identity, which comes first in every prompt block."""

    prefix = "profile."

    @operation()
    def get(self) -> Entry | None:
        """Read the profile, if there is one."""
        with self._caller.reading() as (conn, view):
            return next(iter(read.listing(conn, view, Selection(frozenset({"profile"})), None, 1)), None)

    @operation(writes=True)
    def set(
        self,
        text: str,
        *,
        reason: str | None = None,
        version: Version | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Write the profile. Unless you review the organization's space, this is a proposal."""
        return curated.save_text(self._caller, "profile", text, None, curated.Request(None, version, reason))
