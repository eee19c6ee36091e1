"""What every format is read into."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from wellkept.types.inputs import FactInput, MessageInput

Record = TypeVar("Record")
Skip = Callable[[str, str], None]
"""Called with a place and a reason."""
Row = tuple[str, Any]
"""A place in the export, and the JSON value there."""


@dataclass(frozen=True)
class Fact:
    place: str
    ref: str
    """Its id in the other product."""
    item: FactInput
    user: str | None = None


@dataclass(frozen=True)
class Conversation:
    place: str
    ref: str
    messages: list[MessageInput]


def each_valid(rows: Iterable[Row], convert: Callable[[str, Any], Iterable[Record]], skip: Skip) -> Iterator[Record]:
    """One malformed record never stops the rest. The reason never quotes it, since it may hold a secret."""
    for place, value in rows:
        try:
            yield from list(convert(place, value))
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            field = ".".join(map(str, problem["loc"]))[:100] or "The record"
            skip(place, f"{field}: {'it should be an object' if problem['type'] == 'model_type' else problem['msg']}.")
