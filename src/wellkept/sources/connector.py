"""What a sync needs from each kind of source."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class SourceFile:
    id: str
    path: str
    """Relative to the source's root."""
    fingerprint: str
    """Changes whenever the content does."""
    size: int = 0
    export_as: str | None = None


@dataclass(frozen=True)
class Listing:
    files: list[SourceFile]
    removed: Collection[str] | None = None
    """The ids that are gone, in a listing of changes. None in a listing of everything."""
    incomplete: str | None = None
    """Why files may be missing from it. Such a listing removes nothing."""
    bare: bool = False
    """The source holds nothing at all, which is also how a disk that is not mounted looks."""
    cursor: dict[str, Any] = field(default_factory=dict)


class Connector(Protocol):
    def list(self, cursor: dict[str, Any]) -> Listing:
        """With an empty cursor, everything."""

    def fetch(self, file: SourceFile) -> bytes:
        """Unavailable stops the sync. Any other Error skips this file."""

    def close(self) -> None: ...
