"""What the public API says about a conversation."""

from dataclasses import dataclass
from datetime import datetime

from wellkept.types.vocabulary import AgentAccess, Scope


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
