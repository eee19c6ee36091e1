"""Documents, as they are listed and read."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from wellkept.types.records import Source


@dataclass(frozen=True)
class Extracted:
    """The text of a file. Headings are Markdown's, and `pages` holds the offset at which each page starts."""

    text: str
    format: str
    pages: list[int] = field(default_factory=list)
    title: str | None = None
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    id: str
    path: str
    title: str
    version: int
    space: str
    format: str
    size: int
    """Of the file, in bytes."""
    length: int
    """Of its text, in characters."""
    pages: int | None
    updated_at: datetime
    source: Source | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Excerpt:
    """The characters from `start` to `end` of one version of a document, which has `length` in all."""

    id: str
    path: str
    title: str
    version: int
    text: str
    start: int
    end: int
    length: int
    page: int | None = None
    """The page that it starts on."""
    pages: int | None = None


@dataclass(frozen=True)
class Indexing:
    """Every passage is found by its words at once. The `encoded` ones are found by meaning too."""

    passages: int
    encoded: int
    done: bool
    problem: str | None = None
