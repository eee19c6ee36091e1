"""Runs, their frozen references, and what undoing did."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from wellkept.types.records import Blocked, Receipt, Source
from wellkept.types.vocabulary import Action, Kind, Scope

RunStatus = Literal["running", "succeeded", "failed", "cancelled"]
Absence = Literal["archived", "forgotten", "expired", "overridden", "erased", "revoked", "replaced"]


@dataclass(frozen=True)
class Reference:
    id: str
    kind: Kind
    version: int
    section: str
    digest: str | None
    """None once the entry is erased, or closed to this reader."""


@dataclass(frozen=True)
class Run:
    id: str
    status: RunStatus
    attempt: int
    user: str | None
    agent: str | None
    scope: Scope
    created_at: datetime
    ended_at: datetime | None
    references: list[Reference] = field(default_factory=list)
    """What was selected at admission. Lists of runs leave this empty."""
    degraded: str | None = None


@dataclass(frozen=True)
class LeftOut:
    id: str
    kind: Kind
    reason: Absence


@dataclass(frozen=True)
class Prompt:
    text: str
    tokens: int
    left_out: list[LeftOut]
    """References that can no longer be used."""
    omitted: dict[str, int]
    """How many items of each section did not fit at admission."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Written:
    """One revision that a run, a source or an agent wrote."""

    id: str
    kind: Kind
    version: int | None
    """None for a proposal that is still waiting."""
    action: Action
    statement: str
    space: str
    path: str | None
    agent: str | None
    run: str | None
    source: Source | None
    at: datetime


@dataclass(frozen=True)
class Undone:
    reverted: list[Receipt]
    """Where an undo needs a review that this person can't give, its receipt is a proposal."""
    rejected: list[str]
    """The ids of the proposals that were still waiting."""
    skipped: list[Blocked]
