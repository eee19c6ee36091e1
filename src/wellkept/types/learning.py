"""The controls on background learning, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, get_args

from wellkept.types.records import Receipt

LearningSource = Literal["conversations", "imports", "website", "research"]
Autonomy = Literal["ask", "drafts", "full"]

SECTION = "learning"


@dataclass(frozen=True)
class LearningPolicy:
    """What an organization's administrators have decided."""

    enabled: bool = True
    sources: list[LearningSource] = field(default_factory=lambda: list(get_args(LearningSource)))
    daily_tokens: int = 1_000_000
    segment_tokens: int = 6_000
    idle_hours: float = 5.0

    @classmethod
    def of(cls, org_settings: Mapping[str, Any]) -> "LearningPolicy":
        return cls(**org_settings.get(SECTION, {}))


@dataclass(frozen=True)
class LearningSettings:
    policy: LearningPolicy
    method: str
    """"extractive", or the model that this process uses."""
    participating: bool


@dataclass(frozen=True)
class LearningWorker:
    """The mandate under which learning may write to one shared space."""

    space: str
    owner: str
    service: str
    """The agent label that its writes carry."""
    autonomy: Autonomy
    sources: list[LearningSource]
    skills: bool
    activated_at: datetime


@dataclass(frozen=True)
class ModelUsage:
    day: date
    model: str
    purpose: str
    requests: int
    failures: int
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Learned:
    receipt: Receipt
    method: str
    quote: str | None
    """None once the message has been erased."""
    message: str | None
