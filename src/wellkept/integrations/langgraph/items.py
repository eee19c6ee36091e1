"""How a LangGraph item is kept: as a fact whose text is the value's JSON, so that a person can read and correct it.

A value that is too long for one fact goes on in further ones. Keys of facts are compared exactly, as LangGraph's are.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from langgraph.store.base import PutOp

from wellkept.entries.writing.secrets import refuse_secrets
from wellkept.storage.database import chunks
from wellkept.store.memory import Memory
from wellkept.types.errors import Invalid
from wellkept.types.ids import digest, now
from wellkept.types.inputs import FactInput
from wellkept.types.limits import Limits
from wellkept.types.records import Entry, Hit

Namespace = tuple[str, ...]
Address = tuple[Namespace, str]

_PART = Limits().fact
_LONGEST_NAME = 200
_BLANK_RUN = re.compile(r"\s{1000}")
# Each renewal is a new version, so an item gets this much extra time, and a read renews it only once that is used.
_GRACE = 1.05


@dataclass(frozen=True)
class Stored:
    parts: Sequence[Entry]

    @property
    def head(self) -> Entry:
        return self.parts[0]

    def value(self) -> dict[str, Any]:
        text = "".join(part.text for part in self.parts)
        try:
            value = json.loads(text)
        except ValueError:
            value = None
        # A person may have corrected it in plain words.
        return value if isinstance(value, dict) else {"text": text}


def key_of(address: Address, part: int = 0) -> str:
    # No label is empty or has a dot, so two dots end the namespace.
    name = f"{'.'.join(address[0])}..{address[1]}"
    return f"langgraph{f'#{part}' if part else ''}:{_short(name)}"


def tag_of(prefix: Namespace) -> str:
    return _short(".".join(["langgraph", *prefix]))


def address_of(fact: Entry | Hit) -> Address | None:
    """None for a fact that only looks like an item."""
    match fact.metadata:
        case {"namespace": list(labels), "item": str(item), "part": int(part), "parts": int(parts)} if (
            all(isinstance(label, str) for label in labels)
            and 0 <= part < parts <= Limits().batch
            and fact.key == key_of((tuple(labels), item), part)
        ):
            return tuple(labels), item
    return None


def facts_of(op: PutOp) -> list[FactInput]:
    try:
        text = json.dumps(dict(op.value or {}), ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"A value must be JSON: {error}.") from None
    # No part may be blank, and no secret may pass by lying across two parts.
    text = _BLANK_RUN.sub(lambda run: f"\\u{ord(run[0][0]):04x}{run[0][1:]}", text)
    if len(text) > _PART:
        refuse_secrets(text, "value")
    starts = range(0, len(text), _PART)
    metadata: dict[str, Any] = {"namespace": list(op.namespace), "item": op.key, "parts": len(starts)}
    metadata |= {"ttl": op.ttl} if op.ttl is not None else {}
    metadata |= {"index": False} if op.index is False else {}
    metadata |= {"digest": digest(text.encode(errors="replace"))[:16]} if len(starts) > 1 else {}
    tags = [tag_of(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
    return [
        {
            "text": text[start : start + _PART],
            "key": key_of((op.namespace, op.key), part),
            "tags": tags,
            "metadata": metadata | {"part": part},
            "expires": "never" if op.ttl is None else expiry(op.ttl),
        }
        for part, start in enumerate(starts)
    ]


def expiry(minutes: float) -> datetime:
    return now() + timedelta(minutes=minutes * _GRACE)


def heads(memory: Memory, addresses: Sequence[Address]) -> dict[Address, Entry]:
    """The first fact of each item. Where two spaces have one, the actor's own wins."""
    found = _by_key(memory, [key_of(address) for address in addresses])
    return {address: fact for fact in reversed(found) if (address := address_of(fact))}


def later_parts(memory: Memory, head: Entry, first: int = 1) -> list[Entry]:
    address = address_of(head)
    assert address is not None
    keys = [key_of(address, part) for part in range(first, head.metadata["parts"])]
    held = {fact.key: fact for fact in _by_key(memory, keys) if fact.space == head.space}
    return [held[key] for key in keys if key in held]


def load(memory: Memory, addresses: Sequence[Address]) -> dict[Address, Stored]:
    """An item counts as gone once a person has taken any part of it away."""
    loaded = {}
    for address, first in heads(memory, addresses).items():
        head: Entry | None = first
        while head is not None:
            parts = [head, *later_parts(memory, head)]
            if len(parts) == head.metadata["parts"] and len({str(part.metadata.get("digest")) for part in parts}) == 1:
                loaded[address] = Stored(parts)
                break
            # Unless another writer replaced it between the two reads.
            again = heads(memory, [address]).get(address)
            head = None if again == head else again
    return loaded


def _by_key(memory: Memory, keys: list[str]) -> list[Entry]:
    return [fact for some in chunks(keys) for fact in memory.by_key(list(some))]


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:100]}~{digest(name.encode(errors='surrogatepass'))}"
