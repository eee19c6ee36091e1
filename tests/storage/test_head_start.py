"""Once an actor has searched a few times, PostgreSQL looks for a query's words while it is encoded."""

import time

import pytest
from sqlalchemy import make_url

import wellkept
from tests.storage.invented import Hashing, by_meaning, facts, scored
from tests.storage.test_faults import disconnect

SMALL, LARGE = 60, 450


@pytest.fixture
def location(new_location):
    return new_location("postgres")


@pytest.fixture(params=[SMALL, LARGE])
def ana(request, open_store, location):
    """She reads the space "sales", and has searched it often enough."""
    store = open_store(location=location)
    store.admin.create_space("Sales")
    store.admin.invite("ana")
    store.admin.grant("sales", "reader", user="ana")
    store.owner().save_many(facts(request.param), space="sales")
    memory = store.memory(user="ana")
    for query in facts(12):
        memory.search(query)
    return memory


@pytest.fixture
def elsewhere(open_store, location):
    return open_store(location=location)


@pytest.fixture
def while_encoding(monkeypatch, postgres, location):
    """Has something happen during the next query's encoding, once the database has done its early work."""

    def arrange(action):
        encode = Hashing.encode

        def interrupted(self, texts, query):
            monkeypatch.setattr(Hashing, "encode", encode)
            wait_for_the_early_work(postgres, location)
            action()
            return encode(self, texts, query)

        monkeypatch.setattr(Hashing, "encode", interrupted)

    return arrange


def wait_for_the_early_work(postgres, location):
    # A session that has committed, and has not been asked for its answers, still counts as active.
    statement = """SELECT FROM pg_stat_activity
        WHERE datname = %s AND state = 'active' AND query = 'COMMIT' AND xact_start IS NULL AND backend_xmin IS NULL"""
    deadline = time.monotonic() + 30
    while not postgres.execute(statement, make_url(location).database).rowcount:
        assert time.monotonic() < deadline, "There was no early work, or its transaction is still open."
        time.sleep(0.01)


def test_the_early_work_is_committed_during_encoding_and_changes_no_result(ana, open_store, location, while_encoding):
    for query in [*facts(2, seed=5), by_meaning(facts(1)[0])]:
        first_search = open_store(location=location).memory(user="ana").search(query)
        while_encoding(lambda: None)

        assert scored(ana.search(query)) == scored(first_search) != []


def test_context_has_the_same_head_start(ana, while_encoding):
    encoded = []
    while_encoding(lambda: encoded.append(True))

    assert facts(1)[0] in ana.context(facts(1)[0]).text
    assert encoded


def test_a_fact_that_is_replaced_meanwhile_is_found_in_its_new_form(ana, elsewhere, while_encoding):
    old = elsewhere.owner().save("zorblat opens at six", space="sales")

    def replace():
        elsewhere.owner().archive(old.id, space="sales")
        elsewhere.owner().save("zorblat opens at seven", space="sales")

    while_encoding(replace)

    assert [hit.text for hit in ana.search("zorblat") if "zorblat" in hit.text] == ["zorblat opens at seven"]


def test_a_space_s_first_fact_is_found_by_the_next_search(ana, elsewhere):
    saved = elsewhere.memory(user="ana").save("zorblat opens at six")

    assert ana.search("zorblat")[0].id == saved.id


def test_a_space_that_has_grown_large_since_the_last_search_is_searched_to_its_end(ana, elsewhere):
    added = facts(500, seed=7)
    elsewhere.owner().save_many(added, space="sales")

    assert ana.search(by_meaning(added[-1]))[0].text == added[-1]


def test_a_revocation_meanwhile_holds(ana, elsewhere, while_encoding):
    own = elsewhere.memory(user="ana").save(facts(1)[0] + " too")
    while_encoding(lambda: elsewhere.admin.revoke("sales", user="ana"))

    hits = ana.search(facts(1)[0])

    assert [hit.id for hit in hits] == [own.id]
    assert scored(hits) == scored(elsewhere.memory(user="ana").search(facts(1)[0]))


def test_a_space_that_was_granted_since_the_last_search_can_be_named(ana, elsewhere):
    with pytest.raises(wellkept.NotFound):
        ana.search("zorblat", space="docks")
    elsewhere.admin.create_space("Docks")
    elsewhere.admin.grant("docks", "reader", user="ana")
    saved = elsewhere.owner().save("zorblat opens at six", space="docks")

    assert [hit.id for hit in ana.search("zorblat", space="docks")] == [saved.id]


@pytest.mark.parametrize("when", ["before", "meanwhile"])
def test_a_lost_connection_is_replaced_unnoticed(ana, postgres, location, while_encoding, when):
    expected = scored(ana.search(facts(1)[0]))
    if when == "before":
        disconnect(postgres, location)
    else:
        while_encoding(lambda: disconnect(postgres, location))

    assert scored(ana.search(facts(1)[0])) == expected


def test_an_encoder_that_fails_meanwhile_leaves_a_search_by_keyword(ana, while_encoding):
    while_encoding(lambda: 1 / 0)

    hits = ana.search(facts(1)[0])

    assert hits[0].text == facts(1)[0]
    assert "ZeroDivisionError" in hits.degraded


def test_a_statement_that_fails_is_an_outage_and_the_connection_serves_again(open_store, location, elsewhere):
    memory = open_store(location=f"{location}?options=-c%20lock_timeout%3D200").memory(user="ana")
    memory.save_many(facts(SMALL))
    answers = [scored(memory.search(query)) for query in facts(12)]

    with elsewhere.core.database.write() as conn:
        conn.exec_driver_sql("LOCK TABLE passages")
        with pytest.raises(wellkept.Unavailable, match="lock timeout"):
            memory.search(facts(1)[0])

    assert [scored(memory.search(query)) for query in facts(12)] == answers
