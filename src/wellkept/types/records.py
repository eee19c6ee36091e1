"""What the public API returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from wellkept.types.vocabulary import Action, Kind, Origin, Role, Scope, SpaceKind

Status = Literal["active", "archived", "forgotten", "expired", "proposed", "rejected", "blocked", "erased"]
Outcome = Literal[
    "created", "updated", "unchanged", "moved", "archived", "forgotten", "restored",
    "overridden", "hidden", "proposed", "skipped",
]  # fmt: skip


@dataclass(frozen=True)
class Source:
    """Where a revision's text came from. `ref` is an id or a URL, and never quotes the text."""

    kind: str
    ref: str


@dataclass(frozen=True)
class Evidence:
    """A quote from one version of another entry. It goes when that entry is erased."""

    id: str
    version: int
    quote: str = ""


@dataclass(frozen=True)
class Entry:
    id: str
    kind: Kind
    text: str
    version: int
    status: Status
    space: str
    audience: SpaceKind
    digest: str
    created_at: datetime
    updated_at: datetime
    origin: Origin
    author: str | None = None
    agent: str | None = None
    source: Source | None = None
    key: str | None = None
    path: str | None = None
    description: str | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    at: datetime | None = None
    expires: datetime | None = None
    conversation: str | None = None
    """The id of a message's or a summary's conversation."""
    details: dict[str, Any] = field(default_factory=dict)
    """What is particular to the kind, such as a message's role or a skill's files."""


@dataclass(frozen=True)
class Revision:
    id: str
    version: int
    action: Action
    text: str
    digest: str
    created_at: datetime
    origin: Origin
    author: str | None = None
    agent: str | None = None
    source: Source | None = None
    run: str | None = None
    reason: str | None = None
    path: str | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Citation:
    """The place of a passage: `start` and `end` are character offsets in that revision's text."""

    title: str
    revision: int
    start: int
    end: int
    page: int | None = None
    heading: str | None = None


@dataclass(frozen=True)
class Hit:
    id: str
    kind: Kind
    text: str
    score: float
    version: int
    space: str
    at: datetime
    """The event time if one was given, else when this version was saved."""
    path: str | None = None
    ref: str | None = None
    key: str | None = None
    speaker: str | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    reviewed: bool = False
    citation: Citation | None = None
    explanation: dict[str, float] | None = None


@dataclass(frozen=True)
class Receipt:
    """What a write did. `status` is the state that it left, and `outcome` is how it got there."""

    id: str
    version: int
    kind: Kind
    statement: str
    space: str
    audience: SpaceKind
    status: Status
    outcome: Outcome
    path: str | None = None
    proposal: str | None = None
    similar: list[Hit] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    also: list[str] = field(default_factory=list)
    """The ids of the other notes that changed with this one, when a folder is moved or archived."""
    changed: bool = False
    """In a receipt that is looked up later: whether the entry has changed since."""

    @property
    def text(self) -> str:
        return self.statement


@dataclass(frozen=True)
class Blocked:
    id: str
    reason: str


@dataclass(frozen=True)
class Erasure:
    status: Literal["erased", "blocked"]
    erased: list[str]
    blocked: list[Blocked]
    copies: list[str] = field(default_factory=list)
    """Entries that may say the same and stay: shared copies, what it was learned from or into, and archived ones."""


@dataclass(frozen=True)
class Note:
    id: str | None
    """None for a generated index."""
    path: str
    text: str
    """The note's own text, then the facts that are filed under it."""
    own_text: str
    version: int
    description: str | None = None
    facts: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class Listed:
    """A note or a folder in a listing."""

    path: str
    kind: Literal["note", "folder"]
    description: str | None = None
    id: str | None = None
    version: int | None = None
    notes: int | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True)
class SpaceAccess:
    slug: str
    name: str
    kind: SpaceKind
    role: Role
    """The best role in any part of the space."""
    folders: list[str] | None = None
    """Set when only these folders are granted."""


@dataclass(frozen=True)
class Identity:
    """Who a handle acts for, and what it may do."""

    org: str
    workspace: str
    user: str | None
    name: str | None
    agent: str | None
    scope: Scope
    admin: bool
    home: str
    """The slug of the space that writes go to."""
    spaces: list[SpaceAccess]
    reads: bool
    writes: bool
    proposes: bool


@dataclass(frozen=True)
class Included:
    """One entry in a prompt block."""

    id: str
    kind: Kind
    version: int
    section: str
    reason: str


@dataclass(frozen=True)
class Context:
    text: str
    tokens: int
    included: list[Included]
    memories: list[Hit]
    omitted: dict[str, int]
    """How many relevant items of each section did not fit."""
    degraded: str | None = None

    def __str__(self) -> str:
        return self.text
