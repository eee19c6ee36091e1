"""Answers "why can this actor read that?" The verdict comes from the access predicate itself."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from wellkept.access.actor import Actor
from wellkept.access.administration import require_admin
from wellkept.access.directory import FirstUse, find_principal
from wellkept.access.resolve import resolve
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.governance.structure import grants_where
from wellkept.storage.schema.access import grants
from wellkept.types.errors import Forbidden
from wellkept.types.governance import Explanation
from wellkept.types.vocabulary import HISTORY, Scope

_PRESETS = {
    "default": "may do what its person may",
    "personal": "reaches only its person's own space",
    "managed": "reaches only the shared spaces that it is granted",
    "read-only": "reads what its person does, and writes nothing",
    "delegated": "has memory off",
}


def explain(
    conn: Connection, view: View, entry_id: str, user: str | None, agent: str | None, scope: Scope, session: str | None
) -> Explanation:
    """People can ask about themselves and their agents, and administrators about anyone."""
    if not view.is_person or user not in (None, view.actor.user):
        require_admin(view)
    row = read.find(conn, view, entry_id, archived=True)
    whose = {"user": view.actor.user, "owner": view.actor.owner} if user is None else {"user": user}
    actor = Actor(scope, view.actor.org, view.actor.workspace, agent=agent, session=session, **whose)
    try:
        theirs = resolve(conn, actor)
    except FirstUse:
        return Explanation(False, False, ["This agent or session has never been used, so it has no access yet."])
    except Forbidden as refusal:
        return Explanation(False, False, [str(refusal).partition(". ")[0] + "."])
    if theirs.person_id != view.person_id:
        # Whether someone keeps a private correction of a fact is theirs to know.
        theirs = replace(theirs, layers=(), _cache={})
    space = view.spaces[row.space_id]
    reads = bool(read.by_ids(conn, theirs, [row.id]))
    writes = reads and theirs.may_write(space, row.path_key, named=True)
    return Explanation(reads, writes, _reasons(conn, view, theirs, row, reads))


def _reasons(conn: Connection, view: View, theirs: View, row: Any, reads: bool) -> list[str]:
    space, actor = view.spaces[row.space_id], theirs.actor
    if row.kind == "profile" or (row.kind == "instruction" and space == theirs.workspace):
        reasons = [f"The {row.kind} reaches every actor in the workspace."]
    elif space.private:
        own = space.id in theirs.layers or (row.kind in HISTORY and space == theirs.history)
        reasons = [f"It is in a private space that is {'theirs' if own else 'not theirs, or not in this scope'}."]
    else:
        reasons = _grants(conn, view, "The person", theirs.person_id, row) or [
            f"The person has no grant in @{space.slug}."
        ]
    if actor.agent is not None:
        principal = find_principal(conn, view.org_id, "agent", actor.agent)
        assert principal is not None
        reasons += [f"The agent's preset is {principal.standing}: it {_PRESETS[principal.standing]}."]
        reasons += _grants(conn, view, "The agent", principal.id, row)
        if row.kind in HISTORY:
            reasons.append("An agent reaches another conversation only if agent_access allows it on both.")
    if not theirs.memory_on:
        reasons.append("Memory is off for this workspace, scope or agent.")
    if not reads and read.to_entry(view, row).status != "active":
        reasons.append("The entry is archived, forgotten or expired.")
    elif not reads and theirs.memory_on and theirs.rank(space.id, row.path_key) and row.kind == "fact":
        reasons.append("You have overridden or hidden this fact.")
    return reasons


def _grants(conn: Connection, view: View, who: str, principal_id: str | None, row: Any) -> list[str]:
    reasons = []
    for held in grants_where(conn, view, grants.c.principal_id == principal_id, grants.c.space_id == row.space_id):
        covers = "which holds it" if (row.path_key or "").startswith(held.folder or "") else "which does not hold it"
        where = f"@{held.space}" + (f" under {held.folder}, {covers}" if held.folder else "")
        reasons.append(
            f"{who} is shut out of {where}." if held.role == "none" else f"{who} is a {held.role} in {where}."
        )
    return reasons
