"""Cuts an entry's text into the passages that search matches."""

import bisect
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from wellkept.types.vocabulary import BEHAVIOUR, Kind

# About what the encoder reads at once.
_CAPACITY = (400, 1_000)
_HEADING_OR_FENCE = re.compile(r"^(?:(#{1,6})[ \t]+(\S[^\r\n]{0,200})|(```|~~~))", re.MULTILINE)
HEADING_SEPARATOR = " › "

KNOWLEDGE_LANE, MESSAGE_LANE, OTHER_LANE = range(3)


def lane_of(kind: Kind) -> int:
    """Kinds that are searched together share an index, so that a long chat history costs a fact search nothing."""
    if kind == "message":
        return MESSAGE_LANE
    return OTHER_LANE if kind in BEHAVIOUR or kind == "summary" else KNOWLEDGE_LANE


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

    @property
    def searchable(self) -> str:
        return f"{self.lead}: {self.text}" if self.lead else self.text

    @cached_property
    def digest(self) -> int:
        return number_for(self.searchable)


def cut(text: str, lead: str = "", *, headings: bool = False, pages: Sequence[int] = ()) -> list[Passage]:
    """`pages` holds the offset at which each page starts. No passage crosses a page or a heading."""
    if len(text) <= _CAPACITY[1] and not pages:
        return [Passage(0, text, lead)]
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter(_CAPACITY)
    trails = dict(_sections(text)) if headings else {}
    trail: list[str] = []
    passages = []
    for start, end in pairwise(sorted({0, *trails, *pages, len(text)})):
        trail = trails.get(start, trail)
        page = bisect.bisect_right(pages, start) if pages else None
        section_lead = HEADING_SEPARATOR.join([lead, *trail])
        passages += [
            Passage(start + offset, chunk, section_lead, page)
            for offset, chunk in splitter.chunk_indices(text[start:end])
        ]
    return passages or [Passage(0, "", lead)]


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
