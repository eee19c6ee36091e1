"""How each kind of entry is written in a prompt block."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from wellkept.context import fence
from wellkept.types.records import Hit, Included
from wellkept.types.text import count_tokens

_REASONS = {
    "profile": "The profile reaches every agent.",
    "instructions": "Instructions always apply.",
    "skills": "Skills are listed, so that the agent can load one.",
    "notes": "It is among the notes that changed last.",
    "summaries": "It sums up a recent conversation.",
    "related skills": "Not every skill fits the budget, and this one is related to the task.",
}


@dataclass(frozen=True)
class Item:
    line: str
    """Already defused."""
    entry: Included | None = None
    hit: Hit | None = None

    @cached_property
    def cost(self) -> int:
        # One character over its line break, since the estimate rounds down within a text that is not ASCII.
        return count_tokens(self.line + "\n\n")


def profile(row: Any) -> Item:
    return _item(row, "profile", fence.defuse(row.text.strip()))


def instruction(row: Any) -> Item:
    return _item(row, "instructions", fence.item("", row.text))


def skill(row: Any, description: str, section: str = "skills") -> Item:
    return _item(row, section, fence.item(f"{row.key}: ", description))


def note(entry_id: str, version: int, path: str, description: str | None) -> Item:
    line = fence.item(f"{path}: ", description or "")
    return Item(line, Included(entry_id, "note", version, "notes", _REASONS["notes"]))


def summary(row: Any, at: datetime) -> Item:
    return _item(row, "summaries", fence.item(f"[{at:%Y-%m-%d}] ", row.text))


def memory(hit: Hit, *, flagged: bool = False) -> Item:
    place = hit.path or f"@{hit.space}"
    if hit.citation is not None and hit.citation.page is not None:
        place += f", page {hit.citation.page}"
    # The two labels of a claim are as long as each other, so a flag never takes a run over its budget.
    kind = "claim in doubt" if flagged else "reviewed claim" if hit.reviewed else hit.kind
    line = fence.item(f"[{kind}, {place}, {hit.at:%Y-%m-%d}, id {hit.id}] ", hit.text)
    return Item(line, Included(hit.id, hit.kind, hit.version, "memories", _why(hit)), hit)


def _why(hit: Hit) -> str:
    shares_words = (hit.explanation or {}).get("keywords", 0) > 0
    return "It shares words with the task." if shares_words else "It is close in meaning to the task."


def _item(row: Any, section: str, line: str) -> Item:
    return Item(line, Included(row.id, row.kind, row.version, section, _REASONS[section]))
