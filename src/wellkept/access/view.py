"""What one actor may read and write, resolved from its labels and grants."""

import hmac
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from wellkept.access.actor import Actor
from wellkept.access.rights import NONE, REVIEWER, WRITER, Rights, rank_at
from wellkept.access.spaces import Space
from wellkept.types import paths
from wellkept.types.errors import NotFound
from wellkept.types.limits import Limits
from wellkept.types.text import one_line
from wellkept.types.vocabulary import Kind, Preset

Value = TypeVar("Value")

_CACHE_SIZE = 256


@dataclass(frozen=True)
class Reach:
    """Which conversations in a space an agent may read."""

    own: bool = False
    session: str | None = None
    agent_id: str | None = None
    opened_to: tuple[str, ...] = ()
    """The values of a conversation's own `agent_access` that let this agent in."""
    user_scoped: bool = False
    """Those recorded under the user scope, whose summaries follow the user."""


@dataclass(frozen=True)
class Opening:
    """One part of one space that the actor reads."""

    space_id: str
    kinds: frozenset[Kind]
    folders: tuple[str, ...] | None = None
    reach: Reach | None = None


@dataclass(frozen=True)
class View:
    actor: Actor
    org_id: str
    epoch: int
    hash_key: str = field(repr=False)
    org_settings: Mapping[str, Any]
    limits: Limits
    person_id: str | None
    person_name: str | None
    agent_id: str | None
    preset: Preset | None
    """The kind of agent."""
    admin: bool
    memory_on: bool
    organization: Space
    workspace: Space
    personal: Space | None
    home: Space
    """Where writes go, and what paths are relative to."""
    history: Space
    """Where this actor's conversations are kept."""
    spaces: Mapping[str, Space]
    """Every space that has an opening, and the four above."""
    rights: Mapping[str, Rights]
    openings: tuple[Opening, ...]
    layers: tuple[str, ...]
    """The private spaces whose overrides apply."""
    _cache: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def is_person(self) -> bool:
        """Whether a person is acting directly, not through an agent."""
        return self.person_id is not None and self.agent_id is None

    @property
    def erases(self) -> bool:
        """A person, or with no user label the host itself or the visitor of one of its sessions."""
        return self.agent_id is None and (self.person_id is not None or self.actor.hosted)

    @property
    def whole_person(self) -> bool:
        """Whether a person is acting directly and in their own scope, rather than inside one session or run."""
        return self.is_person and self.actor.scope == "user" and self.actor.run is None

    @property
    def handle(self) -> str:
        """One agent serves many sessions, and a run belongs to the one that started it."""
        actor = self.actor
        return self.keyed_hash(
            "run", self.home.id, self.history.id, actor.scope, actor.session or "", actor.agent_access
        )

    def rank(self, space_id: str, path_key: str | None = None) -> int:
        return rank_at(self.rights[space_id], path_key) if space_id in self.rights else NONE

    def may_write(self, space: Space, path_key: str | None = None, *, named: bool = False) -> bool:
        """`named` says that the caller chose this space on purpose, which lets a person write outside the scope."""
        if self.actor.read_only or not self.memory_on or self.rank(space.id, path_key) < WRITER:
            return False
        if space == self.home:
            return True
        return named and (self.is_person or (self.actor.saves_personal and space == self.personal))

    def reviews(self, space_id: str, path_key: str | None = None) -> bool:
        return self.is_person and not self.actor.read_only and self.rank(space_id, path_key) >= REVIEWER

    def space(self, name: str | None) -> Space:
        """The granted space with this slug or id, or the home space."""
        if name is None:
            return self.home
        by_name = self.cached("spaces", self._spaces_by_name)
        if space := by_name.get(name.removeprefix("@").removesuffix("/").lower()):
            return space
        known = one_line(", ".join(sorted({space.slug for space in by_name.values()})), 300) or "none"
        raise NotFound(f"There is no space named {one_line(name, 80)!r}. You can use: {known}.")

    def locate(self, path: str) -> tuple[Space, str, bool]:
        """The space of a path as callers write it, the path inside it, and whether the space was named."""
        slug, inside = paths.parse(path, self.limits)
        return self.space(slug), inside, slug is not None

    def show_path(self, space_id: str, path: str) -> str:
        return paths.display(None if space_id == self.home.id else self.spaces[space_id].slug, path)

    def keyed_hash(self, *parts: str) -> str:
        return hmac.digest(self.hash_key.encode(), "\x00".join(parts).encode(), "sha256")[:16].hex()

    def cached(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """Keep something that depends only on this view, such as a statement, until access changes."""
        try:
            value: Value = self._cache[key]
        except KeyError:
            if len(self._cache) >= _CACHE_SIZE:
                self._cache.clear()
            value = self._cache[key] = build()
        return value

    def _spaces_by_name(self) -> dict[str, Space]:
        granted = [self.spaces[space_id] for space_id in self.rights]
        return {name: space for space in granted for name in (space.id, space.slug)}
