"""The items of batch calls."""

import json
import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue, with_config
from typing_extensions import TypedDict

from wellkept.types.ids import aware, now

_NUMBER = re.compile(r"\s*[+-]?[\d.]+\s*")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def _no_small_number(value: Any) -> Any:
    """Pydantic reads any number as a Unix time, which would put "2024", or an expiry of 30, in January 1970."""
    if isinstance(value, int | float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        number = float(value) if isinstance(value, str) else value
        if not (10**8 <= number < 10**10 or 10**12 <= number < 10**13):
            raise ValueError("write a date as 2024-03-10, or a time as 2024-03-10T09:30")
    return value


def _moment(value: datetime) -> datetime:
    if not 1 < value.year < 9999:
        raise ValueError("the year must be between 2 and 9998")
    return aware(value)


def _end_of_day(value: Any) -> Any:
    is_day = type(value) is date or (isinstance(value, str) and _DAY.fullmatch(value))
    return f"{value}T23:59:59.999999" if is_day else value


def _from_now(value: Any) -> Any:
    try:
        return now() + value if isinstance(value, timedelta) else value
    except OverflowError:
        raise ValueError("the year must be between 2 and 9998") from None


def _finite(value: dict[str, JsonValue]) -> dict[str, JsonValue]:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        raise ValueError("JSON can't store NaN, an infinity or a number so long. Use None") from None
    return value


Moment = Annotated[datetime, BeforeValidator(_no_small_number), AfterValidator(_moment)]
Until = Annotated[Moment, BeforeValidator(_end_of_day)]
"""The end of a period. A day with no time is included whole."""
Expiry = Annotated[Moment, BeforeValidator(_from_now)] | Literal["never"]
Version = Annotated[int, Field(ge=0, lt=2**31)]
PageSize = Annotated[int, Field(ge=1, le=100_000)]
Metadata = Annotated[dict[str, JsonValue], AfterValidator(_finite)]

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
