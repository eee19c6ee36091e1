"""Search in spaces that are too large to fetch whole."""

import re
from datetime import date, timedelta
from urllib.parse import quote

import pytest

from tests.storage.invented import by_meaning, facts, scored
from wellkept.search.postgres import census, lane, statements


@pytest.mark.parametrize("size", ["100", "384", "1024"])
def test_a_large_space_is_searched_by_meaning_and_by_keyword(open_store, size):
    ana, texts = open_store(size).memory(user="ana"), facts(450)
    ana.save_many(texts)
    ana.save("w1x w2x zorblat")

    assert [ana.search(by_meaning(text))[0].text for text in texts[::30]] == texts[::30]
    assert ana.search("zorblat")[0].text == "w1x w2x zorblat"
    assert ana.search("zorblat").degraded is None


def test_common_words_find_the_passage_that_has_them_all_with_no_encoder(open_store):
    ana = open_store("none").memory(user="ana")
    ana.save_many([f"number{number} {word}" for number in range(150) for word in ("dock", "crane", "crate")])
    wanted = ana.save("The crane puts a crate on the dock")

    assert ana.search("dock crane crate")[0].id == wanted.id


def test_the_first_passages_of_a_space_are_found_by_meaning_although_the_graph_lacks_them(open_store):
    ana, texts = open_store().memory(user="ana"), facts(900)
    ana.save_many(texts)

    assert [ana.search(by_meaning(text))[0].text for text in texts[:12]] == texts[:12]


def test_a_first_passage_that_is_restored_or_encoded_after_the_count_is_found_by_meaning(
    open_store, new_location, monkeypatch
):
    monkeypatch.setattr(census, "_PASSAGES_A_SECOND", 0.001)
    location, (late, *texts) = new_location("postgres"), facts(500)
    open_store("none", location).memory(user="ana").save(late)
    store = open_store("384", location)
    ana = store.memory(user="ana")
    archived = ana.save_many(texts)[0]
    ana.archive(archived.id)
    assert not {late, texts[0]} & {hit.text for text in (late, texts[0]) for hit in ana.search(by_meaning(text))}

    ana.restore(archived.id)
    store.wait()

    assert [ana.search(by_meaning(text))[0].text for text in (late, texts[0])] == [late, texts[0]]


def test_a_small_space_in_a_large_table_gets_its_true_best_matches(open_store, new_location):
    on_postgres, on_sqlite = open_store(), open_store(location=new_location("sqlite"))
    on_postgres.memory(user="crowd").save_many([by_meaning(f"{t} {n}") for t in facts(90, seed=1) for n in range(5)])
    for store in (on_postgres, on_sqlite):
        store.memory(user="ana").save_many(facts(90, seed=1))

    for text in facts(90, seed=1)[::9]:
        found = [store.memory(user="ana").search(by_meaning(text)) for store in (on_postgres, on_sqlite)]
        assert found[0][0].text == found[1][0].text == text


@pytest.mark.parametrize("wanted", [1, 110])
def test_filters_apply_before_the_best_are_chosen(open_store, wanted):
    ana = open_store().memory(user="ana")
    ana.save_many([f"w1x w2x w3x near{number}" for number in range(400)])
    ana.save_many([{"text": f"w1x far{n} off{n} away{n}", "tags": ["open"]} for n in range(wanted)])

    hits = ana.search("w1x w2x w3x", tags=["open"])

    assert len(hits) == min(wanted, 10)
    assert all("far" in hit.text for hit in hits)


@pytest.mark.parametrize("visible", [20, 120])
def test_what_is_unreadable_changes_no_score(open_store, visible):
    def answers(closed):
        store = open_store()
        space = store.admin.create_space("Sales")
        store.admin.invite("ana")
        store.admin.grant(space, "reader", user="ana", folder="open")
        notes = {f"@{space}/open/{number}.md": text for number, text in enumerate(facts(visible))}
        store.owner().notes.write_many(notes | {f"@{space}/closed/{n}.md": text for n, text in enumerate(closed)})
        return [scored(store.memory(user="ana").search(query, 3)) for query in facts(5)]

    assert answers(closed=[]) == answers(closed=facts(5) * 60)


def test_changes_to_a_large_space_hold_on_the_next_search(open_store):
    ana = open_store().memory(user="ana")
    ana.save_many(facts(300))
    archived, corrected, erased = ana.save_many([f"zorblat {word}" for word in ("one", "two", "three")])
    assert len([hit for hit in ana.search("zorblat") if "zorblat" in hit.text]) == 3

    ana.archive(archived.id)
    ana.correct(corrected.id, "vexmoor two")
    assert [hit.id for hit in ana.search("zorblat") if "zorblat" in hit.text] == [erased.id]
    ana.erase(erased.id)

    assert not any("zorblat" in hit.text for hit in ana.search("zorblat"))
    assert ana.search("vexmoor")[0].id == corrected.id


def test_another_encoder_s_vectors_are_not_used_and_the_search_says_so(open_store, new_location):
    location, texts = new_location("postgres"), facts(300)
    open_store("384", location).memory(user="ana").save_many(texts)
    store = open_store("256", location)
    ana = store.memory(user="ana")

    before = ana.search(texts[-1])
    store.wait()
    after = ana.search(by_meaning(texts[-1]))

    assert (before[0].text, before.degraded.split()[0]) == (texts[-1], "300")
    assert (after[0].text, after.degraded) == (texts[-1], None)


@pytest.mark.parametrize("most_in_doubt", [1_000, 50])
@pytest.mark.parametrize("how", ["archived", "expired", "hidden", "another kind"])
def test_close_matches_that_are_not_wanted_leave_room_for_a_weak_one(open_store, monkeypatch, how, most_in_doubt):
    monkeypatch.setattr(statements, "_MOST_IN_DOUBT", most_in_doubt)
    store = open_store()
    shared, ana = store.memory(scope="workspace"), store.memory(user="ana")
    shared.save_many(facts(150))
    close = [f"zorblat vexmoor n{number}" for number in range(120)]
    if how == "another kind":
        shared.notes.write_many({f"{number}.md": text for number, text in enumerate(close)})
    elif how == "expired":
        shared.save_many([{"text": text, "expires": "2000-01-01"} for text in close])
    else:
        for receipt in shared.save_many(close):
            shared.archive(receipt.id) if how == "archived" else ana.forget(receipt.id)
    weak = shared.save("zorblat far off and away")

    hits = ana.search("zorblat vexmoor", kinds=["fact"] if how == "another kind" else None)

    assert [hit.id for hit in hits if "zorblat" in hit.text] == [weak.id]


def test_a_small_space_is_read_simply_when_statistics_say_that_spaces_are_huge(open_store, new_location, caplog):
    explained = {"session_preload_libraries": "auto_explain", "auto_explain.log_min_duration": 0}
    explained |= {
        "auto_explain.log_level": "notice",
        "min_parallel_table_scan_size": 0,
        "min_parallel_index_scan_size": 0,
    }
    options = quote(" ".join(f"-c {name}={value}" for name, value in explained.items()))
    store = open_store(location=f"{new_location('postgres')}?options={options}")
    ana = store.memory(user="ana")
    ana.save_many(facts(60))
    with store.core.database.write() as conn:
        conn.exec_driver_sql("ANALYZE")
        conn.exec_driver_sql("UPDATE pg_class SET reltuples = 2e7 WHERE relname IN ('entries', 'passages')")

    with caplog.at_level("INFO", "sqlalchemy.dialects.postgresql"):
        assert ana.search(facts(1)[0])[0].text == facts(1)[0]

    plan = next(record.getMessage() for record in caplog.records if "string_agg" in record.getMessage())
    assert "hashed SubPlan" in plan
    assert not re.search("Gather|Materialize", plan)


def test_any_period_of_a_large_space_is_searched_with_one_count_of_it(open_store, monkeypatch):
    counted = []
    monkeypatch.setattr(census, "_PASSAGES_A_SECOND", 0.001)
    monkeypatch.setattr(lane, "Census", lambda *row: counted.append(row) or census.Census(*row))
    ana, texts = open_store().memory(user="ana"), facts(600)
    ana.save_many([{"text": text, "at": date(2020, 1, 1) + timedelta(day)} for day, text in enumerate(texts)])

    for first, last in [(0, 599), (100, 500), (380, 490), (440, 460)]:
        since, until = (date(2020, 1, 1) + timedelta(day) for day in (first, last))
        for query in (texts[450], by_meaning(texts[450]), texts[first - 1]):
            found = [hit.text for hit in ana.search(query, since=since, until=until)]
            assert set(found) <= set(texts[first : last + 1])
            assert found[0] == texts[450] or query == texts[first - 1]

    assert len(counted) == 1
