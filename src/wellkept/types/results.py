"""Lists that carry a little more than their items."""

from collections.abc import Iterable
from typing import Any, ClassVar, Generic, TypeVar, get_args

from wellkept.types.errors import Invalid

Item = TypeVar("Item")


class _Annotated(list[Item], Generic[Item]):
    """In Python this is a list. On the wire it is an object: `items`, and one optional text field."""

    field: ClassVar[str]

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema as schema

        wire = schema.typed_dict_schema(
            {
                "items": schema.typed_dict_field(schema.list_schema(handler.generate_schema(get_args(source)[0]))),
                cls.field: schema.typed_dict_field(schema.nullable_schema(schema.str_schema())),
            }
        )
        return schema.no_info_after_validator_function(
            lambda fields: cls(**fields),
            wire,
            serialization=schema.plain_serializer_function_ser_schema(
                lambda value: {"items": list(value), cls.field: getattr(value, cls.field)}, return_schema=wire
            ),
        )


class Page(_Annotated[Item]):
    """One page of a listing. Pass `cursor` back for the next page; it is None on the last."""

    field = "cursor"

    def __init__(self, items: Iterable[Item] = (), cursor: str | None = None) -> None:
        super().__init__(items)
        self.cursor = cursor


class Results(_Annotated[Item]):
    """Search results, best first. `degraded` gives the reason when the search ran without all its signals."""

    field = "degraded"

    def __init__(self, items: Iterable[Item] = (), degraded: str | None = None) -> None:
        super().__init__(items)
        self.degraded = degraded


def offset_of(cursor: str | None) -> int:
    """Reads a cursor that is a number."""
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Invalid("This cursor is not from this listing. Pass the one that came with the last page.")
    return int(cursor or 0)
