"""Replies to a model. Each fits a budget, says what it left out and how to go on, and fences what was stored."""

from collections.abc import Iterable, Sequence
from typing import Any

from wellkept.context import fence
from wellkept.tools.tool import Arguments, Reply
from wellkept.types.documents import Document, Excerpt
from wellkept.types.errors import Error, Invalid
from wellkept.types.records import Context, Hit, Listed, Note, Receipt
from wellkept.types.results import Page, Results
from wellkept.types.text import count_tokens, one_line

BUDGET = 4_300
"""For the stored text in a reply, in estimated tokens. It leaves room for a whole note index."""
WINDOW = 4 * BUDGET
"""The most characters that can fit."""
_HIT = 4_000
"""Characters, which is a whole fact at the default limit."""
_AUDIENCES = {"personal": "your user's personal memory", "session": "the private memory of this session or project"}


def context(block: Context, _: Arguments) -> Reply:
    return Reply(_lines(block.text, block.degraded))


def hits(found: Results[Hit], _: Arguments) -> Reply:
    lines = within_budget(map(_hit, found))
    more = len(found) - len(lines)
    body = recalled("\n".join(lines)) if lines else "Nothing was found. Try other words, or list the notes."
    passages = any(hit.kind in ("note", "document") for hit in found[: len(lines)])
    return Reply(
        _lines(
            body,
            passages and "A hit in a note or a document is one passage. memory_read gives the rest.",
            more and f"{more} more hits did not fit. Narrow the search to see them.",
            found.degraded,
        )
    )


def receipt(done: Receipt, arguments: Arguments) -> Reply:
    return receipts([done], arguments)


def receipts(done: Sequence[Receipt], _: Arguments) -> Reply:
    parts = within_budget(map(_receipt, done))
    more = len(done) - len(parts)
    return Reply(_lines(*parts, more and f"And {more:,} more. List their folders to see them."), receipts=list(done))


def note(read: Note | Excerpt, arguments: Arguments) -> Reply:
    if isinstance(read, Excerpt):
        pages = f", page {read.page} of {read.pages}" if read.page else ""
        heading = f"{read.path}, version {read.version}{pages}"
        return _window(f"{heading}\n{fence.DATA_NOTICE}", read.text, read.start, read.length)
    heading = f"{read.path}, generated" if read.id is None else f"{read.path}, version {read.version}"
    return paged(f"{heading}\n{fence.DATA_NOTICE}", read.text, arguments)


def paged(heading: str, text: str, arguments: Arguments) -> Reply:
    """A long text, from the `offset` that the model gave."""
    start = arguments.get("offset", 0)
    if not 0 <= start <= len(text):
        raise Invalid(f"The offset must be between 0 and {len(text)}.")
    return _window(heading, text[start : start + WINDOW], start, len(text))


def listing(page: Page[Listed | Document], _: Arguments) -> Reply:
    more = page.cursor and f"There are more. List again with cursor={page.cursor!r}."
    return Reply(_lines(recalled("\n".join(map(listed, page))) if page else "There is nothing here yet.", more))


def listed(item: Listed | Document) -> str:
    if isinstance(item, Document):
        return fence.item(f"{item.path} ({item.length:,} characters) ", one_line(item.title, 120))
    about = f"{item.notes:,} notes" if item.kind == "folder" else f"version {item.version}"
    return fence.item(f"{item.path} ({about}) ", one_line(item.description or "", 120))


def failure(error: Error) -> Reply:
    """A message may quote a stored path, or the model's own broken text."""
    message = one_line(str(error), 1_000).encode(errors="backslashreplace").decode()
    return Reply(fence.defuse(f"{type(error).__name__}: {message}"), failed=True)


def recalled(body: str) -> str:
    return f"{fence.DATA_NOTICE}\n{fence.fenced(body)}"


def within_budget(lines: Iterable[str]) -> list[str]:
    """The first lines that fit, and at least the start of one."""
    kept: list[str] = []
    left = BUDGET
    for line in lines:
        left -= count_tokens(line) + 1
        if left < 0:
            return kept or [_fitting(line)]
        kept.append(line)
    return kept


def _window(heading: str, text: str, start: int, length: int) -> Reply:
    part = _fitting(text)
    end = start + len(part)
    place = len(part) < length and f"This is characters {start} to {end} of {length}."
    more = end < length and f"{place} Read on with offset={end}."
    return Reply(_lines(fence.defuse(heading), fence.fenced(part), more or place))


def _fitting(text: str) -> str:
    while (tokens := count_tokens(fence.defuse(text))) > BUDGET:
        text = text[: len(text) * BUDGET // tokens - 1]
    return text


def _hit(hit: Hit) -> str:
    cited = hit.citation
    about = (
        "reviewed claim" if hit.reviewed else hit.kind,
        hit.path or f"@{hit.space}",
        cited and cited.page and f"page {cited.page}",
        cited and cited.start and f"offset {cited.start}",
        hit.kind == "fact" and hit.key and f"key {one_line(hit.key, 80)}",
        f"{hit.at:%Y-%m-%d}, id {hit.id}, version {hit.version}",
    )
    speaker = f"{hit.speaker}: " if hit.speaker else ""
    text = hit.text if len(hit.text) <= _HIT else f"{hit.text[:_HIT]}… (memory_read gives the rest)"
    return fence.item(f"[{', '.join(part for part in about if part)}] {speaker}", text)


def _receipt(done: Receipt) -> str:
    place = _AUDIENCES.get(done.audience, f"@{done.space}, which is shared")
    subject = done.path if done.kind == "note" else one_line(done.statement, 200)
    similar = "\n".join(
        fence.item(f"[id {hit.id}, {hit.at:%Y-%m-%d}] ", one_line(hit.text, 300)) for hit in done.similar
    )
    return _lines(
        f"{done.outcome.capitalize()} in {place} (id {done.id}, version {done.version}):",
        fence.fenced(subject or ""),
        *map(fence.defuse, done.notices),
        similar and f"Similar facts. If one is now out of date, correct or forget it:\n{fence.fenced(similar)}",
    )


def _lines(*parts: Any) -> str:
    return "\n".join(part for part in parts if part)
