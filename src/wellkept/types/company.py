"""What learning from the website and company research take and report."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from wellkept.types.records import Blocked

StudyState = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Consulted:
    """A page or a file that a run read, or tried to."""

    title: str
    url: str | None = None
    """None for a file."""
    problem: str | None = None
    """Why it could not be read."""
    notice: str | None = None


@dataclass(frozen=True)
class Finding:
    text: str
    quote: str
    topic: str
    source: str
    """The page's URL, or the file's name."""
    url: str | None
    fact: str
    """The id of the entry."""
    outcome: Literal["published", "proposed", "known", "corrected"]
    """What the run did. "corrected" means that someone's correction of this statement was left standing."""


@dataclass(frozen=True)
class Study:
    """One run of website learning or of research."""

    id: str
    name: str
    website: str
    state: StudyState
    method: str
    """"extractive", or the model."""
    active: bool
    """It is the latest that completed."""
    started_by: str | None
    started_at: datetime
    completed_at: datetime | None
    problem: str | None
    """Why it failed, or what it waits for."""


@dataclass(frozen=True)
class Report:
    run: Study
    focus: str
    findings: list[Finding]
    sources: list[Consulted]
    open_questions: list[str]


@dataclass(frozen=True)
class WebsiteStatus:
    website: str | None
    ask: bool
    """Whether onboarding should still ask for the website."""
    last: Report | None


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes


@dataclass(frozen=True)
class ResearchSettings:
    provider: str | None
    """The model and the host that would receive the material. None for the extractive method."""
    approved: bool
    obstacle: str | None
    """Why research can't start now."""


@dataclass(frozen=True)
class Disclosure:
    """What a person reads before they confirm. Nothing has been fetched or sent yet."""

    id: str
    provider: str | None
    statements: list[str]
    """Who receives what, and what is published. Show every one."""
    confirmation: str
    """Stands for exactly this request and these statements."""


@dataclass(frozen=True)
class ReportDeletion:
    status: Literal["deleted", "blocked"]
    blocked: list[Blocked]
    facts: list[str]
    """The ids of the facts and proposals that stay."""
    remains: list[str]
    """What is left, in sentences."""
