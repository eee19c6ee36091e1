"""The one write path, for every kind and every interface.

A planner reads what it needs and returns changes. Those are checked and encoded with no transaction open, then
applied in one. If what the planner read has changed meanwhile, it plans again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change
from wellkept.entries.writing import replays
from wellkept.entries.writing.batch import Batch, Stale
from wellkept.entries.writing.checks import checked
from wellkept.search.encoder import Encoding
from wellkept.search.indexing import current_passages, encode_ahead
from wellkept.storage.database import Deadlock
from wellkept.types.errors import Conflict
from wellkept.types.records import Receipt

Planner = Callable[[Connection, View], Sequence[Change]]
Step = Callable[[Connection, View, list[Receipt]], None]

_OPTIMISTIC_TRIES = 2


@dataclass(frozen=True)
class Written:
    receipts: list[Receipt]
    """One for each change, in order."""
    changes: Sequence[Change] = ()
    encodings: dict[int, Encoding] = field(default_factory=dict)


def write(caller: Caller, plan: Planner, *later: Planner, then: Step | None = None) -> Written:
    """A planner may run more than once, so it only reads.

    The `later` planners see what the earlier ones wrote, which lets one call change an entry twice. They and `then`
    run in the write's transaction, and may refuse the whole of it.
    """
    encodings: dict[int, Encoding] = {}
    for _ in range(_OPTIMISTIC_TRIES):
        with caller.reading() as (conn, view):
            if replayed := replays.find(conn, view, caller.once):
                return Written(replayed)
            changes = plan(conn, view)
            edited = [change.base.id for change in changes if change.base and not change.removes]
            stored = {digest for held in current_passages(conn, view.org_id, edited).values() for digest in held}
        changes = _checked(changes, view)
        fresh = (
            [p for p in change.passages if p.digest not in encodings and not (change.base and p.digest in stored)]
            for change in changes
            if not change.removes
        )
        encodings |= encode_ahead(caller.core.searcher.encoder, fresh)
        try:
            return _commit(caller, lambda _, now: _if_current(changes, view, now), later, encodings, then)  # noqa: B023
        except (Stale, Deadlock):
            continue
    # Under contention, plan as the only writer. Whatever that leaves unencoded goes to a job.
    try:
        return _commit(caller, lambda conn, view: _checked(plan(conn, view), view), later, encodings, then, True)
    except Stale:
        raise Conflict("Others keep changing this, so nothing was changed. Try again.") from None


def write_one(caller: Caller, plan: Planner, *, then: Step | None = None) -> Receipt:
    """The receipt of the first change."""
    return write(caller, plan, then=then).receipts[0]


def _checked(changes: Sequence[Change], view: View) -> list[Change]:
    view.limits.check("batch", len(changes))
    return [checked(change, view.limits) for change in changes]


def _if_current(changes: Sequence[Change], planned: View, current: View) -> Sequence[Change]:
    if planned.epoch != current.epoch:
        raise Stale
    return changes


def _commit(
    caller: Caller,
    plan: Planner,
    later: Sequence[Planner],
    encodings: dict[int, Encoding],
    then: Step | None,
    alone: bool = False,
) -> Written:
    with caller.writing(exclusive=alone) as (conn, view):
        if caller.once is not None:
            caller.core.database.lock(conn, replays.scoped_key(view, caller.once))
            if replayed := replays.find(conn, view, caller.once):
                return Written(replayed)
        batch = Batch(conn, view, caller, encodings)
        changes = plan(conn, view)
        receipts = batch.apply(changes)
        for planner in later:
            receipts += batch.apply(_checked(planner(conn, view), view))
        replays.keep(conn, view, caller.once, receipts)
        if then is not None:
            then(conn, view, receipts)
    if batch.queued_work:
        caller.core.wake_worker()
    return Written(receipts, changes, encodings)
