"""mem0: what `get_all()` returns, from the library or the platform, saved as JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, JsonValue

from wellkept.integrations.importers import reading
from wellkept.integrations.importers.records import Fact, Skip, each_valid
from wellkept.types.ids import digest
from wellkept.types.inputs import FactInput, Moment

_MAPPED = ("memory", "data", "text", "metadata", "categories")


class _Memory(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    memory: str = Field(validation_alias=AliasChoices("memory", "data", "text"))
    user_id: str | None = None
    metadata: dict[str, JsonValue] | None = None
    categories: list[str] | None = None
    created_at: Moment | None = None
    updated_at: Moment | None = None
    expiration_date: Moment | None = None


def read(path: Path, skip: Skip) -> Iterator[Fact]:
    return each_valid(reading.rows(path, r"[^.].*\.jsonl?", ("results", "memories"), skip), _facts, skip)


def _facts(place: str, value: Any) -> Iterator[Fact]:
    memory = _Memory.model_validate(value)
    ref = memory.id or digest(memory.memory.encode(errors="replace"))[:20]
    # Ids, dates and whatever else mem0 adds, beside the user's own metadata.
    kept = {name: field for name, field in value.items() if name not in _MAPPED and field is not None}
    item: FactInput = {
        "text": memory.memory,
        "key": f"mem0:{ref}",
        "at": memory.updated_at or memory.created_at,
        "tags": memory.categories or [],
        "metadata": {**(memory.metadata or {}), **{f"mem0_{name}": field for name, field in kept.items()}},
        "expires": memory.expiration_date,
    }
    yield Fact(place, ref, item, memory.user_id)
