"""LangGraph's BaseStore. A namespace only sorts items: the Memory's actor decides what can be reached."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import chain, islice, takewhile

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    validate_op_namespace,
)

from wellkept.integrations.langgraph import filters, items
from wellkept.integrations.langgraph.items import Address, Namespace, Stored
from wellkept.store.memory import Memory
from wellkept.types.errors import Conflict, Forbidden, NotFound
from wellkept.types.ids import now
from wellkept.types.records import Entry

_MOST_RANKED = 1_000
_LARGEST_PAGE = 1_000

Found = tuple[Address, Stored, float | None]


class WellkeptStore(BaseStore):
    """Pass it to `compile(store=...)`. As in LangGraph's own stores, a batch reads first and then writes."""

    supports_ttl = True

    def __init__(self, memory: Memory, *, ttl: TTLConfig | None = None) -> None:
        self.memory, self.ttl_config = memory, ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        results = [self._read(op) for op in ops]
        self._write({(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)})
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return self._get(op)
        if isinstance(op, SearchOp):
            return list(self._search(op))
        return self._namespaces(op) if isinstance(op, ListNamespacesOp) else None

    def _get(self, op: GetOp) -> Item | None:
        if (stored := items.load(self.memory, [(op.namespace, op.key)]).get((op.namespace, op.key))) is None:
            return None
        if op.refresh_ttl:
            self._renew(stored)
        dates = {"created_at": stored.head.created_at, "updated_at": stored.head.updated_at}
        return Item(namespace=op.namespace, key=op.key, value=stored.value(), **dates)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        # What the query does not rank follows what it does, so a filter never loses an item that passes it.
        found = chain(self._ranked(op), self._newest(op))
        chosen = list(islice(_passing(found, op), op.offset, op.offset + op.limit))
        for _, stored, _ in chosen if op.refresh_ttl else ():
            self._renew(stored)
        return [
            SearchItem(*address, stored.value(), stored.head.created_at, stored.head.updated_at, score)
            for address, stored, score in chosen
        ]

    def _ranked(self, op: SearchOp) -> Iterator[Found]:
        if not (op.query and op.query.strip()):
            return
        # One depth for every page, so that paging neither repeats nor skips.
        hits = self.memory.search(op.query, _MOST_RANKED, kinds=["fact"], tags=[items.tag_of(op.namespace_prefix)])
        scores: dict[Address, float] = {}
        for hit in hits:
            if (address := items.address_of(hit)) and hit.metadata.get("index", True):
                scores.setdefault(address, hit.score)
        addresses = iter(scores)
        while some := list(islice(addresses, max(op.offset + op.limit, 50))):
            loaded = items.load(self.memory, some)
            yield from ((address, loaded[address], scores[address]) for address in some if address in loaded)

    def _newest(self, op: SearchOp) -> Iterator[Found]:
        for page in self._heads(op.namespace_prefix, op.offset + op.limit):
            # Most values are whole in their first fact, so most of what fails the filter is not read again.
            some = [
                address
                for address, head in page
                if head.metadata["parts"] > 1 or not op.filter or filters.passes(Stored([head]).value(), op.filter)
            ]
            loaded = items.load(self.memory, some)
            yield from ((address, loaded[address], None) for address in some if address in loaded)

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((condition.path for condition in conditions if condition.match_type == "prefix"), ())
        literal = tuple(takewhile(lambda label: label != "*", prefix))
        held = {address[0] for page in self._heads(literal, _LARGEST_PAGE) for address, _ in page}
        fitting = {each[: op.max_depth] for each in held if all(filters.fits(each, c) for c in conditions)}
        return sorted(fitting)[op.offset : op.offset + op.limit]

    def _heads(self, prefix: Namespace, size: int) -> Iterator[Sequence[tuple[Address, Entry]]]:
        """Newest first, in pages that grow."""
        cursor = None
        while True:
            size = min(max(size, 1), _LARGEST_PAGE)
            page = self.memory.list(
                cursor=cursor, limit=size, kinds=["fact"], tags=[items.tag_of(prefix)], where={"part": 0}
            )
            yield [(address, fact) for fact in page if (address := items.address_of(fact))]
            if (cursor := page.cursor) is None:
                return
            size *= 4

    def _write(self, puts: dict[Address, PutOp]) -> None:
        earlier = items.heads(self.memory, list(puts))
        facts = {address: items.facts_of(op) for address, op in puts.items() if op.value is not None}
        receipts = self.memory.save_many([fact for each in facts.values() for fact in each]) if facts else []
        waiting = any(receipt.status not in ("active", "expired") for receipt in receipts)
        for address, head in earlier.items():
            kept = len(facts.get(address, ()))
            if kept and waiting:
                continue
            for fact in [*([] if kept else [head]), *items.later_parts(self.memory, head, max(kept, 1))]:
                with suppress(Conflict, NotFound):  # Another writer has used or removed it since.
                    waiting |= self.memory.archive(fact.id, fact.version if kept else None).outcome == "proposed"
        if waiting:
            # LangGraph has no way to say "accepted, but not in effect", and a put that can't be read back is a loss.
            raise Forbidden("This change is waiting for a person to approve it, and has no effect until then.")

    def _renew(self, stored: Stored) -> None:
        minutes, expires = stored.head.metadata.get("ttl"), stored.head.expires
        if not isinstance(minutes, int | float) or expires is None or expires >= now() + timedelta(minutes=minutes):
            return
        identity = self.memory.whoami()
        if identity.writes and stored.head.space == identity.home:
            later = items.expiry(minutes)
            with suppress(Conflict, NotFound):  # A write since has set its own time.
                for part in reversed(stored.parts):
                    self.memory.correct(part.id, part.text, part.version, expires=later)


def _passing(found: Iterable[Found], op: SearchOp) -> Iterator[Found]:
    seen = set()
    for address, stored, score in found:
        if address not in seen:
            seen.add(address)
            if not op.filter or filters.passes(stored.value(), op.filter):
                yield address, stored, score
