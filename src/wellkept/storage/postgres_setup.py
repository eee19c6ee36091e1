"""What a PostgreSQL store has beyond the shared schema: the two indexes that search a large space.

Both are derived from a passage's own columns, so no writer has to know of them. Both mix in a hash of the passage's
space and lane, so that one space's entries lie together however many others share the table.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from wellkept.types.errors import Unavailable

UNGRAPHED = 256
"""The first passages of each space stay out of the graph and are compared one by one. Most spaces end there."""

SIGN_BITS, _CODE_BITS = 768, 256
VECTOR_SIGNS = f"substring(varbit_send(passages.signs), {5 + _CODE_BITS // 8}, (length(passages.vector) + 7) / 8)"
"""As bytes, a bit for each dimension that is negative. Four bytes of length and the code come before them."""
_CODE = "sha256(textsend(org || ' ' || space || ' ' || lane::text{}))"
_FUNCTIONS = (
    f"""CREATE OR REPLACE FUNCTION wellkept_words(org text, space text, lane integer, terms bytea) RETURNS integer[]
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10000 AS $$
    DECLARE salt integer := ('x' || left(encode({_CODE.format("")}, 'hex'), 8))::bit(32)::integer;
    BEGIN RETURN ARRAY(
        SELECT salt # (
            get_byte(terms, i) | (get_byte(terms, i + 1) << 8) | (get_byte(terms, i + 2) << 16)
            | (get_byte(terms, i + 3) << 24)
        ) FROM generate_series(0, length(terms) - 4, 4) AS i
    ); END $$""",
    f"""CREATE OR REPLACE FUNCTION wellkept_signs(org text, space text, lane integer, encoder integer, vector bytea)
    RETURNS bit({_CODE_BITS + SIGN_BITS}) LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
    BEGIN RETURN (('x' || encode({_CODE.format(" || ' ' || encoder::text")}, 'hex'))::varbit || array_to_string(ARRAY(
        SELECT CASE get_bit(vector, i) WHEN 1 THEN '1' ELSE '0' END
        FROM generate_series(7, 8 * length(vector) - 1, 8) AS i
    ), '')::varbit)::bit({_CODE_BITS + SIGN_BITS}); END $$""",
)
_SIGNS = f"""ALTER TABLE passages ADD COLUMN IF NOT EXISTS signs bit({_CODE_BITS + SIGN_BITS})
    GENERATED ALWAYS AS (wellkept_signs(org_id, space_id, lane, encoder, vector)) STORED"""
SEARCH_INDEXES = {
    # With a pending list, every search would read all of it.
    "passages_words": "USING gin (wellkept_words(org_id, space_id, lane, terms)) WITH (fastupdate = off)",
    "passages_graph": f"USING hnsw (signs bit_hamming_ops) WHERE id > {UNGRAPHED}",
    "passages_encoder": "(org_id, space_id, lane, coalesce(encoder, -1))",
}


def set_up_postgres(conn: Connection) -> None:
    """Call this once the tables exist, in a new store or a migration. It may be repeated; on SQLite it does nothing."""
    if conn.dialect.name != "postgresql":
        return
    _require_pgvector(conn)
    # A parallel build would ask for all of that as shared memory, which containers have little of.
    conn.exec_driver_sql("SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL max_parallel_maintenance_workers = 0")
    indexes = [f"CREATE INDEX IF NOT EXISTS {name} ON passages {shape}" for name, shape in SEARCH_INDEXES.items()]
    for statement in (*_FUNCTIONS, _SIGNS, *indexes):
        conn.exec_driver_sql(statement)


@contextmanager
def search_indexes_rebuilt(conn: Connection) -> Iterator[None]:
    """Building the indexes after a bulk load is several times quicker than keeping them up during it."""
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql(f"DROP INDEX IF EXISTS {', '.join(SEARCH_INDEXES)}")
    yield
    set_up_postgres(conn)


def salted_words(org_id: str, space_id: str, lane: int, terms: list[int]) -> list[int]:
    """What `wellkept_words` gives for these terms."""
    salt = int.from_bytes(_code(org_id, space_id, lane)[:4])
    words: list[int] = (np.array(terms, np.uint32) ^ np.uint32(salt)).view(np.int32).tolist()
    return words


def signs_of(vector: bytes) -> bytes:
    """What `VECTOR_SIGNS` gives for a passage with this vector."""
    return np.packbits(np.frombuffer(vector, np.int8)[:SIGN_BITS] < 0).tobytes()


def coded_signs(org_id: str, space_id: str, lane: int, encoder: int, signs: bytes) -> str:
    """What `wellkept_signs` gives for a vector with these signs, as a bit string in hexadecimal."""
    return "x" + (_code(org_id, space_id, lane, encoder) + signs.ljust(SIGN_BITS // 8, b"\0")).hex()


@lru_cache(1_024)
def _code(*parts: object) -> bytes:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).digest()


def _require_pgvector(conn: Connection) -> None:
    if (encoding := conn.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
        raise Unavailable(f"This database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    try:
        conn.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    except DBAPIError as error:
        if error.connection_invalidated:
            raise
        raise Unavailable(
            "This database lacks pgvector. Install it on the server, and as a superuser run: CREATE EXTENSION vector"
        ) from error
    version = conn.exec_driver_sql("SELECT extversion FROM pg_extension WHERE extname = 'vector'").scalar_one()
    if [int(part) for part in version.split(".")[:2]] < [0, 8]:
        raise Unavailable(f"This database has pgvector {version}. Upgrade it to 0.8 or later.")
