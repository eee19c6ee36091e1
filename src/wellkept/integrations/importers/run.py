"""Stores an export's records through the write path, marked as imports, in each person's own space."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from wellkept.access.actor import DEFAULT, Actor
from wellkept.access.directory import identify
from wellkept.access.resolve import resolve
from wellkept.access.view import View
from wellkept.entries import facts, read
from wellkept.entries.caller import Caller, Core
from wellkept.entries.change import Change
from wellkept.entries.writing import blocks
from wellkept.entries.writing.checks import check_size, checked
from wellkept.entries.writing.write import write
from wellkept.integrations.importers import chats, earlier, mem0, memory_server
from wellkept.integrations.importers.records import Conversation, Fact, Skip
from wellkept.sources.batches import store_or_skip
from wellkept.storage.database import chunks
from wellkept.store.memory import Memory
from wellkept.store.store import Store
from wellkept.types.errors import Invalid
from wellkept.types.inputs import MessageInput
from wellkept.types.records import Source
from wellkept.types.text import check_label, check_text
from wellkept.types.transfers import Progress, Transfer

Format = Literal["mem0", "mcp-memory", "chatgpt", "claude"]

_READERS: dict[str, Callable[[Path, Skip], Iterator[Fact] | Iterator[Conversation]]] = {
    "mem0": mem0.read,
    "mcp-memory": memory_server.read,
    "chatgpt": chats.read_chatgpt,
    "claude": chats.read_claude,
}
_BATCH = 500


def import_from(
    store: Store,
    format: Format,
    path: str | os.PathLike[str],
    *,
    org: str = DEFAULT,
    workspace: str = DEFAULT,
    user: str | None = None,
    me: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Transfer:
    """Import an export for `user`, or for the local owner. Importing it again changes nothing.

    A mem0 memory goes to the user that its `user_id` names, except for the id given as `me`.
    """
    if format not in _READERS:
        raise Invalid(f"The format must be one of {', '.join(_READERS)}.")
    if me is not None and format != "mem0":
        raise Invalid("Only a mem0 export names its users. Leave `me` out.")
    actor = Actor("user", org, workspace, user, owner=user is None, hosted=True)
    run = _Import(store.core, format, actor, dry_run)
    # All of it is read first, so that a damaged file stops the import before anything is stored.
    records: list[Fact | Conversation] = list(_READERS[format](Path(path), run.report.skip))
    if not records and run.report.skipped:
        first = run.report.skipped[0]
        raise Invalid(f"This is not a {format} export. Check the format. At {first.path}: {first.reason}")
    steps = [*run.fact_steps([each for each in records if isinstance(each, Fact)], me)]
    steps += run.conversation_steps([each for each in records if isinstance(each, Conversation)])
    for done, step in enumerate(steps, 1):
        step()
        if progress:
            progress(done, len(steps))
    return run.report


class _RolledBack(Exception):
    pass


@dataclass
class _Import:
    core: Core
    format: str
    actor: Actor
    dry_run: bool
    report: Transfer = field(default_factory=Transfer)

    def fact_steps(self, found: Sequence[Fact], me: str | None) -> Iterator[Callable[[], None]]:
        by_user: dict[str | None, dict[str, Fact]] = defaultdict(dict)
        for fact in found:
            held = by_user[None if fact.user == me else fact.user]
            if (twin := held.setdefault(fact.ref, fact)) is not fact:
                self.report.unchanged += 1
                held[fact.ref] = fact if _is_later(fact, twin.item.get("at")) else twin
        for user, held in by_user.items():
            for batch in chunks(list(held.values()), _BATCH):
                store = partial(self._store_facts, user)
                yield partial(store_or_skip, batch, store, lambda fact, reason: self.report.skip(fact.place, reason))

    def conversation_steps(self, found: Sequence[Conversation]) -> Iterator[Callable[[], None]]:
        for chat in found:

            def skip(message: MessageInput, reason: str, place: str = chat.place) -> None:
                self.report.skip(f"{place}, message {message.get('ref')}", reason)

            yield partial(store_or_skip, chat.messages, partial(self._store_messages, chat), skip)

    def _store_facts(self, user: str | None, batch: Sequence[Fact]) -> None:
        actor = self.actor if user is None else replace(self.actor, user=user, owner=False)
        planned: list[Change | str] = []

        def plan(conn: Connection, view: View) -> list[Change]:
            planned[:] = self._plan_facts(conn, view, batch)
            return [each for each in planned if isinstance(each, Change)]

        if self.dry_run:
            with self._looking(actor) as (conn, view):
                changes = plan(conn, view)
            outcomes = iter(["updated" if checked(change, view.limits).base else "created" for change in changes])
        else:
            outcomes = (receipt.outcome for receipt in write(Caller(self.core, actor, via="import"), plan).receipts)
        for fact, each in zip(batch, planned, strict=True):
            outcome = next(outcomes) if isinstance(each, Change) else each
            if outcome == "kept":
                self.report.skip(fact.place, "The store has a later version of this, which stays. Correct it there.")
            else:
                self.report.count(fact.place, outcome)

    def _plan_facts(self, conn: Connection, view: View, batch: Sequence[Fact]) -> Iterator[Change | str]:
        """For each fact, its change, or the outcome of leaving it be."""
        for fact in batch:
            check_label(fact.ref, "id")
            check_text(fact.item["text"], "text")
        changes = facts.plan_saves(conn, view, [fact.item for fact in batch])
        seen = {
            (row.source_ref, row.digest) for row in earlier.imported(conn, view, self.format, [f.ref for f in batch])
        }
        known = {ref for ref, _ in seen}
        blocked = earlier.blocked(conn, view, (blocks.hashes(view, "fact", change.content) for change in changes))
        origins = {row.id: row.origin for row in read.by_ids(conn, view, [c.base.id for c in changes if c.base])}
        for number, (fact, change) in enumerate(zip(batch, changes, strict=True)):
            base = change.base
            if (fact.ref, change.content.digest) in seen or (base and base.content.text == change.content.text):
                yield "unchanged"
            elif number in blocked:
                yield "skipped"
            elif base and (origins.get(base.id, "import") != "import" or not _is_later(fact, base.content.at)):
                yield "kept"
            else:
                yield (
                    "kept" if fact.ref in known and not base else replace(change, source=Source(self.format, fact.ref))
                )

    def _store_messages(self, chat: Conversation, messages: Sequence[MessageInput]) -> None:
        label = f"{self.format}:{chat.ref}"
        check_label(label, "conversation")
        with self._looking(self.actor) as (conn, view):
            seen = {row.details.get("ref") for row in earlier.imported(conn, view, self.format, [chat.ref])}
            new = [message for message in messages if message.get("ref") not in seen]
            hashes = ([blocks.imported_message(view, chat.ref, str(message.get("ref")))] for message in new)
            blocked = earlier.blocked(conn, view, hashes)
        allowed = [message for number, message in enumerate(new) if number not in blocked]
        for message in allowed:
            check_size("message", str(message["content"]), view.limits)
        if allowed and not self.dry_run:
            caller = Caller(self.core, self.actor, via="import", source=Source(self.format, chat.ref))
            Memory(caller).conversations.add(label, allowed)
        self.report.created += len(allowed)
        self.report.unchanged += len(messages) - len(new)
        if blocked:
            self.report.skip(chat.place, f"{len(blocked):,} of its messages were erased earlier, and stay so.")

    @contextmanager
    def _looking(self, actor: Actor) -> Iterator[tuple[Connection, View]]:
        if not self.dry_run:
            with Caller(self.core, actor).reading() as opened:
                yield opened
            return
        # Binding a new label makes its user, which a dry run must not leave behind.
        with suppress(_RolledBack), self.core.database.write() as conn:
            identify(conn, actor, create=True)
            yield conn, resolve(conn, actor)
            raise _RolledBack


def _is_later(fact: Fact, other: datetime | None) -> bool:
    at = fact.item.get("at")
    return at is None or other is None or at >= other
