"""What backup, restore and the doctor report."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Backup:
    path: str
    taken_at: datetime
    entries: int
    rows: int
    bytes: int


@dataclass(frozen=True)
class Restored:
    store: str
    taken_at: datetime
    entries: int
    entries_erased_again: int
    """Entries in the backup that this store has erased since it was taken."""
    people_erased_again: int


@dataclass(frozen=True)
class Finding:
    problem: str
    count: int
    state: Literal["repaired", "repairable", "damaged", "warning"]
    examples: list[str] = field(default_factory=list)
    """Ids and names, never stored text."""


@dataclass(frozen=True)
class Checkup:
    store: str
    entries: int
    findings: list[Finding]
    healthy: bool
    """Whether nothing is left that is damaged or needs repair."""
