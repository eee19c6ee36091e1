"""The reference MCP memory server's graph. Each observation and each relation becomes a fact that stands alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from wellkept.integrations.importers import reading
from wellkept.integrations.importers.records import Fact, Skip, each_valid
from wellkept.types.ids import digest


class _Entity(BaseModel):
    name: str
    kind: str = Field(alias="entityType")
    observations: list[str] = []


class _Relation(BaseModel):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    kind: str = Field(alias="relationType")


def read(path: Path, skip: Skip) -> Iterator[Fact]:
    return each_valid(reading.rows(path, r"memory\.jsonl?", ("entities", "relations"), skip), _facts, skip)


def _facts(place: str, value: Any) -> Iterator[Fact]:
    if isinstance(value, dict) and (value.get("type") == "relation" or "relationType" in value):
        link = _Relation.model_validate(value)
        text = f"{link.source} {link.kind.replace('_', ' ')} {link.target}"
        yield _fact(place, text, {"from": link.source, "relation": link.kind, "to": link.target})
        return
    entity = _Entity.model_validate(value)
    subject = f"{entity.name} ({entity.kind})" if entity.kind else entity.name
    for text in [f"{subject}: {observation}" for observation in entity.observations] or [subject]:
        yield _fact(place, text, {"entity": entity.name, "entity_type": entity.kind})


def _fact(place: str, text: str, metadata: dict[str, Any]) -> Fact:
    # The format has no ids.
    return Fact(place, digest(text.encode(errors="replace"))[:20], {"text": text, "metadata": metadata})
