"""Size limits. An administrator can change each one for an organization."""

from dataclasses import dataclass, field, fields
from typing import Any

from wellkept.types.errors import LimitExceeded

MIB = 1024 * 1024


def _limit(default: int, unit: str) -> Any:
    return field(default=default, metadata={"unit": unit})


@dataclass(frozen=True)
class Limits:
    fact: int = _limit(4_000, "characters")
    note: int = _limit(MIB, "bytes")
    message: int = _limit(4 * MIB, "bytes")
    document: int = _limit(50 * MIB, "bytes")
    document_pages: int = _limit(3_000, "pages")
    instructions: int = _limit(8_000, "characters")
    skill: int = _limit(MIB, "bytes")
    skill_files: int = _limit(128, "files")
    path: int = _limit(512, "characters")
    path_depth: int = _limit(16, "levels")
    key: int = _limit(512, "characters")
    metadata: int = _limit(64 * 1024, "bytes")
    query: int = _limit(100_000, "characters")
    batch: int = _limit(200_000, "entries")
    space: int = _limit(2_000_000, "entries")

    def check(self, name: str, size: int, allowed: int | None = None) -> None:
        """`allowed` stands in for the organization's limit, where one space has its own."""
        allowed = allowed or getattr(self, name)
        if size > allowed:
            raise LimitExceeded(
                f"The {name.replace('_', ' ')} limit is {allowed:,} {UNITS[name]}, and this is {size:,}. "
                "Make it smaller, or ask an administrator to raise the limit."
            )


UNITS: dict[str, str] = {limit.name: limit.metadata["unit"] for limit in fields(Limits)}
