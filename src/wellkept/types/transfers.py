"""What an import or an export did."""

from collections.abc import Callable
from dataclasses import dataclass, field

Progress = Callable[[int, int], None]
"""Called with how many items are done, and how many there are."""


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass
class Transfer:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    proposed: int = 0
    renamed: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def skip(self, path: str, reason: str) -> None:
        # A file's name may be bytes that are not text.
        self.skipped.append(Skipped(path.encode(errors="replace").decode(), reason))

    def count(self, path: str, outcome: str) -> None:
        """Add a receipt's outcome."""
        if outcome == "skipped":
            self.skip(path, "It was forgotten or erased earlier. Save it yourself to bring it back.")
        else:
            name = outcome if outcome in ("created", "unchanged", "proposed") else "updated"
            setattr(self, name, getattr(self, name) + 1)
