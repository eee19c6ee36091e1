"""Builds the prompt block within a budget. Stable parts come first, so that prompt caches hit."""

from collections.abc import Sequence

from wellkept.access.view import View
from wellkept.context import fence, gather
from wellkept.context.gather import Item, Standing
from wellkept.entries import note_index
from wellkept.entries.caller import Caller
from wellkept.search.selection import Selection
from wellkept.types.errors import LimitExceeded
from wellkept.types.records import Context, Hit, Included
from wellkept.types.results import Results
from wellkept.types.text import count_tokens

_MEMORIES = 10
_HEADINGS = {
    "profile": "## Organization",
    "instructions": "## Instructions",
    "skills": "## Skills\nLoad a skill by name before doing what it covers.",
    "notes": "## Note index",
    "summaries": "## Recent conversations",
    "memories": "## Related memories",
}
_DATA = ("notes", "summaries", "memories")
# Each takes at most this share of what the sections before it left, which keeps room for memories.
_SHARES = {"skills": 0.3, "notes": 0.4, "summaries": 0.35}
_OMISSIONS = 28
"""Tokens kept for the line that says what was left out."""


def context(caller: Caller, task: str | None, budget: int) -> Context:
    query = caller.core.searcher.analyse(task) if task and task.strip() else None
    with caller.reading() as (conn, view):
        view.limits.check("query", len(task or ""))
        standing = gather.standing(conn, caller.core, view)
        hits: Results[Hit] = Results()
        if query is not None and view.memory_on:
            hits = caller.core.searcher.relevant(conn, view, query, Selection(), _MEMORIES)
    return compose(view, standing, hits, budget)


def compose(view: View, standing: Standing, hits: Results[Hit], budget: int) -> Context:
    block = _Block(budget)
    block.require("instructions", standing.instructions)
    block.fit("profile", standing.profile)
    block.fit("skills", standing.skills)
    if standing.notes is not None and standing.notes.count:
        room = block.room("notes")
        if room not in standing.indexes:
            standing.indexes[room] = note_index.render(view, standing.notes, room)
        index, folded = standing.indexes[room]
        fitted = block.fit("notes", [Item(index)])
        block.omitted["notes"] = folded if fitted else standing.notes.count
    block.fit("summaries", standing.summaries[::-1])
    kept = block.fit("memories", [gather.memory(hit) for hit in hits])
    text = block.text()
    omitted = {section: number for section, number in block.omitted.items() if number}
    return Context(text, count_tokens(text), block.included(), [hits[index] for index in kept], omitted, hits.degraded)


class _Block:
    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._left = budget - count_tokens(fence.OPEN + fence.CLOSE) - 1 - _OMISSIONS
        self._sections: dict[str, list[Item]] = {}
        self.omitted: dict[str, int] = {}

    def room(self, section: str) -> int:
        return int((self._left - self._overhead(section)) * _SHARES.get(section, 1))

    def require(self, section: str, items: Sequence[Item]) -> None:
        needed = self._budget - self.room(section) + sum(map(_cost, items))
        if len(self.fit(section, items)) < len(items):
            raise LimitExceeded(
                f"The {section} need {needed:,} tokens, and the budget is {self._budget:,}. "
                "They are never left out, so raise the budget or shorten them."
            )

    def fit(self, section: str, items: Sequence[Item]) -> list[int]:
        """Take whole items while there is room. Returns which were taken."""
        room, taken = self.room(section), []
        for number, item in enumerate(items):
            if (cost := _cost(item)) <= room:
                room -= cost
                taken.append(number)
        if taken:
            self._left -= self._overhead(section) + sum(_cost(items[number]) for number in taken)
            self._sections[section] = [items[number] for number in taken]
        self.omitted[section] = len(items) - len(taken)
        return taken

    def included(self) -> list[Included]:
        return [item.entry for section in _HEADINGS for item in self._sections.get(section, ()) if item.entry]

    def text(self) -> str:
        parts: list[str] = []
        notice = [fence.DATA_NOTICE]
        for section, heading in _HEADINGS.items():
            if body := "\n".join(item.line for item in self._sections.get(section, ())):
                if section in _DATA:
                    parts, notice, body = [*parts, *notice], [], fence.fenced(body)
                parts.append(f"{heading}\n{body}")
        if left_out := ", ".join(f"{number:,} {section}" for section, number in self.omitted.items() if number):
            parts.append(f"Left out for space: {left_out}. Search or list for more.")
        text = "\n".join([fence.OPEN, "\n\n".join(parts), fence.CLOSE]) if parts else ""
        return text if self._sections or count_tokens(text) <= self._budget else ""

    def _overhead(self, section: str) -> int:
        frame = _HEADINGS[section] + "\n\n\n"
        if section in _DATA:
            frame += fence.fenced("") + ("" if self._sections.keys() & set(_DATA) else fence.DATA_NOTICE + "\n\n")
        return count_tokens(frame)


def _cost(item: Item) -> int:
    return count_tokens(fence.defuse(item.line) + "\n")
