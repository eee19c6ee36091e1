"""The team store: one PostgreSQL database that any number of servers and workers share.

Writers lock in one order: the store, their organization, a run, an idempotency key, spaces by id, then other rows.
The first two come with BEGIN, and are shared unless the transaction is exclusive.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, cast

from sqlalchemy import URL, Connection, QueuePool, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from wellkept.storage.database import ENGINE_OPTIONS, Database, Deadlock, send_directly, translated
from wellkept.types.errors import Error, Invalid, LimitExceeded, Unavailable

_POOL_SIZE = 20
# The URL can change each. With these, a network that goes silent is an error within a minute instead of a hang.
_CONNECTION_DEFAULTS = {
    "application_name": "wellkept",
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "40000",
}
_SETTINGS = {
    "jit": "off",  # Compiling a plan takes longer than any of our statements.
    # So does starting workers, which the planner asks for if any space in the table is large.
    "max_parallel_workers_per_gather": "0",
    # A prepared plan outlives the moment when its table was small, and every statement has an index to use.
    "enable_seqscan": "off",
    "hnsw.iterative_scan": "relaxed_order",  # The graph is searched until enough rows have passed the filters.
}
# These keep a frozen process from holding up the other writers for ever.
_WRITE_SETTINGS = _SETTINGS | {"lock_timeout": "2min", "idle_in_transaction_session_timeout": "5min"}
_BINARY = 1
_DEADLOCK, _NO_PRIVILEGE, _TOO_LARGE, _BAD_VALUE = "40P01", "42501", "54", "22"


def _begin(mode: str, settings: dict[str, str]) -> str:
    """Settings last for the transaction, so that a pooler may hand each one a different session."""
    return "; ".join([f"BEGIN {mode}", *(f"SET LOCAL {name} = '{value}'" for name, value in settings.items())])


def _set(name: str, value: str) -> str:
    return f"set_config('{name}', '{value}', true)"


REUSE_PLANS = _set("plan_cache_mode", "force_generic_plan")
"""For the rest of a transaction. Planning a search's statements would take a third of their time."""
_READING = "ISOLATION LEVEL REPEATABLE READ READ ONLY"
_READ = _begin(_READING, _SETTINGS)
_SET_FOR_SEARCH = "SELECT " + ", ".join([*(_set(*each) for each in _SETTINGS.items()), REUSE_PLANS])
_WRITE = _begin("ISOLATION LEVEL READ COMMITTED", _WRITE_SETTINGS)


class Prelude(Protocol):
    """What comes before a read. It runs in a pipeline, where only a `Request` that was sent can be read."""

    def send_early(self, conn: Connection) -> None:
        """In a transaction of their own, which the database finishes by itself during `work`."""

    def work(self) -> None:
        """After a lost connection it is called again, and then does only what is left."""

    def send_first(self, conn: Connection) -> None:
        """At the start of the read. The early answers are there by now, or will be waited for."""


class PostgresDatabase(Database):
    def __init__(self, location: str) -> None:
        url, pool_size = _parse(location)
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database, _public(url.query))
        options = _CONNECTION_DEFAULTS | dict(url.query) | {"client_encoding": "utf8"}
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg", query=options),
                isolation_level="AUTOCOMMIT",  # We send BEGIN ourselves, with the locks, in one round trip.
                pool_size=pool_size,
                max_overflow=0,
                pool_use_lifo=True,
                use_native_hstore=False,
                **ENGINE_OPTIONS,
            )
        except ImportError as error:
            raise Unavailable("PostgreSQL needs an extra: pip install 'wellkept[postgres]'.") from error
        event.listen(engine, "do_execute", _fetch_bytes_as_they_are)
        super().__init__(engine, shown.render_as_string())

    @property
    def is_idle(self) -> bool:
        """Whether no other thread of this process is using the database."""
        return not cast(QueuePool, self.engine.pool).checkedout()

    @contextmanager
    def read_after(self, prelude: Prelude) -> Iterator[Connection]:
        """A read whose prelude takes one round trip, with this process and the database busy at the same time."""
        with self._connect() as conn:
            driver: Any = conn.connection.dbapi_connection
            try:
                with driver.pipeline():
                    send_directly(conn, f"BEGIN {_READING}")
                    send_directly(conn, _SET_FOR_SEARCH)
                    prelude.send_early(conn)
                    send_directly(conn, "COMMIT")
                    driver.pgconn.send_flush_request()  # Or the answers would come only with those of the read.
                    driver.pgconn.flush()
                    prelude.work()
                    send_directly(conn, f"BEGIN {_READING}")
                    send_directly(conn, _SET_FOR_SEARCH)
                    prelude.send_first(conn)
            except conn.dialect.loaded_dbapi.Error as error:
                failure = translated(conn, error, "a search's first statements")
                if not conn.invalidated:
                    raise failure from error
                prelude.work()
                self._begin(conn, _READ)
            else:
                conn.begin()
            yield conn
            conn.commit()

    def lock(self, conn: Connection, name: str) -> None:
        conn.execute(select(func.pg_advisory_xact_lock(_lock_number(f"name:{name}"))))

    def scrub(self, *, thorough: bool) -> bool:
        """The server's files are not ours to rewrite. Its own vacuum reclaims deleted rows."""
        return True

    def _begin_reading(self) -> str:
        return _READ

    def _begin_writing(self, org: str | None, exclusive: bool) -> str:
        names = ["store"] if org is None else ["store", f"org:{org}"]
        locks = (
            f"SELECT pg_advisory_xact_lock{'' if exclusive and name == names[-1] else '_shared'}({_lock_number(name)})"
            for name in names
        )
        return "; ".join([_WRITE, *locks])

    def _is_our_fault(self, error: DBAPIError) -> bool:
        # An error with no statement comes from connecting, such as an unknown option in the URL.
        return super()._is_our_fault(error) and error.statement is not None and _state(error) != _NO_PRIVILEGE

    def _explain(self, error: DBAPIError) -> Error:
        state = _state(error)
        if state == _DEADLOCK:
            return Deadlock("This change collided with another, so nothing was changed. Try again.")
        # The server's own words for these may quote the value.
        if state.startswith(_BAD_VALUE) or type(error.orig).__name__ == "DataError":
            return Invalid("A value can't be stored or compared: it holds a NUL, or a number is out of range.")
        if state.startswith(_TOO_LARGE):
            return LimitExceeded("A label, key or request is too large for PostgreSQL. Make it smaller.")
        return super()._explain(error)


def _fetch_bytes_as_they_are(cursor: Any, statement: str, parameters: Any, context: Any) -> None:
    """In the text format, vectors would come as hexadecimal, which takes longer to decode than to find."""
    if "passages.vector" in statement:
        cursor.format = _BINARY


def _parse(location: str) -> tuple[URL, int]:
    try:
        url = make_url(location)
        pool_size = int(str(url.query.get("pool_size", _POOL_SIZE)))
    except (ArgumentError, ValueError):
        url, pool_size = URL.create("postgresql"), 0
    # An unescaped @ would leave part of the password in the host name, and so in messages.
    if pool_size < 2 or "@" in f"{url.host}{url.database}":
        raise Invalid(
            "This is not a URL like postgresql://user:password@host:5432/database. Percent-encode special "
            "characters in the password, and give a pool_size of at least 2."
        )
    return url.difference_update_query(["pool_size"]), pool_size


def _public(options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in ("host", "port", "dbname", "service")}


def _state(error: DBAPIError) -> str:
    return getattr(error.orig, "sqlstate", None) or ""


def _lock_number(name: str) -> int:
    # Always past 32 bits, so that it is bound as a bigint.
    digest = hashlib.blake2b(f"wellkept:{name}".encode(errors="replace"), digest_size=7).digest()
    return 1 << 56 | int.from_bytes(digest)
