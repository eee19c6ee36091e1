"""Computes a view: the person's grants ∩ the agent's grants ∩ the scope ∩ the run's frozen policy."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sqlalchemy import Connection, and_, bindparam, select

from wellkept.access.actor import Actor
from wellkept.access.directory import Identified, identify
from wellkept.access.rights import EVERY_SPACE, MANAGER, PRIVATE_ONLY, RANKS, READER, WRITER, Rights, intersect
from wellkept.access.spaces import Space
from wellkept.access.view import Opening, Reach, View
from wellkept.storage.schema.access import grants, spaces
from wellkept.storage.schema.conversations import conversations
from wellkept.types.errors import Forbidden
from wellkept.types.limits import Limits
from wellkept.types.vocabulary import BEHAVIOUR, HISTORY, KNOWLEDGE

_GRANTS = (
    select(grants.c.space_id, grants.c.folder, grants.c.role, spaces)
    .outerjoin(spaces, and_(spaces.c.org_id == grants.c.org_id, spaces.c.id == grants.c.space_id))
    .where(grants.c.org_id == bindparam("org"), grants.c.principal_id == bindparam("principal"))
)


def resolve(conn: Connection, actor: Actor, policy: Mapping[str, Rights] | None = None) -> View:
    who = identify(conn, actor)
    if any(principal is not None and principal.disabled for principal in (who.person, who.agent)):
        raise Forbidden("This person or agent has been disabled. Ask an administrator.")
    known = {space.id: space for space in (who.organization, who.workspace, who.personal, who.session) if space}
    layers = [space for space in _private_layers(actor, who) if space]
    rights = _rights(conn, actor, who, layers, known)
    if policy is not None:
        rights = {space_id: intersect(held, policy.get(space_id, {})) for space_id, held in rights.items()}
    rights = {space_id: held for space_id, held in rights.items() if any(held.values())}

    preset = who.agent.standing if who.agent else None
    memory_on = actor.scope != "off" and preset != "delegated" and who.workspace.settings.get("memory", True)
    history = who.personal or who.session
    assert history is not None  # With no person, the directory always gives a session space.
    follows = memory_on and actor.scope == "user" and "" in rights.get(history.id, {})
    openings = (
        *_memory_openings(who, rights, memory_on),
        *_history_openings(conn, actor, who, history, follows, known),
    )
    visible = {opening.space_id for opening in openings} | {space.id for space in layers}
    view = View(
        actor=actor,
        org_id=who.org.id,
        epoch=who.org.epoch,
        hash_key=who.org.hash_key,
        org_settings=who.org.settings,
        limits=Limits(**who.org.settings.get("limits", {})),
        person_id=who.person.id if who.person else None,
        person_name=who.person.name if who.person else None,
        agent_id=who.agent.id if who.agent else None,
        preset=preset,
        admin=who.person is not None and who.person.standing == "admin" and who.agent is None,
        memory_on=memory_on,
        organization=who.organization,
        workspace=who.workspace,
        personal=who.personal,
        home=layers[0] if layers else who.workspace,
        history=history,
        spaces={space_id: known[space_id] for space_id in visible},
        rights=rights,
        openings=openings,
        layers=tuple(space.id for space in layers if space.id in rights),
    )
    return view if actor.space is None else replace(view, home=view.space(actor.space))


def _private_layers(actor: Actor, who: Identified) -> list[Space | None]:
    """The private spaces of the scope, innermost first. Under "off", only their behaviour is read."""
    return {"session": [who.session, who.personal], "workspace": []}.get(actor.scope, [who.personal])


def _rights(
    conn: Connection, actor: Actor, who: Identified, layers: list[Space], known: dict[str, Space]
) -> dict[str, Rights]:
    guest = WRITER if actor.hosted and actor.scope == "workspace" else READER

    def granted(principal_id: str) -> dict[str, dict[str, int]]:
        held: dict[str, dict[str, int]] = defaultdict(dict)
        for row in conn.execute(_GRANTS, {"org": who.org.id, "principal": principal_id}):
            if row.id is not None:
                if row.workspace_id not in (None, who.workspace.id):
                    continue
                known.setdefault(row.id, Space.of(row))
            held[row.space_id][row.folder] = guest if row.role == "guest" else RANKS[row.role]
        return held

    def shared(held: Mapping[str, Rights]) -> dict[str, Rights]:
        # Whatever the grants table says, a private space is reached only as one's own layer.
        return {space_id: held[space_id] for space_id in held if space_id in known and not known[space_id].private}

    rights: dict[str, Rights] = shared(granted(who.person.id)) if who.person else {who.workspace.id: {"": guest}}
    rights |= {space.id: {"": MANAGER} for space in layers}
    if who.agent is None:
        return rights

    agent = granted(who.agent.id)
    if who.person is None:
        rights |= shared(agent)  # With nobody behind it, an agent stands on its own grants.
    ceiling = {"": READER if who.agent.standing == "read-only" else WRITER}

    def agent_rights(space: Space) -> Rights:
        if who.agent is not None and who.agent.standing == ("managed" if space.private else "personal"):
            return {}
        wildcard = agent.get(PRIVATE_ONLY) if space.private else None
        return intersect(agent.get(space.id) or wildcard or agent.get(EVERY_SPACE, {}), ceiling)

    return {space_id: intersect(held, agent_rights(known[space_id])) for space_id, held in rights.items()}


def _memory_openings(who: Identified, rights: Mapping[str, Rights], memory_on: bool) -> Iterator[Opening]:
    kinds = KNOWLEDGE | BEHAVIOUR if memory_on else BEHAVIOUR
    for space_id, held in rights.items():
        folders = tuple(sorted(folder for folder, rank in held.items() if rank))
        yield Opening(space_id, kinds, None if "" in folders else folders)
    # These two reach every actor in the workspace, whatever its grants.
    yield Opening(who.organization.id, frozenset({"profile"}))
    yield Opening(who.workspace.id, frozenset({"instruction"}))


def _history_openings(
    conn: Connection, actor: Actor, who: Identified, history: Space, follows: bool, known: dict[str, Space]
) -> Iterator[Opening]:
    if who.agent is None:
        yield Opening(history.id, HISTORY)
        return
    access = "session" if who.agent.standing in ("managed", "delegated") else actor.agent_access
    reach = Reach(True, actor.session, who.agent.id, () if access == "session" else ("user", "workspace"))
    yield Opening(history.id, frozenset({"message"}), reach=reach)
    yield Opening(history.id, frozenset({"summary"}), reach=replace(reach, user_scoped=follows))
    if access == "workspace" and who.agent.standing != "personal":
        opened = select(conversations.c.space_id).filter_by(
            org_id=who.org.id, workspace_id=who.workspace.id, agent_access="workspace"
        )
        others = select(spaces).where(spaces.c.org_id == who.org.id, spaces.c.id.in_(opened), spaces.c.id != history.id)
        for row in conn.execute(others):
            known.setdefault(row.id, Space(row.id, row.kind, row.slug, "Conversations"))
            yield Opening(row.id, HISTORY, reach=Reach(opened_to=("workspace",)))
