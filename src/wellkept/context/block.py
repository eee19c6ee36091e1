"""A prompt block: whole items in sections, within a budget. Stable parts come first, so that prompt caches hit."""

from collections.abc import Mapping, Sequence

from wellkept.context import fence
from wellkept.context.items import Item
from wellkept.types.errors import LimitExceeded
from wellkept.types.text import count_tokens

_HEADINGS = {
    "profile": "## Organization",
    "instructions": "## Instructions",
    "skills": "## Skills\nLoad a skill by name before doing what it covers.",
    "notes": "## Note index",
    "summaries": "## Recent conversations",
    "related skills": "## More skills for this task",
    "memories": "## Related memories",
}
_DATA = ("notes", "summaries", "memories")
# Each takes at most this share of what the sections before it left, which keeps room for memories.
_SHARES = {"skills": 0.3, "notes": 0.4, "summaries": 0.35, "related skills": 0.3}


class Block:
    def __init__(self, budget: int, instructions: Sequence[Item], offered: Mapping[str, int]) -> None:
        """`offered` is the most that each other section could leave out."""
        self.budget = budget
        self.sections: dict[str, list[Item]] = {}
        self.omitted: dict[str, int] = {}
        self._left = budget - count_tokens(f"{fence.OPEN}\n{fence.CLOSE}")
        needed = budget - self.room("instructions") + sum(item.cost for item in instructions)
        if len(self.fit("instructions", instructions)) < len(instructions):
            raise LimitExceeded(
                f"The instructions need {needed:,} tokens, and the budget is {budget:,}. "
                "They are never left out, so raise the budget or shorten them."
            )
        self._left -= count_tokens(_omissions(offered) + "\n")

    def room(self, section: str) -> int:
        return int((self._left - self._overhead(section)) * _SHARES.get(section, 1))

    def fit(self, section: str, items: Sequence[Item]) -> list[Item]:
        """Take whole items while there is room. Returns those that were taken."""
        room, taken = self.room(section), []
        for item in items:
            if item.cost <= room:
                room -= item.cost
                taken.append(item)
        if taken:
            self._left -= self._overhead(section) + sum(item.cost for item in taken)
            self.sections[section] = taken
        self.omitted[section] = len(items) - len(taken)
        return taken

    def items(self) -> list[Item]:
        return [item for section in _HEADINGS for item in self.sections.get(section, ())]

    def left_out(self) -> dict[str, int]:
        return {section: number for section, number in self.omitted.items() if number}

    def _overhead(self, section: str) -> int:
        frame = _HEADINGS[section] + "\n\n"
        if section in _DATA:
            frame += fence.fenced("") + ("" if self.sections.keys() & _DATA else fence.DATA_NOTICE + "\n\n")
        return count_tokens(frame)


def render(sections: Mapping[str, Sequence[Item]], omitted: Mapping[str, int], budget: int) -> str:
    parts: list[str] = []
    notice = [fence.DATA_NOTICE]
    for section, heading in _HEADINGS.items():
        if body := "\n".join(item.line for item in sections.get(section, ())):
            if section in _DATA:
                parts, notice, body = [*parts, *notice], [], f"{fence.DATA_OPEN}\n{body}\n{fence.DATA_CLOSE}"
            parts.append(f"{heading}\n{body}")
    text = _framed([*parts, _omissions(omitted)])
    # The instructions alone may use up the budget. The result still says what was omitted.
    return text if count_tokens(text) <= budget else _framed(parts)


def _framed(parts: Sequence[str]) -> str:
    body = "\n\n".join(filter(None, parts))
    return body and f"{fence.OPEN}\n{body}\n{fence.CLOSE}"


def _omissions(omitted: Mapping[str, int]) -> str:
    counts = ", ".join(f"{number:,} {section}" for section, number in omitted.items() if number)
    return counts and f"Left out: {counts}. Search or list for more."
