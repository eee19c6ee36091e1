"""Records what a run is given after its admission, so that people can ask which runs saw an entry."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from wellkept.entries.caller import Caller
from wellkept.storage.database import chunks
from wellkept.storage.schema.runs import run_sightings
from wellkept.types.behaviour import Claim, Skill
from wellkept.types.records import Context, Entry, Hit, Included, Listed, Note, Receipt, Revision


def record(caller: Caller, result: Any) -> None:
    """Call this with whatever an operation returns to a handle that is bound to a run."""
    if not (seen := set(_entries_in(result))):
        return
    with caller.writing(exclusive=False) as (conn, view):
        key = {"org_id": view.org_id, "run_id": view.actor.run}
        caller.core.database.lock(conn, f"sightings:{view.actor.run}")
        known = select(*run_sightings.c["entry_id", "version"]).filter_by(**key)
        for some in chunks([entry_id for entry_id, _ in seen]):
            seen -= {tuple(row) for row in conn.execute(known.where(run_sightings.c.entry_id.in_(some)))}
        if rows := [{**key, "person_id": view.person_id, "entry_id": each, "version": n} for each, n in seen]:
            conn.execute(run_sightings.insert(), rows)


def _entries_in(result: Any) -> Iterator[tuple[str, int]]:
    if isinstance(result, Hit | Entry | Included | Note | Listed | Revision | Skill | Claim) and result.id:
        yield result.id, result.version or 0
    if isinstance(result, list):
        for each in result:
            yield from _entries_in(each)
    elif isinstance(result, Context):
        yield from _entries_in(result.included)
    elif isinstance(result, Note):
        yield from _entries_in(result.facts)
    elif isinstance(result, Receipt):
        yield from _entries_in(result.similar)
