"""Replies to a model. Each fits a budget, and says what it left out and how to go on."""

from collections.abc import Sequence
from typing import Any

from wellkept.context import fence, gather
from wellkept.tools.tool import Arguments, Reply
from wellkept.types.errors import Invalid
from wellkept.types.records import Context, Hit, Listed, Note, Receipt
from wellkept.types.results import Page, Results
from wellkept.types.text import count_tokens, one_line

BUDGET = 4_500
"""In estimated tokens. It leaves room for a whole note index."""
LISTED = 60

_AUDIENCES = {"personal": "your user's personal memory", "session": "this session's memory"}


def context(block: Context, _: Arguments) -> Reply:
    return Reply(_lines(block.text or "Nothing is remembered yet that bears on this.", block.degraded))


def hits(found: Results[Hit], _: Arguments) -> Reply:
    lines = _within_budget([_hit(hit) for hit in found])
    more = len(found) - len(lines)
    body = fence.fenced("\n".join(lines)) if lines else "Nothing was found. Try other words, or list the notes."
    return Reply(_lines(body, more and f"{more} more hits did not fit. Narrow the search to see them.", found.degraded))


def receipt(done: Receipt, _: Arguments) -> Reply:
    place = _AUDIENCES.get(done.audience, f"@{done.space}, which is shared")
    subject = done.path if done.kind == "note" else one_line(done.statement, 200)
    text = (
        f"{done.outcome.capitalize()} in {place}: {fence.defuse(subject or '')} (id {done.id}, version {done.version})"
    )
    similar = "\n".join(fence.item(f"[id {hit.id}] ", one_line(hit.text, 300)) for hit in done.similar)
    advice = similar and f"Similar facts. If one is now out of date, correct or forget it:\n{fence.fenced(similar)}"
    return Reply(_lines(text, *done.notices, advice), receipts=[done])


def note(read: Note, arguments: Arguments) -> Reply:
    heading = f"{read.path}, generated" if read.id is None else f"{read.path}, version {read.version}"
    return paged(heading, read.text, arguments)


def paged(heading: str, text: str, arguments: Arguments) -> Reply:
    """A long text, from the `offset` that the model gave."""
    start = int(arguments.get("offset", 0))
    if not 0 <= start <= len(text):
        raise Invalid(f"The offset must be between 0 and {len(text)}.")
    part = text[start : start + 4 * BUDGET]
    while (tokens := count_tokens(part)) > BUDGET:
        part = part[: len(part) * BUDGET // tokens - 1]
    end = start + len(part)
    more = end < len(text) and f"This is characters {start} to {end} of {len(text)}. Read on with offset={end}."
    return Reply(_lines(fence.defuse(heading), fence.fenced(part), more))


def listing(page: Page[Listed], _: Arguments) -> Reply:
    body = "\n".join(fence.item(_listed(item), one_line(item.description or "", 120)) for item in page)
    more = page.cursor and f"There are more. List again with cursor={page.cursor!r}."
    return Reply(_lines(fence.fenced(body) if body else "There are no notes here yet.", more))


def _listed(item: Listed) -> str:
    return f"{item.path} ({item.notes:,} notes) " if item.kind == "folder" else f"{item.path} (version {item.version}) "


def _hit(hit: Hit) -> str:
    line = gather.memory(hit).line
    return line.replace("] ", f", version {hit.version}] " + (f"{hit.speaker}: " if hit.speaker else ""), 1)


def _within_budget(lines: Sequence[str]) -> list[str]:
    kept: list[str] = []
    left = BUDGET
    for line in lines:
        left -= count_tokens(line)
        if left < 0 and kept:
            break
        kept.append(line)
    return kept


def _lines(*parts: Any) -> str:
    return "\n".join(part for part in parts if part)
