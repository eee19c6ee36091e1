"""Column types that behave alike on SQLite and PostgreSQL."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Dialect, Index, MetaData, Text, TypeDecorator, text

metadata = MetaData(naming_convention={"pk": "%(table_name)s_pk", "fk": "%(table_name)s_%(column_0_N_name)s_fk"})

# Compared byte by byte, whatever the server's locale, so that labels are exact and prefixes are ranges.
Key = Text().with_variant(Text(collation="C"), "postgresql")
Json = JSON(none_as_null=True)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _TICK


def from_micros(micros: int) -> datetime:
    return _EPOCH + _TICK * micros


class Time(TypeDecorator[datetime]):
    """Microseconds since 1970. SQLite's own datetimes are text with no zone."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else to_micros(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_micros(value)


def org_key() -> Column[str]:
    return Column("org_id", Key, primary_key=True)


def partial_index(name: str, *columns: Any, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))
