"""Wikilinks between notes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    text: str
    """What stands between the brackets."""
    label: str
    heading: str | None
    path: str | None
    """The note that it leads to. None if there is none that the reader may see."""


@dataclass(frozen=True)
class Links:
    outgoing: list[Link]
    backlinks: list[str]
    """The paths of the notes that link to this one."""
