"""The items of batch calls."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, with_config
from typing_extensions import TypedDict

from wellkept.types.ids import aware


def _moment(value: datetime) -> datetime:
    if not 1 < value.year < 9999:
        raise ValueError("the year must be between 2 and 9998")
    return aware(value)


Moment = Annotated[datetime, AfterValidator(_moment)]
Expiry = Moment | Literal["never"]
Version = Annotated[int, Field(ge=0, lt=2**31)]
PageSize = Annotated[int, Field(ge=1, le=100_000)]
Metadata = dict[str, JsonValue]

_CLOSED = ConfigDict(extra="forbid")


@with_config(_CLOSED)
class FactInput(TypedDict):
    text: str
    key: NotRequired[str | None]
    at: NotRequired[Moment | None]
    tags: NotRequired[list[str] | None]
    metadata: NotRequired[Metadata | None]
    expires: NotRequired[Expiry | None]
    under: NotRequired[str | None]


@with_config(_CLOSED)
class NoteInput(TypedDict):
    path: str
    text: str
    version: NotRequired[Version | None]


class MessageInput(TypedDict):
    """Other keys, such as a model SDK's `tool_calls`, are ignored."""

    content: str | list[dict[str, Any]] | None
    role: NotRequired[str | None]
    name: NotRequired[str | None]
    at: NotRequired[Moment | None]
    ref: NotRequired[str | int | None]
    metadata: NotRequired[Metadata | None]
