"""Changes that wait for a person, and what a reviewer is shown of them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from wellkept.types.records import Source
from wellkept.types.vocabulary import Action, Kind, Origin

ProposalStatus = Literal["pending", "approved", "rejected", "activated", "undone"]
"""A change is "activated" if autonomous mode applied it with no review."""


@dataclass(frozen=True)
class Proposal:
    id: str
    status: ProposalStatus
    kind: Kind
    action: Action
    statement: str
    space: str
    digest: str
    """Covers everything that approval would apply. Pass it to `approve`."""
    entry_id: str
    base_version: int
    """The version that this changes, or 0 for a new entry."""
    stale: bool
    """The entry has changed since this was proposed, so it can only be rejected."""
    can_approve: bool
    """Whether this reader is someone who may."""
    confirmation: bool
    """An agent's request to share, which nobody but its person sees until they confirm it."""
    origin: Origin
    created_at: datetime
    author: str | None
    agent: str | None
    key: str | None
    path: str | None
    reason: str | None
    source: Source | None
    run: str | None
    reviewer: str | None
    review_note: str | None
    decided_at: datetime | None


@dataclass(frozen=True)
class Check:
    """One validation result. A "failed" one stops approval, and a "warning" does not."""

    name: str
    result: Literal["passed", "warning", "failed"]
    message: str


@dataclass(frozen=True)
class Cited:
    """A piece of evidence, as one reader may see it. Of a "private" one, nothing else is shown."""

    state: Literal["current", "changed", "removed", "private"]
    id: str | None = None
    version: int | None = None
    kind: Kind | None = None
    path: str | None = None
    quote: str = ""


@dataclass(frozen=True)
class Review(Proposal):
    """A proposal in full."""

    text: str
    before: str | None
    """None if the entry was not active."""
    after: str | None
    """None if the entry is put away."""
    diff: str
    """A unified diff of the text, of a skill's files, and of the path, tags and other properties."""
    files: dict[str, str] = field(default_factory=dict)
    evidence: list[Cited] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
