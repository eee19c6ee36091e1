"""Where what is learned from a conversation may go, and as whom. Worked out again before each read and write."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from wellkept.access.actor import Actor
from wellkept.access.directory import FirstUse
from wellkept.access.rights import READER, WRITER
from wellkept.access.view import View
from wellkept.entries.caller import Core
from wellkept.learning import control, workers
from wellkept.types.errors import Forbidden, NotFound
from wellkept.types.learning import LearningSource


@dataclass(frozen=True)
class Destination:
    actor: Actor
    """Its home is the space."""
    propose: bool = False
    skills: bool = True


@dataclass(frozen=True)
class Destinations:
    private: Destination | None
    """For preferences, and for everything else unless the conversation's scope is shared."""
    rest: Destination | None
    wider: Actor | None = None
    """Asks the person whether to share with the workspace what they said about it."""
    since: datetime | None = None
    """Earlier messages date from when the person had opted out."""
    remark: str | None = None


def destinations(conn: Connection, core: Core, view: View, conversation: Any, segment: Any) -> Destinations:
    """`view` is the recorder's. Raises Forbidden, with the reason, if nothing may be learned."""
    source: LearningSource = "imports" if segment.imported else "conversations"
    control.require_source(view, source)
    opted_in = control.require_participation(conn, view)
    since, actor = None if segment.requested else opted_in, view.actor
    # Learning acts for the person, and not as their agent, which may be read-only.
    direct = replace(actor, agent=None)
    if conversation.scope == "workspace":
        private = Destination(actor.acting_directly()) if view.person_id else None
        try:
            return Destinations(private, _shared(conn, core, view, conversation, source), since=since)
        except (Forbidden, NotFound) as refusal:
            if private is None:
                raise
            return Destinations(private, None, since=since, remark=f"Only preferences were learned. {refusal}")
    if conversation.scope != actor.scope:
        raise Forbidden("Handles with different scopes added to this conversation, so it is not learned from.")
    if view.rank(view.home.id) < READER:
        raise Forbidden("This conversation's agent has no access to the private space, so nothing is learned.")
    own = Destination(direct)
    return Destinations(own, own, _wider(conn, core, view, source), since)


def _shared(conn: Connection, core: Core, view: View, conversation: Any, source: LearningSource) -> Destination:
    space = view.space(conversation.actor["space"])
    if view.rank(space.id) < READER:
        raise Forbidden(f"Whoever recorded this conversation has no access to @{space.slug}.")
    mandate = workers.mandate_for(conn, core, view, space, source)
    # Talking must not be a way to write where the speaker could only read.
    speaker = replace(
        view.actor, hosted=conversation.actor["hosted"], agent=None if view.person_id else view.actor.agent
    )
    writes = _rank(conn, core, speaker, space.id) >= WRITER
    return Destination(mandate.actor, mandate.needs_review or not writes, mandate.skills)


def _wider(conn: Connection, core: Core, view: View, source: LearningSource) -> Actor | None:
    """Only for a person who can confirm it. Otherwise a reviewer would read what was said in private."""
    if view.actor.scope != "user" or _rank(conn, core, view.actor.acting_directly(), view.workspace.id) < WRITER:
        return None
    try:
        mandate = workers.mandate_for(conn, core, view, view.workspace, source)
    except Forbidden:
        return None
    return replace(view.actor, scope="workspace", agent=mandate.actor.agent, session=None)


def _rank(conn: Connection, core: Core, actor: Actor, space_id: str) -> int:
    try:
        return core.views.current(conn, actor).rank(space_id)
    except FirstUse:
        return 0
