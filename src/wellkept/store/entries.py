"""The operations of a Memory itself: facts, search, context, and the verbs that work on any entry."""

import builtins
from typing import Annotated, Any

from pydantic import Field

from wellkept.access.identity import identity_of
from wellkept.access.view import View
from wellkept.context import compose
from wellkept.entries import erase, facts, layers, lifecycle, read, sharing
from wellkept.entries.reviewing import review
from wellkept.entries.writing import receipts
from wellkept.search.searcher import parse
from wellkept.search.selection import Selection
from wellkept.store.operations import Namespace, operation
from wellkept.types.inputs import Expiry, FactInput, Metadata, Moment, PageSize, Until, Version
from wellkept.types.records import Context, Entry, Erasure, Hit, Identity, Receipt, Revision
from wellkept.types.results import Page, Results
from wellkept.types.vocabulary import Kind

List = builtins.list  # The class has a method of this name.
Budget = Annotated[int, Field(ge=1, le=10_000_000)]


class Entries(Namespace):
    """Wherever `space` is taken, it lets a person who acts directly write to a granted space by naming it."""

    @operation(writes=True)
    def save(
        self,
        text: str,
        *,
        key: str | None = None,
        at: Moment | None = None,
        tags: List[str] | None = None,
        metadata: Metadata | None = None,
        expires: Expiry | None = None,
        under: str | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Save a fact. Under a key that exists, it becomes that fact's next version. `under` files it under a note."""
        item = FactInput(text=text, key=key, at=at, tags=tags, metadata=metadata, expires=expires, under=under)
        return facts.save_many(self._caller, [item], space)[0]

    @operation(writes=True)
    def save_many(
        self, items: List[str | FactInput], *, space: str | None = None, idempotency_key: str | None = None
    ) -> List[Receipt]:
        """Save facts, given as texts or as dicts of save's arguments. Either all are saved or none is."""
        return facts.save_many(self._caller, [FactInput(text=i) if isinstance(i, str) else i for i in items], space)

    @operation()
    def get(self, id: str, *, archived: bool = False) -> Entry:
        """Read an entry. With `archived`, a person can also read one that is archived, forgotten or expired."""
        with self._caller.reading() as (conn, view):
            return read.to_entry(view, read.find(conn, view, id, archived=archived))

    @operation()
    def get_many(self, ids: Annotated[List[str], Field(max_length=10_000)], *, archived: bool = False) -> List[Entry]:
        """Read entries, in this order. Those that can't be read are left out."""
        with self._caller.reading() as (conn, view):
            rows = {row.id: row for row in read.by_ids(conn, view, ids, archived=archived)}
        return [read.to_entry(view, rows[each]) for each in ids if each in rows]

    @operation()
    def by_key(self, keys: Annotated[List[str], Field(max_length=10_000)]) -> List[Entry]:
        """Read the facts saved under these keys, those in your own space first. A key that has none is left out."""
        with self._caller.reading() as (conn, view):
            rows = layers.with_keys(conn, view, list(view.rights), keys)
        return [read.to_entry(view, row) for row in sorted(rows, key=lambda row: row.space_id != view.home.id)]

    @operation()
    def list(
        self,
        *,
        cursor: str | None = None,
        limit: PageSize = 100,
        kinds: List[Kind] | None = None,
        space: str | None = None,
        folder: str | None = None,
        tags: List[str] | None = None,
        where: Metadata | None = None,
        since: Moment | None = None,
        until: Until | None = None,
        archived: bool = False,
    ) -> Page[Entry]:
        """List entries, newest first. With `archived`, a person gets those that are put away instead."""
        with self._caller.reading() as (conn, view):
            selection = Selection.of(
                view, kinds=kinds, space=space, folder=folder, tags=tags, where=where, since=since, until=until
            )
            return read.listing(conn, view, selection, cursor, limit, archived=archived)

    @operation()
    def hidden(self, limit: PageSize = 100) -> List[Entry]:
        """List the shared facts that were archived or forgotten for you alone. `restore` shows one again."""
        with self._caller.reading() as (conn, view):
            return [read.to_entry(view, row) for row in layers.hidden(conn, view, limit)]

    @operation()
    def search(
        self,
        query: str,
        limit: Annotated[int, Field(ge=1, le=1_000)] = 10,
        *,
        kinds: List[Kind] | None = None,
        space: str | None = None,
        since: Moment | None = None,
        until: Until | None = None,
        as_of: Until | None = None,
        tags: List[str] | None = None,
        where: Metadata | None = None,
        folder: str | None = None,
        explain: bool = False,
    ) -> Results[Hit]:
        """Find facts, notes, claims and documents by meaning and by keyword. Other kinds are searched on request."""
        filters: dict[str, Any] = {"since": since, "until": until, "as_of": as_of, "tags": tags, "where": where}

        def narrow(view: View) -> Selection:
            return Selection.of(view, kinds=kinds, space=space, folder=folder, **filters)

        parsed = parse(query)
        with self._caller.searching(parsed, narrow, limit) as (conn, view):
            view.limits.check("query", len(query))
            return self._caller.core.searcher.search(conn, view, parsed, narrow(view), limit, explain=explain)

    @operation()
    def context(self, task: str | None = None, budget: Budget = 4_000) -> Context:
        """Build the prompt block for a task, within a budget of estimated tokens."""
        return compose.context(self._caller, task, budget)

    @operation(writes=True)
    def correct(
        self,
        id: str,
        text: str,
        version: Version | None = None,
        *,
        at: Moment | None = None,
        tags: List[str] | None = None,
        metadata: Metadata | None = None,
        expires: Expiry | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Give an entry a new text. From a private scope, a shared fact is overridden there only."""
        item = FactInput(text=text, at=at, tags=tags, metadata=metadata, expires=expires)
        return facts.correct(self._caller, id, item, version, space)

    @operation()
    def history(self, id: str) -> List[Revision]:
        """Every version of an entry, oldest first."""
        with self._caller.reading() as (conn, view):
            return read.history(conn, view, id)

    @operation()
    def receipt(self, id: str, version: Version | None = None) -> Receipt:
        """Look a receipt up again: the entry as it is now, and whether it has changed since that version."""
        with self._caller.reading() as (conn, view):
            return receipts.look_up(conn, view, id, version)

    @operation(writes=True)
    def share(self, id: str, space: str, *, idempotency_key: str | None = None) -> Receipt:
        """Copy an entry into another space. An agent's request is a proposal."""
        return sharing.share(self._caller, id, space)

    @operation(writes=True)
    def archive(
        self, id: str, version: Version | None = None, *, space: str | None = None, idempotency_key: str | None = None
    ) -> Receipt:
        """Hide an entry from agents. Its history stays, and it can be restored."""
        return lifecycle.remove(self._caller, id, "archive", version, space)

    @operation(writes=True)
    def forget(
        self, id: str, version: Version | None = None, *, space: str | None = None, idempotency_key: str | None = None
    ) -> Receipt:
        """Archive an entry, and stop learning from bringing it back."""
        return lifecycle.remove(self._caller, id, "forget", version, space)

    @operation(writes=True)
    def restore(
        self, id: str, version: Version | None = None, *, space: str | None = None, idempotency_key: str | None = None
    ) -> Receipt:
        """Bring back an archived entry, or roll one back to the text of `version`."""
        return lifecycle.restore(self._caller, id, version, space)

    @operation(writes=True)
    def erase(self, id: str, version: Version | None = None, *, space: str | None = None) -> Erasure:
        """Delete an entry and every trace of its text, for good. Only people can."""
        if review.was_only_proposed(self._caller, id):
            return review.erase_proposal(self._caller, id)
        return erase.erase(self._caller, id, version, space)

    @operation()
    def whoami(self) -> Identity:
        """Who this handle acts for, the spaces that it reaches, and what it may do."""
        view = self._caller.view()
        return view.cached("identity", lambda: identity_of(view))
