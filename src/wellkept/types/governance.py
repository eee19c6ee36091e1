"""What administrators are told: ids, labels and counts, and never what a private space holds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from wellkept.types.records import Blocked, Revision
from wellkept.types.vocabulary import Kind, LearningMode, Preset, Role, SpaceKind

RetainedKind = Literal["fact", "note", "claim", "document", "conversation"]


@dataclass(frozen=True)
class SpaceInfo:
    id: str
    slug: str
    name: str
    kind: SpaceKind
    entries: int
    review: bool
    second_approver: bool
    quota: int | None


@dataclass(frozen=True)
class Configuration:
    """Of the organization, and of the workspace that the handle is in."""

    memory: bool
    learning_mode: LearningMode
    limits: dict[str, int]
    webhook: str | None


@dataclass(frozen=True)
class Person:
    user: str
    name: str | None
    standing: Literal["guest", "member", "admin"]
    disabled: bool
    created_at: datetime


@dataclass(frozen=True)
class Agent:
    agent: str
    preset: Preset
    disabled: bool
    created_at: datetime


@dataclass(frozen=True)
class Grant:
    space: str
    role: Role | Literal["guest", "none"]
    """"guest" is the default that a new user gets. "none" shuts an agent out of a space."""
    user: str | None
    agent: str | None
    folder: str | None


@dataclass(frozen=True)
class Explanation:
    reads: bool
    writes: bool
    reasons: list[str]


@dataclass(frozen=True)
class AuditEvent:
    id: str
    at: datetime
    action: str
    user: str | None
    agent: str | None
    run: str | None
    space: str | None
    target: str | None
    """The id of an entry or the like, or the label of a person or an agent."""
    version: int | None


@dataclass(frozen=True)
class RetentionRule:
    id: str
    space: str | None
    kind: RetainedKind | None
    keep_days: int | None
    delete_days: int | None


@dataclass(frozen=True)
class Hold:
    id: str
    target: Literal["organization", "space", "person", "entry"]
    name: str
    reason: str
    created_at: datetime


@dataclass(frozen=True)
class JobInfo:
    id: str
    kind: str
    state: Literal["queued", "running", "failed"]
    attempts: int
    progress: float | None
    error: str | None
    run_at: datetime
    created_at: datetime


@dataclass(frozen=True)
class ExportedEntry:
    id: str
    kind: Kind
    space: str
    status: str
    key: str | None
    conversation: str | None
    revisions: list[Revision]
    details: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Supplied:
    """What a person gave to company research."""

    name: str | None
    """A file's. Their private context has none."""
    text: str


@dataclass(frozen=True)
class PersonExport:
    person: Person
    grants: list[Grant]
    entries: list[ExportedEntry]
    """Their private entries whole, and the revisions that they wrote in shared spaces."""
    events: list[AuditEvent]
    withheld: int
    """How many of their entries are left out, because whoever asked may not read them."""
    research: list[Supplied]
    """Only in a person's own export."""


@dataclass(frozen=True)
class Mention:
    id: str
    kind: Kind
    space: str
    statement: str | None
    """None if whoever asked may not read it."""


@dataclass(frozen=True)
class PersonErasure:
    status: Literal["preview", "erased", "blocked"]
    """With "blocked", all that could be erased was, and the person stays, disabled, until the rest can be."""
    private: dict[str, int]
    """How many of their private entries go, by kind."""
    derived: list[str]
    """Shared entries that were learned from their private material, and go with it."""
    anonymized: int
    """How many shared revisions stay, with no author."""
    mentions: list[Mention]
    """Shared entries that name them. These stay until someone decides on each."""
    blocked: list[Blocked]
