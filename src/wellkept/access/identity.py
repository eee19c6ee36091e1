"""A view, as its own actor may be told of it."""

from typing import get_args

from wellkept.access.rights import WRITER, Rights
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.types.records import Identity, SpaceAccess
from wellkept.types.vocabulary import Role


def identity_of(view: View) -> Identity:
    actor = view.actor
    reached = [_access(view.spaces[space_id], rights) for space_id, rights in view.rights.items()]
    may_ask = view.memory_on and not actor.read_only
    writes = may_ask and max(view.rights.get(view.home.id, {}).values(), default=0) >= WRITER
    return Identity(
        org=actor.org,
        workspace=actor.workspace,
        user="owner" if actor.owner else actor.user,
        name=view.person_name,
        agent=actor.agent,
        scope=actor.scope,
        admin=view.admin,
        home=view.home.slug,
        spaces=sorted(reached, key=lambda space: (space.slug != view.home.slug, space.slug)),
        reads=view.memory_on,
        writes=writes,
        proposes=writes and (view.is_person or view.workspace.settings.get("learning_mode") != "off"),
    )


def role_of(rank: int) -> Role:
    role: Role = get_args(Role)[rank - 1]
    return role


def _access(space: Space, rights: Rights) -> SpaceAccess:
    folders = None if rights.get("") else sorted(folder for folder, rank in rights.items() if rank)
    return SpaceAccess(space.slug, space.name, space.kind, role_of(max(rights.values())), folders)
