"""Opening a PostgreSQL store, and writers that meet on it."""

import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy import make_url

import wellkept
from wellkept.storage.database import Deadlock
from wellkept.storage.schema.jobs import store_facts


def opened(location):
    return wellkept.open(location, worker=False, encoder="none")


@pytest.mark.parametrize("kind", ["sqlite", "blank postgres"])
def test_servers_that_start_together_make_one_store(new_location, kind):
    location, together = new_location(kind), threading.Barrier(4)

    def start(number):
        together.wait()
        with opened(location) as store:
            store.memory(user="ana").save(f"Server {number} was here")

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, range(4)))

    with opened(location) as store:
        assert len(store.memory(user="ana").list()) == 4


def test_a_store_of_a_newer_format_is_refused(location):
    with opened(location) as store, store.core.database.write() as conn:
        conn.exec_driver_sql("UPDATE wellkept_format SET version_num = '9999'")

    with pytest.raises(wellkept.Unavailable, match="Upgrade Wellkept"):
        opened(location)


def test_the_password_is_never_shown(new_location):
    url = make_url(new_location("postgres"))
    wrong = url.set(database="no_such_database").render_as_string(hide_password=False)

    with opened(url.set(drivername="postgres").render_as_string(hide_password=False)) as store:
        assert store.location == f"postgresql://{url.username}@{url.host}:{url.port}/{url.database}"
    with pytest.raises(wellkept.Unavailable, match="no_such_database") as refused:
        opened(wrong)

    assert not url.password or url.password not in str(refused.value)


@pytest.mark.parametrize(
    "rest", ["ana:tulip@harbor@127.0.0.1/x", "ana:tulip@127.0.0.1:harbor/x", "/x?pool_size=harbor"]
)
def test_a_malformed_url_is_refused_without_echoing_it(rest):
    with pytest.raises(wellkept.Invalid) as refused:
        opened(f"postgresql://{rest}")

    assert "harbor" not in str(refused.value)


def test_a_server_that_is_down_is_unavailable(postgres):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(wellkept.Unavailable, match="can't be used"):
            opened(f"postgresql://ana@127.0.0.1:{closed.getsockname()[1]}/wellkept")


def test_a_database_in_another_encoding_is_refused(postgres):
    location = postgres.blank("TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
    try:
        with pytest.raises(wellkept.Unavailable, match="UTF8"):
            opened(location)
    finally:
        postgres.drop(location)


def test_an_ordinary_role_is_enough_once_pgvector_is_there(postgres):
    import psycopg

    location = postgres.blank()
    role = make_url(location).database
    postgres.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'p'; ALTER DATABASE {role} OWNER TO {role}")
    own = make_url(location).set(username=role, password="p").render_as_string(hide_password=False)
    try:
        with pytest.raises(wellkept.Unavailable, match="CREATE EXTENSION vector"):
            opened(own)
        with psycopg.connect(location) as superuser:
            superuser.execute("CREATE EXTENSION vector")

        with opened(own) as store:
            store.owner().save("Dock 4 opens at 6")
            assert store.owner().search("dock")
    finally:
        postgres.drop(location)
        postgres.execute(f"DROP ROLE {role}")


def test_writes_erasures_and_access_changes_at_once_never_deadlock(location):
    with opened(location) as store:
        admin, owner = store.admin, store.owner()
        shared = [admin.create_space(name) for name in ("Sales", "Support")]
        admin.invite("bo")

        def write_across_spaces(chance):
            name = f"{chance.random()}.md"
            owner.notes.write_many({f"@{space}/{name}": "Text" for space in chance.sample(shared, 2)})

        def correct_one_fact(chance):
            owner.save(f"Dock 4 opens at {chance.random()}", key="dock", space=shared[0])

        def erase_that_fact(chance):
            for entry in owner.list(kinds=["fact"], space=shared[0]):
                owner.erase(entry.id, space=shared[0])

        def change_access(chance):
            admin.grant(space := chance.choice(shared), "writer", user="bo")
            store.memory(user="bo").save(f"Bo was here {chance.random()}", space=space)
            admin.revoke(space, user="bo")

        def come_and_go(chance):
            store.memory(user="guest").save(f"A guest's fact {chance.random()}")
            admin.erase_person("guest", confirm=True)

        def work(seed):
            chance = random.Random(seed)
            for _ in range(20):
                act = chance.choice(
                    [write_across_spaces, correct_one_fact, erase_that_fact, change_access, come_and_go]
                )
                with suppress(wellkept.NotFound, wellkept.Forbidden):  # Another thread came first.
                    act(chance)

        with ThreadPoolExecutor(5) as pool:
            list(pool.map(work, range(5)))

        assert store.doctor(repair=False).healthy


def test_a_deadlock_undoes_one_transaction_and_says_so(new_location):
    with opened(new_location("postgres")) as store:
        database, together = store.core.database, threading.Barrier(2)

        def lock(names):
            try:
                with database.write() as conn:
                    conn.execute(store_facts.insert().values(name=names, value=""))
                    database.lock(conn, names[0])
                    together.wait()
                    database.lock(conn, names[1])
            except Deadlock:
                return None
            return names

        with ThreadPoolExecutor() as pool:
            [winner] = filter(None, pool.map(lock, ["ab", "ba"]))

        with database.read() as conn:
            assert [row.name for row in conn.execute(store_facts.select().filter_by(value=""))] == [winner]


def test_other_spaces_and_organizations_write_while_one_is_busy(new_location):
    with opened(new_location("postgres")) as store:
        ana, stranger = store.memory(user="ana"), store.memory(org="other", user="ana")

        with store.core.database.write("default"):
            assert ana.save("Dock 4 opens at 6").outcome == "created"
        with store.core.database.write("default", exclusive=True):
            assert stranger.save("Dock 5 opens at 7").outcome == "created"
            assert ana.search("dock")
