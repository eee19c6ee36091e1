"""Facts: short statements, kept exactly as written."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import layers, read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, Override, identity_of
from wellkept.entries.markdown import notes
from wellkept.entries.writing.checks import check_size, refused_item
from wellkept.entries.writing.write import Written, write
from wellkept.types.errors import Conflict, Invalid, LimitExceeded, SecretFound
from wellkept.types.inputs import FactInput
from wellkept.types.records import Receipt

# Looking for similar facts costs a search each, which a bulk import should not pay.
_MOST_WITH_SIMILAR = 20
_SIMILAR = 3


def save_many(caller: Caller, items: Sequence[FactInput], space: str | None = None) -> list[Receipt]:
    """Atomic, with the result of saving each in turn."""
    rounds, slots = _in_rounds(items)
    first, *later = (partial(plan_saves, items=each, space=space) for each in rounds)
    try:
        written = write(caller, first, *later)
    except (Invalid, LimitExceeded, SecretFound) as refusal:
        if len(items) == 1 or len(items) > (view := caller.view()).limits.batch:
            raise
        contents = (_with_labels(Content(item["text"], item.get("key")), item) for item in items)
        raise refused_item(refusal, "fact", contents, view) from None
    receipts = _with_similar(caller, written) if len(items) <= _MOST_WITH_SIMILAR else written.receipts
    starts = [0]
    for each in rounds:
        starts.append(starts[-1] + len(each))
    found = [(receipts[starts[number] + index], repeated) for number, index, repeated in slots]
    return [replace(r, outcome="unchanged") if repeated and r.status == "active" else r for r, repeated in found]


def plan_saves(conn: Connection, view: View, items: Sequence[FactInput], space: str | None = None) -> list[Change]:
    """One change for each item. No two items may be the same fact."""
    target = view.space(space)
    view.limits.check("batch", len(items))
    for item in items:
        check_size("fact", item["text"], view.limits)
    contents = [Content(item["text"], item.get("key"), at=item.get("at")) for item in items]
    identities = [identity_of("fact", target.id, content) or "" for content in contents]
    held = read.by_identity(conn, view, identities)
    shared = layers.shared_by_key(conn, view, target, [content.key for content in contents if content.key])
    topics = {path: _topic(conn, view, target, path) for path in {item.get("under") for item in items} if path}
    changes = []
    for item, content, identity in zip(items, contents, identities, strict=True):
        base = read.to_base(view, held[identity]) if identity in held else None
        if base is not None:
            expires = base.content.expires if read.to_entry(view, held[identity]).status == "active" else None
            # The old event time belongs to the old statement.
            at = content.at or (base.content.at if base.content.text == content.text else None)
            content = replace(base.content, text=content.text, at=at, expires=expires)
        content = _with_labels(content, item)
        if note := topics.get(item.get("under") or ""):
            content = replace(content, path=note.path, parent_id=note.id)
        hidden = shared.get(content.key or "")
        overrides = None if hidden is None else Override(hidden.id, hidden.version)
        changes.append(Change("fact", target, content, base, named=space is not None, overrides=overrides))
    return changes


def correct(caller: Caller, entry_id: str, item: FactInput, version: int | None, space: str | None) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        row = read.find(conn, view, entry_id)
        read.expect_version(row, version)
        named = read.named_space(view, row, space)
        if row.kind == "note":
            if version is None:
                raise Conflict(f"Replacing a note needs the version that you read. It is at version {row.version}.")
            return [notes.rewritten(conn, view, row, item["text"], named=named)]
        if row.kind not in ("fact", "claim", "instruction", "profile"):
            raise Invalid(f"A {row.kind} can't be corrected in place. Add a new version of it, or archive it.")
        base = read.to_base(view, row)
        content = _with_labels(replace(base.content, text=item["text"], at=item.get("at") or base.content.at), item)
        if layers.needs_override(view, row, named):
            return [layers.overriding(conn, view, row, content)]
        return [Change.to(base, "save", content, named=named)]

    return _with_similar(caller, write(caller, plan))[0]


def _with_labels(content: Content, item: FactInput) -> Content:
    """What the caller leaves out stays as it was."""
    given: dict[str, Any] = {name: item.get(name) for name in ("metadata", "expires") if item.get(name) is not None}
    if given.get("expires") == "never":
        given["expires"] = None
    if (tags := item.get("tags")) is not None:
        given["tags"] = tuple(dict.fromkeys(tags))
    return replace(content, **given) if given else content


def _topic(conn: Connection, view: View, target: Space, path: str) -> Any:
    space, inside, named = view.locate(path)
    if named and space != target:
        raise Invalid(f"A fact is filed under a note in its own space, which is @{target.slug}.")
    return notes.find(conn, view, target, inside)


def _in_rounds(items: Sequence[FactInput]) -> tuple[list[list[FactInput]], list[tuple[int, int, bool]]]:
    """Split the items so that no round names a fact twice. Each slot is (round, index, whether it is a repeat)."""
    rounds: list[list[FactInput]] = [[]]
    latest: dict[Hashable, tuple[int, int]] = {}
    slots = []
    for item in items:
        same = item.get("key") or (item["text"], item.get("at"))
        number, index = latest.get(same, (-1, 0))
        repeated = number >= 0 and rounds[number][index] == item
        if not repeated:
            number += 1
            if number == len(rounds):
                rounds.append([])
            index = len(rounds[number])
            rounds[number].append(item)
            latest[same] = number, index
        slots.append((number, index, repeated))
    return rounds, slots


def _with_similar(caller: Caller, written: Written) -> list[Receipt]:
    searcher, receipts = caller.core.searcher, list(written.receipts)
    queries = {
        number: searcher.analyse(change.content.text, written.encodings.get(change.passages[0].digest))
        for number, change in enumerate(written.changes)
        if change.kind in ("fact", "claim")
    }
    if queries:
        with caller.reading() as (conn, view):
            for number, query in queries.items():
                hits = searcher.similar(conn, view, query, _SIMILAR + 1)
                others = [hit for hit in hits if hit.id != receipts[number].id]
                receipts[number] = replace(receipts[number], similar=others[:_SIMILAR])
    return receipts
