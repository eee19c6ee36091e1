"""Cuts an entry's text into the passages that search matches."""

import bisect
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import pairwise

from wellkept.types.vocabulary import BEHAVIOUR, KINDS, Kind

# About what the encoder reads at once.
_CAPACITY = (700, 1_000)
_FRAGMENT = 200
_BLOCK = 8_000
_HEADING_OR_FENCE = re.compile(r"^(?:(#{1,6})[ \t]+(\S[^\r\n]{0,200})|(```|~~~))", re.MULTILINE)
HEADING_SEPARATOR = " › "

KNOWLEDGE_LANE, MESSAGE_LANE, OTHER_LANE = range(3)


def lane_of(kind: Kind) -> int:
    """Kinds that are searched together share an index, so that a long chat history costs a fact search nothing."""
    if kind == "message":
        return MESSAGE_LANE
    return OTHER_LANE if kind in BEHAVIOUR or kind == "summary" else KNOWLEDGE_LANE


def kinds_in(lane: int) -> frozenset[Kind]:
    return frozenset(kind for kind in KINDS if lane_of(kind) == lane)


def number_for(text: str) -> int:
    """A 62-bit hash, which leaves room to count up from."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 2


@dataclass(frozen=True)
class Passage:
    start: int
    text: str
    lead: str = ""
    """What a reader would know on reaching the passage: the speaker, or the title and headings."""
    page: int | None = None
    day: date | None = None
    """The event date, if one was given. "Yesterday" in the text counts from it."""

    @property
    def searchable(self) -> str:
        return f"{self.lead}: {self.text}" if self.lead else self.text

    @cached_property
    def digest(self) -> int:
        return number_for(self.searchable if self.day is None else f"{self.searchable}\x00{self.day}")


def cut(
    text: str, lead: str = "", at: datetime | None = None, *, headings: bool = False, pages: Sequence[int] = ()
) -> list[Passage]:
    """`pages` holds the offset at which each page starts. No passage crosses a page or a heading."""
    day = at and at.astimezone(UTC).date()
    if len(text) <= _CAPACITY[1] and not pages:
        return [Passage(0, text, lead, None, day)]
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter(_CAPACITY)
    trails = dict(_sections(text)) if headings else {}
    trail: list[str] = []
    passages = []
    for start, end in pairwise(sorted({0, *trails, *pages, len(text)})):
        trail = trails.get(start, trail)
        page = bisect.bisect_right(pages, start) if pages else None
        section_lead = HEADING_SEPARATOR.join([lead, *(name for name in trail if name != lead)])
        passages += [
            Passage(start + first, text[start + first : start + last], section_lead, page, day)
            for first, last in _without_fragments(
                [
                    (offset + at, chunk)
                    for offset, block in _blocks(text[start:end])
                    for at, chunk in splitter.chunk_indices(block)
                ]
            )
        ]
    return passages or [Passage(0, "", lead, None, day)]


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """The splitter takes quadratic time on a long line, so it gets the text in parts, cut at the best break."""
    start = 0
    while len(text) - start > _BLOCK:
        breaks = (text.rfind(mark, start + _BLOCK // 2, start + _BLOCK) + 1 for mark in ("\n\n", "\n", ". ", " "))
        end = next(filter(None, breaks), start + _BLOCK)
        yield start, text[start:end]
        start = end
    yield start, text[start:]


def _without_fragments(chunks: Sequence[tuple[int, str]]) -> list[tuple[int, int]]:
    """Character ranges in which a heading joins what follows it, and a short ending joins what it ends."""
    ranges: list[tuple[int, int]] = []
    for number, (start, chunk) in enumerate(chunks, 1):
        end = start + len(chunk)
        short = ranges and (
            ranges[-1][1] - ranges[-1][0] < _FRAGMENT or (number == len(chunks) and len(chunk) < _FRAGMENT)
        )
        if short and end - ranges[-1][0] <= _CAPACITY[1] + 2 * _FRAGMENT:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return ranges


def _sections(text: str) -> Iterator[tuple[int, list[str]]]:
    """Where each section starts, with its headings. A heading with no text of its own joins the next."""
    trail: dict[int, str] = {}
    fence = None
    start = previous_end = -1
    for found in _HEADING_OR_FENCE.finditer(text):
        marks, title, mark = found.groups()
        if mark:
            fence = mark if fence is None else (None if fence == mark else fence)
        elif fence is None:
            trail = {level: name for level, name in trail.items() if level < len(marks)} | {len(marks): title.strip()}
            if start < 0 or text[previous_end : found.start()].strip():
                start = found.start()
            previous_end = found.end()
            yield start, list(trail.values())
