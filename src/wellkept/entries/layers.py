"""A private scope never changes shared memory. It overrides or hides a shared fact, for itself only."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.sight import overridden
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.change import Change, Content, Override, identity_of
from wellkept.storage.schema.entries import overrides
from wellkept.types.errors import Forbidden
from wellkept.types.vocabulary import Action


def needs_override(view: View, row: Any, named: bool) -> bool:
    return row.kind == "fact" and not named and view.home.private and row.space_id != view.home.id


def overriding(conn: Connection, view: View, shared: Any, content: Content) -> Change:
    content = replace(content, path=None, parent_id=None)
    earlier = [entry_id for entry_id in conn.scalars(_replacement(view, shared.id)) if entry_id]
    identity = identity_of("fact", view.home.id, content) or ""
    own = read.by_ids(conn, view, earlier) or list(read.by_identity(conn, view, [identity]).values())
    base = read.to_base(view, own[0]) if own else None
    return Change("fact", view.home, content, base, overrides=Override(shared.id, shared.version))


def hiding(view: View, shared: Any, action: Action) -> Change:
    """With "restore", this undoes the hiding."""
    content = Content(shared.text, shared.key)
    return Change("fact", view.home, content, action=action, overrides=Override(shared.id, shared.version))


def is_overridden_here(conn: Connection, view: View, shared_id: str) -> bool:
    return conn.execute(_replacement(view, shared_id)).first() is not None


def hidden(conn: Connection, view: View, limit: int) -> list[Any]:
    """The facts that these layers hide without replacing them, newest first. An agent is not shown what was hidden."""
    if view.agent_id is not None:
        raise Forbidden("Only a person can see what is hidden. Ask your user.")
    ids = conn.scalars(overridden(view).where(overrides.c.entry_id.is_(None))).all()
    return sorted(read.by_ids(conn, view, list(set(ids)), archived=True), key=lambda row: row.id, reverse=True)[:limit]


def shared_by_key(conn: Connection, view: View, target: Space, keys: Sequence[str]) -> dict[str, Any]:
    """The facts in other spaces that a private save under one of these keys would override."""
    if not keys or not target.private or target != view.home:
        return {}
    others = [space_id for space_id in view.rights if space_id != target.id]
    return {row.key: row for row in with_keys(conn, view, others, keys)}


def with_keys(conn: Connection, view: View, space_ids: Sequence[str], keys: Sequence[str]) -> list[Any]:
    identities = [identity_of("fact", space_id, Content("", key)) or "" for space_id in space_ids for key in keys]
    return read.by_ids(conn, view, [row.id for row in read.by_identity(conn, view, identities).values()])


def _replacement(view: View, shared_id: str) -> Any:
    return select(overrides.c.entry_id).filter_by(org_id=view.org_id, space_id=view.home.id, shared_id=shared_id)
