import gzip
import json

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

import wellkept
from tests.formats.contents import EVERY_KIND, HERE, read_all
from wellkept.storage import migrate
from wellkept.storage.schema import whole_schema

FORMATS = sorted(file.name.partition(".")[0] for file in HERE.glob("*.db.gz"))


def like(found, recorded):
    """What was found, without the fields that later versions have added."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        return {name: like(found[name], value) for name, value in recorded.items() if name in found}
    if isinstance(recorded, list) and isinstance(found, list) and len(found) == len(recorded):
        return [like(*pair) for pair in zip(found, recorded, strict=True)]
    return found


def test_the_current_format_is_recorded():
    assert migrate.FORMAT in FORMATS


@pytest.mark.parametrize("name", FORMATS)
def test_a_store_of_each_format_opens_whole(name, tmp_path):
    (tmp_path / "old.db").write_bytes(gzip.decompress((HERE / f"{name}.db.gz").read_bytes()))
    recorded = json.loads(gzip.decompress((HERE / f"{name}.json.gz").read_bytes()))
    assert {entry["kind"] for entry in recorded["ana"]["entries"]} == set(EVERY_KIND)
    with wellkept.open(tmp_path / "old.db", worker=False) as store:
        assert like(read_all(store), recorded) == recorded
        store.core.searcher.encoder.ready(patient=True)
        store.wait()
        agent = store.memory(user="ana", agent="support", session="chat")
        found = agent.search("how soon does Orvane settle up?", kinds=["fact"])
        assert (found[0].text, found.degraded) == ("Orvane pays in 30 days", None)
        assert agent.search("盘点")[0].text == "仓库周五盘点"
        assert agent.save("The van is blue").status == "proposed"
        with pytest.raises(wellkept.Conflict, match="idempotency"):
            agent.save("Another request", idempotency_key="once")


def shape(conn):
    inspector = inspect(conn)
    return {
        table: (
            [(column["name"], repr(column["type"]), column["nullable"]) for column in inspector.get_columns(table)],
            inspector.get_pk_constraint(table)["constrained_columns"],
            sorted(
                (
                    index["name"],
                    index["column_names"],
                    index["unique"],
                    [*map(str, index.get("dialect_options", {}).values())],
                )
                for index in inspector.get_indexes(table)
            ),
        )
        for table in inspector.get_table_names()
    }


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # It can't reflect pgvector's types.
def test_the_migrations_build_the_same_schema_as_a_new_store(keyword_store):
    with keyword_store.core.database.write() as conn:
        fresh = shape(conn)
        for table in fresh:
            conn.exec_driver_sql(f"DROP TABLE {table}")
        migrate.upgrade(conn)
        assert shape(conn) == fresh and set(whole_schema().tables) < set(fresh)
        assert ScriptDirectory.from_config(migrate.alembic_config(conn)).get_current_head() == migrate.FORMAT


def test_a_store_of_a_newer_format_is_refused(keyword_store, location):
    with keyword_store.core.database.write() as conn:
        conn.exec_driver_sql("UPDATE wellkept_format SET version_num = '9999'")
    with pytest.raises(wellkept.Unavailable, match="Upgrade"):
        wellkept.open(location)
