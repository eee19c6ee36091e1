"""Whom a credential may act as, or mint a token for: itself, or something narrower."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wellkept.access.actor import Actor
from wellkept.types.errors import Forbidden, Invalid

LABELS = ("user", "agent", "session", "scope", "space", "agent_access", "read_only", "run", "attempt")


def narrow(actor: Actor, labels: Mapping[str, Any], *, trusted: bool = False) -> Actor:
    """`trusted` is for the host and for back ends, which may open conversations to the whole workspace."""
    wanted = {name: value for name, value in labels.items() if value is not None and value != getattr(actor, name)}
    if not wanted:
        return actor
    if ("run" in wanted) != ("attempt" in wanted) and actor.run is None:
        raise Invalid("A run and its attempt go together. Give both.")
    for name, value in wanted.items():
        if not _may_set(actor, name, value, trusted):
            raise Forbidden(f"This token binds its {name.replace('_', ' ')}, and can't act for another. Leave it out.")
    return replace(actor, **wanted)


def _may_set(actor: Actor, name: str, value: Any, trusted: bool) -> bool:
    direct = actor.person is not None and actor.agent is None
    whole = direct and actor.scope == "user" and actor.session is None and actor.space is None
    match name:
        case "agent":
            # With no person behind it, an agent stands on its own grants, which may be wider.
            return direct
        case "scope" | "session" | "space":
            return whole
        case "agent_access":
            # "workspace" reaches other people's conversations, which a person can't.
            return value == "session" or (direct and (value != "workspace" or trusted))
        case "read_only":
            return value is True
        case "run" | "attempt":
            return actor.run is None
    return False
