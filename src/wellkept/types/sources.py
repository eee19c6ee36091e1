"""Folders and drives that are synced into a space."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from wellkept.types.transfers import Skipped

SourceKind = Literal["folder", "drive"]


@dataclass
class SyncCounts:
    created: int = 0
    updated: int = 0
    moved: int = 0
    archived: int = 0
    proposed: int = 0

    def count(self, outcome: str) -> None:
        """Add a receipt's outcome, if it is a change."""
        if (name := "created" if outcome == "restored" else outcome) in vars(self):
            setattr(self, name, getattr(self, name) + 1)


@dataclass(frozen=True)
class Connected:
    """A source and how its last sync went. It never holds the credentials."""

    id: str
    kind: SourceKind
    location: str
    """A folder's path, or the id of a Drive folder."""
    space: str
    folder: str
    """Where its documents are, as `documents.list` takes it."""
    audience: str
    """Who can read what it brings in."""
    minutes: int
    """Between syncs. With 0, it syncs only when asked."""
    state: Literal["waiting", "syncing", "synced", "failed"]
    documents: int
    synced_at: datetime | None = None
    last_sync: SyncCounts | None = None
    error: str | None = None
    skipped: int = 0
    problems: list[Skipped] = field(default_factory=list)
    """The first hundred of the skipped files, each with its reason."""


@dataclass
class Linked:
    """What one pass over a linked folder changed on each side."""

    notes: SyncCounts = field(default_factory=SyncCounts)
    files: SyncCounts = field(default_factory=SyncCounts)
    """Here `archived` counts the files that were deleted because their notes were archived."""
    conflicts: dict[str, str] = field(default_factory=dict)
    """A file that both sides edited -> the note that now holds the store's text."""
    skipped: list[Skipped] = field(default_factory=list)


@dataclass(frozen=True)
class AllowedFolder:
    path: str
    space: str | None
    """The id of the space whose managers may connect it. With none, only administrators may."""
