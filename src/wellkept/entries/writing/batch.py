"""Applies checked changes inside one transaction. Only `entries.writing.write` uses this."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import Connection, bindparam, func, select

from wellkept.access import audit
from wellkept.access.rights import WRITER
from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, Override, named_by_text
from wellkept.entries.read import by_identity
from wellkept.entries.writing import blocks
from wellkept.entries.writing.consequences import after_applying
from wellkept.entries.writing.policy import Verdict, decide
from wellkept.entries.writing.receipts import receipt_for
from wellkept.entries.writing.rows import Rows
from wellkept.search.encoder import Encoding
from wellkept.search.indexing import Indexed, store_passages
from wellkept.storage.database import chunks
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries
from wellkept.types.errors import Conflict, Forbidden
from wellkept.types.ids import new_id, now
from wellkept.types.records import Outcome, Receipt, Status
from wellkept.types.vocabulary import Action

_STATUS: dict[Action, Status] = {"archive": "archived", "forget": "forgotten"}
_OUTCOME: dict[Action, Outcome] = {"move": "moved", "archive": "archived", "forget": "forgotten", "restore": "restored"}
_UNLISTED = ("fact", "claim", "document", "message")

_IN_SPACES = (spaces.c.org_id == bindparam("org"), spaces.c.id.in_(bindparam("ids", expanding=True)))
_LOCK = (
    select(*spaces.c["id", "seq", "outline_seq", "entry_count", "last_passage"])
    .where(*_IN_SPACES)
    .order_by(spaces.c.id)  # One order for every writer, so none can deadlock.
    .with_for_update()
)
_SAVE_COUNTERS = spaces.update().where(spaces.c.org_id == bindparam("org"), spaces.c.id == bindparam("space"))
_HOLDERS = {
    column: select(*entries.c["id", "version", "identity"]).where(
        entries.c.org_id == bindparam("org"), entries.c[column].in_(bindparam("values", expanding=True))
    )
    for column in ("id", "identity")
}


class Stale(Exception):
    """Something that the plan relied on has changed."""


@dataclass
class _Counters:
    seq: int
    outline_seq: int
    entry_count: int


class Batch:
    def __init__(self, conn: Connection, view: View, caller: Caller, encodings: Mapping[int, Encoding]) -> None:
        self._conn, self._view, self._caller, self._encodings = conn, view, caller, encodings
        self._counters: dict[str, _Counters] = {}
        self._last_passages: dict[str, int] = {}
        self._holders: dict[str, str] = {}
        self._identities: dict[str, str] = {}
        self._taken_before: set[str] = set()
        self._positions: dict[str, int] = {}
        self._indexed: list[Indexed] = []
        self._applied: list[tuple[Change, Receipt]] = []
        self.queued_work = False

    def _lock(self, changes: Sequence[Change]) -> None:
        if wanted := sorted({change.space.id for change in changes} - set(self._counters)):
            for row in self._conn.execute(_LOCK, {"org": self._view.org_id, "ids": wanted}):
                self._counters[row.id] = _Counters(row.seq + 1, row.outline_seq, row.entry_count)
                self._last_passages[row.id] = row.last_passage
            if not self._counters.keys() >= set(wanted):
                raise Stale

    def apply(self, changes: Sequence[Change]) -> list[Receipt]:
        self._lock(changes)
        self._verify(changes)
        self._indexed, self._applied = [], []
        at = now()
        self._rows = Rows(self._view, self._caller, at)
        blocked = self._blocks(changes)
        receipts = [self._apply(change, blocked.get(number)) for number, change in enumerate(changes)]
        conn, org_id = self._conn, self._view.org_id
        if self._rows.flush(conn):
            encoder = self._caller.core.searcher.encoder
            self.queued_work |= store_passages(
                conn, org_id, self._indexed, encoder, self._encodings, self._last_passages, at
            )
            counters = [
                {"org": org_id, "space": space_id, "last_passage": self._last_passages[space_id], **vars(counters)}
                for space_id, counters in self._counters.items()
            ]
            conn.execute(_SAVE_COUNTERS, counters)
            self.queued_work |= after_applying(conn, self._view, self._applied)
        return receipts

    def _verify(self, changes: Sequence[Change]) -> None:
        """The version check: each entry is as its planner read it, and each new identity is still free."""
        bases = {change.base.id: change.base.version for change in changes if change.base}
        if len(bases) < sum(change.base is not None for change in changes):
            raise Conflict("One call changes the same entry twice, so nothing was changed. Name each entry once.")
        held = self._find("id", list(bases))
        if {row.id: row.version for row in held} != bases:
            raise Stale
        held += self._find("identity", [change.identity for change in changes if change.identity])
        self._holders = {row.identity: row.id for row in held if row.identity}
        self._identities = {entry_id: identity for identity, entry_id in self._holders.items()}
        self._taken_before = set(self._holders)

    def _find(self, column: str, values: list[str]) -> list[Any]:
        statement, org_id = _HOLDERS[column], self._view.org_id
        return [
            row for some in chunks(values) for row in self._conn.execute(statement, {"org": org_id, "values": some})
        ]

    def _blocks(self, changes: Sequence[Change]) -> dict[int, str]:
        """Which changes, by number, would bring back something forgotten or erased."""
        by_space: dict[str, dict[int, Change]] = defaultdict(dict)
        for number, change in enumerate(changes):
            if not change.removes and change.kind not in ("message", "summary"):
                by_space[change.space.id][number] = change
        found = {}
        for space_id, numbered in by_space.items():
            if blocks.any_in(self._conn, self._view, space_id):
                hashes = {number: blocks.hashes(self._view, c.kind, c.content) for number, c in numbered.items()}
                held = blocks.among(self._conn, self._view, space_id, {h for each in hashes.values() for h in each})
                for number, each in hashes.items():
                    if reasons := [held[one] for one in each if one in held]:
                        found[number] = max(reasons)  # "forgotten" also holds agents back, so it wins.
        return found

    def _apply(self, change: Change, block: str | None) -> Receipt:
        view, base = self._view, change.base
        verdict = decide(view, change, self._caller.origin, change.source or self._caller.source, block)
        if base is not None and _changes_nothing(change):
            return receipt_for(view, change, base.id, base.version, _STATUS.get(change.action, "active"), "unchanged")
        if verdict is Verdict.SKIP:
            return receipt_for(view, change, base.id if base else "", base.version if base else 0, "blocked", "skipped")
        if change.overrides is not None and base is None and change.action != "save":
            return self._hide_or_show(change, change.overrides, verdict)
        if verdict is Verdict.PROPOSE:
            return self._propose(change)

        entry_id, version = (base.id, base.version + 1) if base else (self._new_entry(change), 1)
        status, counters = _STATUS.get(change.action, "active"), self._counters[change.space.id]
        position = base.position if base else self._next_position(change)
        identity = self._take_identity(change, entry_id)
        revision_id = self._rows.revise(change, entry_id, version)
        self._rows.set_entry(change, entry_id, revision_id, version, status, identity, counters.seq, position)
        if not change.removes:
            self._indexed.append(
                Indexed(
                    entry_id, change.space.id, change.kind, counters.seq, change.passages, base is not None,
                    change.conversation_id if change.kind == "message" else None, position,
                )
            )  # fmt: skip
        if change.kind not in _UNLISTED:
            counters.outline_seq = counters.seq
        if block is not None and (view.agent_id is None or change.approves):
            blocks.lift(self._conn, view, change.space.id, blocks.hashes(view, change.kind, change.content))
        outcome = _OUTCOME.get(change.action, "updated" if version > 1 else "created")
        if change.overrides is not None:
            outcome = "overridden"
        action = "approve" if change.approves else change.action
        self._rows.audit.append(audit.event(view, f"{change.kind}.{action}", entry_id, change.space.id, version))
        receipt = receipt_for(view, change, entry_id, version, status, outcome)
        self._applied.append((change, receipt))
        return receipt

    def _hide_or_show(self, change: Change, shared: Override, verdict: Verdict) -> Receipt:
        """This writes no entry, so the private layer holds no copy that erasing the shared fact would miss."""
        view = self._view
        if verdict is Verdict.PROPOSE:
            raise Forbidden("Only a person can bring back what was forgotten. Ask your user.")
        if not change.removes:
            blocks.lift(self._conn, view, change.space.id, blocks.hashes(view, change.kind, change.content))
        action, outcome = ("fact.hide", "hidden") if change.removes else ("fact.show", "restored")
        self._rows.audit.append(audit.event(view, action, shared.shared_id, change.space.id, shared.shared_version))
        status = _STATUS.get(change.action, "active")
        receipt = receipt_for(view, change, shared.shared_id, shared.shared_version, status, cast(Outcome, outcome))
        self._applied.append((change, receipt))
        return receipt

    def _propose(self, change: Change) -> Receipt:
        view, base = self._view, change.base
        version = base.version if base else 0
        for waiting in self._conn.execute(self._rows.same_proposal(change)).all():
            if Content.of(waiting) == change.content:
                return receipt_for(view, change, waiting.entry_id, version, "proposed", "proposed", waiting.id)
        entry_id = base.id if base else self._new_entry(change)
        # What an agent would share stays between it and its person, if that person can share it.
        confirmer = view.person_id if change.share and self._person_may_write(change) else None
        revision_id = self._rows.propose(change, entry_id, version, confirmer)
        if base is None:
            seq = self._counters[change.space.id].seq
            self._rows.set_entry(change, entry_id, revision_id, 0, "proposed", None, seq, None)
        self._rows.audit.append(audit.event(view, f"{change.kind}.propose", entry_id, change.space.id))
        receipt = receipt_for(view, change, entry_id, version, "proposed", "proposed", revision_id)
        self._applied.append((change, receipt))
        return receipt

    def _person_may_write(self, change: Change) -> bool:
        view = self._view
        if view.person_id is None or view.agent_id is None:
            return False
        person = self._caller.core.views.current(self._conn, view.actor.acting_directly())
        return person.rank(change.space.id, change.content.path_key) >= WRITER

    def _new_entry(self, change: Change) -> str:
        counters = self._counters[change.space.id]
        counters.entry_count += 1
        quota = change.space.settings.get("quota")
        self._view.limits.check("space", counters.entry_count, quota)
        return new_id()

    def _take_identity(self, change: Change, entry_id: str) -> str | None:
        self._holders.pop(self._identities.pop(entry_id, ""), None)
        identity = None if change.removes else change.identity
        if identity is None:
            return None
        if identity in self._holders:
            if change.base is None and identity in self._taken_before and self._planner_can_see(identity):
                raise Stale
            if named_by_text(change.kind, change.content):
                return None  # Corrected into the words of another entry. Both stay: nothing merges by itself.
            place = "key" if change.content.key is not None else "path"
            raise Conflict(f"Another {change.kind} has this {place}, so nothing was changed. Move or archive it first.")
        self._holders[identity] = entry_id
        return identity

    def _planner_can_see(self, identity: str) -> bool:
        return bool(by_identity(self._conn, self._view, [identity]))

    def _next_position(self, change: Change) -> int | None:
        if change.kind != "message" or change.conversation_id is None:
            return None
        if change.conversation_id not in self._positions:
            last = select(func.max(entries.c.position)).filter_by(
                org_id=self._view.org_id, conversation_id=change.conversation_id
            )
            self._positions[change.conversation_id] = self._conn.scalar(last) or 0
        self._positions[change.conversation_id] += 1
        return self._positions[change.conversation_id]


def _changes_nothing(change: Change) -> bool:
    base = change.base
    assert base is not None
    if change.approves is not None or change.overrides is not None:
        return False
    if change.removes:
        return base.status == _STATUS[change.action]
    return (
        base.status == "active" and base.content == change.content and not (change.kind == "claim" and change.evidence)
    )
