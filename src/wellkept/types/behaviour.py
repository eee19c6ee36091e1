"""Skills and claims, as the public API returns and takes them."""

from dataclasses import dataclass
from datetime import datetime
from typing import NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from wellkept.types.inputs import Version
from wellkept.types.proposals import Cited
from wellkept.types.records import Status
from wellkept.types.vocabulary import Kind


@dataclass(frozen=True)
class Skill:
    id: str
    name: str
    description: str
    when_to_use: str | None
    category: str | None
    tags: list[str]
    space: str
    """A space's slug, or "system"."""
    system: bool
    """It ships with Wellkept, and is read-only."""
    status: Status
    replaced: bool
    """For this reader, a nearer skill of the same name takes its place."""
    version: int
    updated_at: datetime | None
    loads: int
    """How often it was loaded, which says nothing of how well the work went."""
    last_loaded_at: datetime | None


@dataclass(frozen=True)
class FullSkill(Skill):
    text: str
    """SKILL.md exactly, or the other file that was asked for."""
    instructions: str
    examples: list[str]
    files: list[str]
    allowed_tools: str | None
    """Kept as it was written. It grants nothing."""


@with_config(ConfigDict(extra="forbid"))
class EvidenceInput(TypedDict):
    id: str
    quote: NotRequired[str | None]
    version: NotRequired[Version | None]


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    version: int
    space: str
    key: str | None
    tags: list[str]
    reviewed_at: datetime
    evidence: list[Cited]
    flagged: bool
    """Its evidence has changed or gone since it was cited, so it needs another review."""


@dataclass(frozen=True)
class Overlap:
    """The same material in two entries of different kinds."""

    id: str
    kind: Kind
    other_id: str
    other_kind: Kind
    other_text: str
