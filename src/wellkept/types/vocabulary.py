"""The closed sets of names that every layer shares."""

from typing import Literal, get_args

Kind = Literal["fact", "note", "claim", "document", "summary", "message", "instruction", "skill", "profile"]
Scope = Literal["workspace", "user", "session", "off"]
AgentAccess = Literal["session", "user", "workspace"]
SpaceKind = Literal["organization", "department", "project", "workspace", "personal", "session"]
Role = Literal["reader", "writer", "reviewer", "manager"]
Preset = Literal["default", "personal", "managed", "read-only", "delegated"]
Origin = Literal["person", "agent", "import", "learning"]
LearningMode = Literal["off", "review", "autonomous"]
Action = Literal["save", "move", "archive", "forget", "restore"]

KINDS: frozenset[Kind] = frozenset(get_args(Kind))
KNOWLEDGE: frozenset[Kind] = frozenset({"fact", "note", "claim", "document"})
BEHAVIOUR: frozenset[Kind] = frozenset({"instruction", "skill", "profile"})
HISTORY: frozenset[Kind] = frozenset({"message", "summary"})
PRIVATE_SPACES: frozenset[SpaceKind] = frozenset({"personal", "session"})
