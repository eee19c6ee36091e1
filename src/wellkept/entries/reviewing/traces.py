"""What one run, source or agent wrote, and undoing all of it in one step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, and_, exists, false, select

from wellkept.access.directory import find_principal
from wellkept.access.sight import Clause
from wellkept.access.view import View
from wellkept.entries import layers, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, named_by_text
from wellkept.entries.reviewing import proposals, review, undo
from wellkept.entries.writing.checks import checked
from wellkept.entries.writing.policy import decide
from wellkept.entries.writing.receipts import statement_of
from wellkept.storage.schema.access import audit
from wellkept.storage.schema.entries import entries, overrides, revisions
from wellkept.types.errors import Conflict, Error, Forbidden, Invalid, Unavailable
from wellkept.types.records import Blocked, Receipt
from wellkept.types.results import Page
from wellkept.types.runs import Undone, Written
from wellkept.types.vocabulary import HISTORY


@dataclass(frozen=True)
class Writer:
    run: str | None
    source: str | None
    agent: str | None
    since: datetime | None

    def __post_init__(self) -> None:
        named = [each for each in (self.run, self.source, self.agent) if each is not None]
        if not named or not all(each.strip() for each in named):
            raise Invalid("Name a run, a source or an agent. An empty name is never taken as everyone.")

    def wrote(self, conn: Connection, view: View, table: Any = revisions) -> Clause:
        """Over the revisions, or over the audit log."""
        clauses = [] if self.run is None else [table.c.run_id == self.run]
        if self.source is not None:
            clauses.append(table.c.source_ref == self.source if table is revisions else false())
        if self.agent is not None:
            agent = find_principal(conn, view.org_id, "agent", self.agent)
            clauses.append(table.c.agent_id == (agent.id if agent else ""))
        if self.since is not None:
            clauses.append(table.c["created_at" if table is revisions else "at"] >= self.since)
        return and_(table.c.org_id == view.org_id, *clauses)


def written(conn: Connection, view: View, writer: Writer, cursor: str | None, limit: int) -> Page[Written]:
    if not view.is_person:
        raise Forbidden("Only a person, acting directly, can ask what others wrote.")
    # A run or a source wrote few revisions. Sorting by an expression makes SQLite start from those, not from all.
    order = revisions.c.id if writer.run is None and writer.source is None else revisions.c.id.concat("")
    newest = _applied(conn, view, writer).where(order < (cursor or "~")).order_by(order.desc())
    rows = [*conn.execute(newest.limit(limit + 1))]
    rows += proposals.waiting(conn, view, writer.wrote(conn, view), cursor, limit + 1)
    rows.sort(key=lambda row: row.id, reverse=True)
    return Page([_to_written(view, row) for row in rows[:limit]], rows[limit - 1].id if len(rows) > limit else None)


def undo_all(caller: Caller, writer: Writer) -> Undone:
    """One transaction. What can't be taken back is skipped, and never stops the rest."""
    reversal, rejected = _Reversal(writer), list[str]()

    def reject_waiting(conn: Connection, view: View, receipts: list[Receipt]) -> None:
        for row in proposals.waiting(conn, view, writer.wrote(conn, view), None, view.limits.batch):
            review.turn_down(conn, view, row, "Everything that came with this was undone.")
            rejected.append(row.id)

    receipts = undo.write_as_reviewer(caller, reversal.plan, reversal.plan_displaced, then=reject_waiting)
    reverted = [receipt for receipt in receipts if receipt.outcome != "unchanged"]
    return Undone(reverted, rejected, [Blocked(*each) for each in reversal.skipped.items()])


class _Reversal:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._displaced: list[Any] = []
        self._firsts: dict[str, Any] = {}
        self.skipped: dict[str, str] = {}

    def plan(self, conn: Connection, view: View) -> list[Change]:
        undo.require_person(view)
        self.skipped, self._firsts, self._displaced = {}, {}, []
        histories = defaultdict(list)
        rows = _applied(conn, view, self._writer)
        light = [column for column in rows.selected_columns if column.name not in ("text", "details")]
        for row in conn.execute(rows.with_only_columns(*light)):
            histories[row.entry_id].append(row)
        own = {row.id for history in histories.values() for row in history}
        for entry_id, history in histories.items():
            if first := self._first_to_undo(conn, view, sorted(history, key=lambda row: row.version), own):
                self._firsts[entry_id] = first
        return [*self._changes(conn, view, list(self._firsts.values())), *self._unhiding(conn, view)]

    def plan_displaced(self, conn: Connection, view: View) -> list[Change]:
        """An entry's old path or key may have been free only once the rest was taken back."""
        displaced, self._displaced = self._displaced, []
        for first in displaced:
            del self.skipped[first.entry_id]
        return self._changes(conn, view, displaced)

    def _first_to_undo(self, conn: Connection, view: View, history: list[Any], own: set[str]) -> Any:
        """The start of the unbroken stretch of this writer's revisions that ends at the current one."""
        if not (history := _after_last_undo(history)):
            return None
        last = history[-1]
        if not undo.stands(conn, view, last):
            if proposals.entry_of(conn, last).source_ref not in own:  # Or it went back with its note already.
                self.skipped[last.entry_id] = f"The {last.kind} has changed since."
            return None
        stretch = [row for back, row in enumerate(reversed(history)) if row.version == last.version - back]
        if len(stretch) < len(history):
            self.skipped[last.entry_id] = "Its earlier changes stay, since someone else changed it after them."
        return stretch[-1]

    def _changes(self, conn: Connection, view: View, firsts: Sequence[Any]) -> list[Change]:
        planned: dict[str, Change] = {}
        claimed: set[str | None] = set()
        # Notes come first, so that a filed fact's own reversal replaces that of following its note.
        for first in sorted(firsts, key=lambda row: row.kind != "note"):
            try:
                own, *following = undo.plan_reversal(conn, view, first)
                if own.removes and any(each.base and each.base.id not in self._firsts for each in following):
                    raise Forbidden("Someone else has filed facts under it since.")
                own = self._with_its_note(conn, view, own, planned)
                decide(view, checked(own, view.limits), "person", own.source, None)
                _claim_place(conn, view, own, claimed)
            except Unavailable:
                raise
            except Error as error:
                self.skipped[first.entry_id] = str(error)
                if isinstance(error, Conflict) and first.parent_id is None:
                    self._displaced.append(first)
            else:
                planned |= {each.base.id: each for each in (*following, own) if each.base}
        return list(planned.values())

    def _with_its_note(self, conn: Connection, view: View, change: Change, planned: dict[str, Change]) -> Change:
        """A filed fact has its note's path, so that the same folder grants cover it."""
        if change.removes or (note_id := change.content.parent_id) is None:
            return change
        note = [planned[note_id].content] if note_id in planned else read.by_ids(conn, view, [note_id])
        return replace(change, content=replace(change.content, path=note[0].path)) if note else change

    def _unhiding(self, conn: Connection, view: View) -> list[Change]:
        """Hiding a shared fact in a private layer makes no revision, so only the audit log knows who did."""
        columns = audit.c
        hid = exists().where(
            self._writer.wrote(conn, view, audit),
            columns.target_id == overrides.c.shared_id,
            and_(columns.action == "fact.hide", columns.space_id == overrides.c.space_id),
        )
        hidden = select(overrides.c.shared_id).filter_by(org_id=view.org_id, space_id=view.home.id, entry_id=None)
        rows = read.by_ids(conn, view, conn.scalars(hidden.where(hid)).all(), archived=True)
        return [layers.hiding(view, row, "restore") for row in rows]


def _after_last_undo(history: list[Any]) -> list[Any]:
    """An undo marks the first revision of the stretch that it took back."""
    marked = [(number, row.version) for number, row in enumerate(history) if row.undone]
    if not marked:
        return history
    start, version = marked[-1]
    return [row for step, row in enumerate(history[start:]) if row.version != version + step]


def _claim_place(conn: Connection, view: View, change: Change, claimed: set[str | None]) -> None:
    if change.removes or named_by_text(change.kind, change.content):
        return
    holder = conn.scalar(select(entries.c.id).filter_by(org_id=view.org_id, identity=change.identity))
    if change.identity in claimed or (change.base and holder not in (None, change.base.id)):
        raise Conflict(f"Another {change.kind} has taken its key or path.")
    claimed.add(change.identity)


def _applied(conn: Connection, view: View, writer: Writer) -> Select[*tuple[Any, ...]]:
    readable = and_(proposals.readable(view), revisions.c.state == "applied", entries.c.kind.not_in(sorted(HISTORY)))
    return proposals.ROWS.where(writer.wrote(conn, view), read.point_lookup(readable))


def _to_written(view: View, row: Any) -> Written:
    # A note may have come from a folder that this person can't see.
    shown = row.path and all(view.rank(row.space_id, place) for place in proposals.places(row))
    return Written(
        id=row.entry_id,
        kind=row.kind,
        version=row.version,
        action=row.action,
        statement=statement_of(row.kind, row.text),
        space=row.space_slug,
        path=view.show_path(row.space_id, row.path) if shown else None,
        agent=row.agent,
        run=row.run_id,
        source=read.source_of(row),
        at=row.created_at,
    )
