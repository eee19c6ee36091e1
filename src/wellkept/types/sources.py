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


@dataclass(frozen=True)
class AllowedFolder:
    path: str
    space: str | None
    """The id of the space whose managers may connect it. With none, only administrators may."""
