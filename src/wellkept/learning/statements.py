"""What learning reads, and what it finds there."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from wellkept.learning.dates import resolve_dates
from wellkept.types.records import Evidence, Source

Folder = Literal["preferences", "projects", "procedures", "lessons"]


@dataclass(frozen=True)
class Said:
    """One message, page or file, with secrets masked."""

    text: str
    at: datetime | None = None
    speaker: str = ""
    quotable: bool = True
    """False for what only gives context, such as an assistant's reply."""
    entry: tuple[str, int] | None = None
    """The id and version of the entry that holds it, for evidence."""
    source: Source | None = None
    """Stands in for the caller's source, as a page's URL does."""
    third_party: bool = False
    """The speaker is not the person whose conversation this is."""

    def dated(self, text: str) -> str:
        return resolve_dates(text, self.at) if self.at else text


@dataclass(frozen=True)
class Statement:
    text: str
    folder: Folder
    topic: str
    """The name of its note in the folder."""
    said: Said
    quote: str
    """Exactly as it stands in `said`."""
    key: str | None = None
    """Made from the text if none is given."""
    replaces: str | None = None
    """The id of a fact that this contradicts."""
    stands_alone: bool = False
    """It only looks as if it gave a new value for something known, so it takes over no key."""

    @property
    def evidence(self) -> list[Evidence]:
        return [Evidence(*self.said.entry, self.quote)] if self.said.entry else []
