"""What the public API says about a conversation."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from wellkept.types.records import Entry
from wellkept.types.vocabulary import AgentAccess, Scope

SegmentState = Literal["open", "imported", "summarizing", "learning", "done", "failed"]


@dataclass(frozen=True)
class Conversation:
    id: str
    label: str
    agent: str | None
    scope: Scope
    agent_access: AgentAccess
    messages: int
    created_at: datetime
    updated_at: datetime
    attentive: bool = False


@dataclass(frozen=True)
class Segment:
    """A stretch of a conversation, which is summarized and learned from as one."""

    number: int
    state: SegmentState
    tokens: int
    last_message_at: datetime
    detail: str | None = None
    """Why it failed or is waiting, or what was left unlearned."""


@dataclass(frozen=True)
class ConversationStatus:
    conversation: Conversation
    summarizing: bool
    failed: bool
    segments: list[Segment]
    """The latest hundred, oldest first."""


@dataclass(frozen=True)
class Window:
    """What a model needs to carry on a conversation."""

    summaries: list[Entry]
    messages: list[Entry]
    """Those after the last summary."""
    summarizing: bool
