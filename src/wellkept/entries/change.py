"""A change to one entry, as the write path takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from wellkept.access.spaces import Space
from wellkept.search.passages import Passage, cut
from wellkept.types import paths
from wellkept.types.ids import digest
from wellkept.types.records import Evidence, Source
from wellkept.types.text import fold
from wellkept.types.vocabulary import Action, Kind


@dataclass(frozen=True)
class Content:
    """Everything that a revision holds."""

    text: str
    key: str | None = None
    path: str | None = None
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    at: datetime | None = None
    expires: datetime | None = None
    parent_id: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    """What is particular to the kind. `title`, `description`, `pages`, `name` and `role` also inform search."""

    @classmethod
    def of(cls, row: Any) -> "Content":
        return cls(
            row.text, row.key, row.path, tuple(row.tags or ()), row.metadata or {}, row.at, row.expires, row.parent_id,
            row.details or {},
        )  # fmt: skip

    @cached_property
    def digest(self) -> str:
        return digest(self.text)

    @cached_property
    def path_key(self) -> str | None:
        return None if self.path is None else fold(self.path)


@dataclass(frozen=True)
class Base:
    """The entry as its planner read it. If it has changed by the time of the write, the plan is made again."""

    id: str
    kind: Kind
    space: Space
    status: str
    version: int
    content: Content
    conversation_id: str | None = None
    position: int | None = None


@dataclass(frozen=True)
class Override:
    """Marks a change in a private layer as that layer's answer to a fact that it may not change."""

    shared_id: str
    shared_version: int


@dataclass(frozen=True)
class Change:
    kind: Kind
    space: Space
    content: Content
    base: Base | None = None
    """None for a new entry."""
    action: Action = "save"
    named: bool = False
    """The caller chose this space on purpose."""
    propose: bool = False
    """Ask for review even if the actor could write this."""
    share: bool = False
    reason: str | None = None
    source: Source | None = None
    evidence: Sequence[Evidence] = ()
    overrides: Override | None = None
    conversation_id: str | None = None
    approves: str | None = None
    """The id of the proposal that this applies."""
    notices: Sequence[str] = ()

    @classmethod
    def to(cls, base: Base, action: Action, content: Content | None = None, **options: Any) -> "Change":
        options.setdefault("conversation_id", base.conversation_id)
        return cls(base.kind, base.space, content or base.content, base, action, **options)

    @property
    def removes(self) -> bool:
        return self.action in ("archive", "forget")

    @cached_property
    def identity(self) -> str | None:
        return identity_of(self.kind, self.space.id, self.content, self.conversation_id)

    @cached_property
    def passages(self) -> list[Passage]:
        content, details = self.content, self.content.details
        if self.kind == "message":
            return cut(content.text, details.get("name") or details.get("role") or "", content.at)
        if self.kind in ("note", "document", "skill"):
            title = details.get("title") or (paths.stem(content.path) if content.path else content.key or "")
            return cut(content.text, title, content.at, headings=True, pages=details.get("pages", ()))
        return cut(content.text, "", content.at)


def identity_of(kind: Kind, space_id: str, content: Content, conversation_id: str | None = None) -> str | None:
    """What makes two saves the same entry: the key, else the path, else the text and its event time."""
    if content.key is not None:
        parts = ["key", content.key]
    elif content.path_key is not None and kind != "fact":
        parts = ["path", content.path_key]
    elif kind == "message":
        # People repeat themselves. Only the caller's own id shows that a message was sent twice.
        if content.details.get("ref") is None:
            return None
        parts = ["ref", content.details["ref"], content.digest]
    else:
        parts = ["text", content.digest, str(content.at.timestamp()) if content.at else ""]
    return digest("\x00".join([space_id, kind, conversation_id or "", *parts]))[:32]


def named_by_text(kind: Kind, content: Content) -> bool:
    return content.key is None and (content.path is None or kind == "fact")
