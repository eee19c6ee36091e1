"""Spaces: what identifies each kind, and how one is made."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row

from wellkept.storage.schema.access import spaces
from wellkept.types.ids import digest, now, short_id
from wellkept.types.vocabulary import PRIVATE_SPACES, SpaceKind

# A view has at most one space of each of these kinds, so the kind is its slug.
FIXED_SLUGS = frozenset({"organization", "workspace", "personal", "session"})
ORGANIZATION = "organization"


@dataclass(frozen=True)
class Space:
    id: str
    kind: SpaceKind
    slug: str
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def private(self) -> bool:
        return self.kind in PRIVATE_SPACES

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> "Space":
        return cls(row.id, row.kind, row.slug, row.name, row.settings)


def workspace_identity(label: str) -> str:
    return f"workspace:{label}"


def shared_identity(slug: str) -> str:
    return f"shared:{slug}"


def personal_identity(workspace_id: str, person_id: str) -> str:
    return f"personal:{workspace_id}:{person_id}"


def session_identity(workspace_id: str, person_id: str | None, session: str | None, agent_id: str | None) -> str:
    """A session belongs to its user. With no session label, this is where an agent keeps its own history."""
    return "session:" + digest(json.dumps([workspace_id, person_id, session, None if session else agent_id]))


def create_space(
    conn: Connection,
    org_id: str,
    kind: SpaceKind,
    identity: str,
    *,
    name: str,
    slug: str | None = None,
    workspace_id: str | None = None,
    person_id: str | None = None,
) -> Space:
    space = Space(short_id(), kind, slug or kind, name)
    row = {"org_id": org_id, "id": space.id, "kind": kind, "identity": identity, "slug": space.slug, "name": name}
    home = space.id if kind == "workspace" else workspace_id
    conn.execute(spaces.insert(), row | {"workspace_id": home, "person_id": person_id, "created_at": now()})
    return space
