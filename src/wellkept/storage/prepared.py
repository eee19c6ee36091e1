"""Statements that run on every search or save, where SQLAlchemy's work for each execution outweighs the database's."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Connection, Dialect, Select, Text, TypeDecorator, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from wellkept.storage.database import run_directly, send_directly

# Compiling costs about as much as this many executions save.
_USES_BEFORE_COMPILING = 8
_BATCH = 20_000


@dataclass(frozen=True)
class _Compiled:
    sql: str
    arguments: list[Any]
    """With None in the place of each that `varying` names."""
    varying: list[tuple[int, str, Callable[[], Any] | None, Callable[[Any], Any] | None]]
    """Its position, its name, what computes it unless the caller passes it, and what readies it for the driver."""

    def filled(self, values: dict[str, Any]) -> list[Any]:
        arguments = self.arguments.copy()
        for position, name, compute, process in self.varying:
            if name not in values and compute:
                values[name] = compute()
            arguments[position] = process(values[name]) if process else values[name]
        return arguments


class Prepared:
    """A query whose rows are plain sequences of what the driver returns, so select only numbers, text and bytes."""

    def __init__(self, statement: Select[*tuple[Any, ...]]) -> None:
        self._statement = statement
        self._uses = 0
        self._compiled: dict[str, _Compiled] = {}

    @property
    def is_compiled(self) -> bool:
        return bool(self._compiled)

    def rows(self, conn: Connection, **values: Any) -> Sequence[Any]:
        compiled = self._compiled_for(conn, values)
        if compiled is None:
            return conn.execute(self._statement, values).all()
        return run_directly(conn, compiled.sql, compiled.filled(values))

    def send(self, conn: Connection, values: dict[str, Any]) -> Any:
        """Into a PostgreSQL pipeline. Returns the cursor, or None if the statement is too new to have been compiled."""
        compiled = self._compiled.get(conn.dialect.name)
        return compiled and send_directly(conn, compiled.sql, compiled.filled(values))

    def batches(self, conn: Connection, expected: int, **values: Any) -> Iterator[Sequence[Any]]:
        """For results that may be too many to hold at once. `expected` is a rough bound on their number."""
        if expected > _BATCH:
            yield from conn.execute(self._statement, values).partitions(_BATCH)
        elif rows := self.rows(conn, **values):
            yield rows

    def _compiled_for(self, conn: Connection, values: dict[str, Any]) -> _Compiled | None:
        dialect = conn.dialect
        if dialect.name not in self._compiled:
            self._uses += 1
            if self._uses > _USES_BEFORE_COMPILING:
                self._compiled[dialect.name] = self._compile(dialect if dialect.positional else _numbering(), values)
        return self._compiled.get(dialect.name)

    def _compile(self, dialect: Dialect, values: dict[str, Any]) -> _Compiled:
        compiler = self._statement.compile(dialect=dialect)
        state = compiler.construct_expanded_state(values)
        binds = {name: bind for bind, name in compiler.bind_names.items() if not bind.expanding}
        found = {name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()}
        processors: dict[str, Any] = found | dict(state.processors)
        arguments: list[Any] = []
        varying = []
        for position, name in enumerate(state.positiontup or ()):
            compute, process = binds[name].callable if name in binds else None, processors.get(name)
            if name in values or compute:  # What the caller passed is not kept: it may be a user's text.
                varying.append((position, name, compute, process))
                arguments.append(None)
            else:
                arguments.append(process(state.parameters[name]) if process else state.parameters[name])
        return _Compiled(state.statement, arguments, varying)


class Request:
    """A statement with its values. It runs when its rows are wanted, unless it was sent ahead."""

    def __init__(self, statement: Prepared, **values: Any) -> None:
        self._statement, self._values = statement, values
        self._cursor: Any = None

    @property
    def can_be_sent(self) -> bool:
        return self._statement.is_compiled

    def send(self, conn: Connection) -> None:
        self._cursor = self._statement.send(conn, self._values)

    def rows(self, conn: Connection) -> Sequence[Any]:
        cursor, self._cursor = self._cursor, None
        # What was sent on a connection that has since been lost must run again.
        if cursor is None or cursor.connection is not conn.connection.dbapi_connection:
            return self._statement.rows(conn, **self._values)
        rows: Sequence[Any] = cursor.fetchall()
        return rows


def among(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """Like IN, but the list is one parameter, so the statement is the same for a list of any length."""
    return _Among(column, bindparam(name, type_=_JsonText())).as_comparison(1, 2)


@cache
def _numbering() -> Dialect:
    """PostgreSQL with its own placeholders, which the driver would otherwise write in on every call."""
    from sqlalchemy.dialects.postgresql import psycopg

    numbered: Dialect = psycopg.dialect(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]
    return numbered


class _JsonText(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json.dumps(value)


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: Any, **options: Any) -> str:
    column, values = element.clauses
    name, listed = compiler.process(column, **options), compiler.process(values, **options)
    if compiler.dialect.name == "sqlite":
        return f"{name} IN (SELECT value FROM json_each({listed}))"
    kind = column.type.as_generic().compile(compiler.dialect).partition(" COLLATE")[0]
    return f"{name} = ANY(ARRAY(SELECT CAST(json_array_elements_text(CAST({listed} AS json)) AS {kind})))"
