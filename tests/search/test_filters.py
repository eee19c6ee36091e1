"""Filters and access narrow what is searched before anything is ranked or counted."""

from datetime import UTC, datetime, timedelta

import pytest

import wellkept
from wellkept.types import ids


def now():
    return datetime.now(UTC)


def test_a_weak_match_in_an_open_folder_survives_many_in_a_closed_one(keyword_store):
    owner = keyword_store.owner()
    space = owner.admin.create_space("Deals")
    owner.notes.write_many([{"path": f"@{space}/closed/{n}.md", "text": f"Orvane invoice {n}"} for n in range(1_000)])
    weak = owner.notes.write(f"@{space}/open/one.md", "A long ramble that happens to mention an invoice in passing")
    owner.admin.grant(space, "reader", user="ana", folder="open")
    assert [hit.id for hit in keyword_store.memory(user="ana").search("Orvane invoice")] == [weak.id]
    assert [hit.id for hit in owner.search("Orvane invoice", folder=f"@{space}/open")] == [weak.id]


def test_what_an_actor_cannot_read_changes_no_score(store):
    owner, ana = store.owner(), store.memory(user="ana")
    space = owner.admin.create_space("Deals")
    owner.admin.grant(space, "reader", user="ana", folder="open")
    for name, text in (("a", "Orvane pays late"), ("b", "Brennick sends invoices"), ("c", "Orvane invoices are long")):
        owner.notes.write(f"@{space}/open/{name}.md", text)

    def seen():
        hits = ana.search("late Orvane invoice for Zorblat", explain=True)
        return list(hits), hits.degraded, ana.context("What does Zorblat think of invoices?").memories

    before = seen()
    owner.notes.write_many([{"path": f"@{space}/closed/{n}.md", "text": f"Zorblat invoice {n}"} for n in range(60)])
    owner.notes.write(f"@{space}/closed/unencoded.md", "An Orvane invoice is late. " * 2_000)
    store.memory(user="bo").save("Zorblat's invoice to Orvane is late")
    assert len(before[0]) == 3
    assert seen() == before


def test_one_personal_fact_competes_with_a_large_shared_space(store, location):
    shared = store.memory(scope="workspace")
    shared.save_many([f"Order {n} for client {n % 17} ships from dock {n % 7}" for n in range(300)])
    ana = store.memory(user="ana")
    ana.save("My dog is called Biscuit")
    assert ana.search("what's the name of my pet?")[0].text == "My dog is called Biscuit"
    assert ana.search("where does order 212 ship from?")[0].text.startswith("Order 212 ")


def test_the_best_of_thousands_is_found(keyword_store):
    memory = keyword_store.memory(user="ana")
    memory.save("A red crate of lemons")
    for start in range(0, 9_000, 1_000):
        memory.save_many(
            [f"A {('red', 'blue')[n % 2]} crate, {'very ' * (n % 9)}full, {n}" for n in range(start, start + 1_000)]
        )
    hits = memory.search("red crate of lemons")
    assert hits[0].text == "A red crate of lemons"
    assert [hit.text[:5] for hit in hits] == ["A red"] * 10


def test_since_and_until_use_the_event_time(ana):
    for year in (2021, 2022, 2023):
        ana.save(f"Audit number {year - 2020}", at=datetime(year, 6, 1, tzinfo=UTC))
    middle = {"since": datetime(2022, 1, 1, tzinfo=UTC), "until": datetime(2022, 12, 31, tzinfo=UTC)}
    assert [hit.text for hit in ana.search("audit", **middle)] == ["Audit number 2"]
    assert len(ana.search("audit", since=middle["since"])) == 2
    assert len(ana.search("audit")) == 3


def test_as_of_searches_the_text_and_the_labels_of_that_time(ana):
    saved = ana.save("The rate is five", tags=["old"], metadata={"draft": True})
    then = now()
    ana.correct(saved.id, "The rate is six", tags=["new"], metadata={"draft": False})
    for narrowed in ({}, {"tags": ["old"]}, {"where": {"draft": True}}, {"until": then}):
        assert [hit.text for hit in ana.search("rate", as_of=then, **narrowed)] == ["The rate is five"]
    assert ana.search("rate", as_of=then, tags=["new"]) == []
    assert ana.search("rate", as_of=then - timedelta(days=1)) == []


def test_a_citation_as_of_points_into_that_revision(ana):
    text = "# Barges\n\n" + "Barges are slow. " * 50 + "\n\n# Zeppelins\n\n" + "Zeppelins need helium. " * 30
    first = ana.notes.write("fleet.md", text)
    then = now()
    ana.notes.write("fleet.md", "# Preface\n\n" + "Read this first. " * 30 + "\n\n" + text, version=first.version)
    (hit,) = ana.search("helium", as_of=then)
    assert (hit.citation.revision, text[hit.citation.start : hit.citation.end]) == (1, hit.text)


def test_an_expired_fact_leaves_the_results_and_the_statistics(keyword_store, monkeypatch):
    memory = keyword_store.memory(user="ana")
    memory.save_many(["The gate is green", "The code is on the wall"])
    before = memory.search("gate code")
    memory.save("The gate code changes today", expires=now() + timedelta(hours=1))
    assert len(memory.search("gate code")) == 3

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(hours=2)

    monkeypatch.setattr(ids, "datetime", Later)
    assert memory.search("gate code") == before


def test_an_evicted_index_is_rebuilt(keyword_store, monkeypatch):
    monkeypatch.setattr("wellkept.search.local.seeds._MEMORY_BUDGET", 1)
    users = {name: keyword_store.memory(user=name) for name in ("ana", "bo")}
    for round_ in range(1, 4):
        for name, memory in users.items():
            memory.save(f"{name} owns bicycle {round_}")
            assert [hit.text.split()[0] for hit in memory.search("bicycle")] == [name] * round_


def test_metadata_is_compared_only_with_plain_values(ana):
    with pytest.raises(wellkept.Invalid, match="lists or objects"):
        ana.search("anything", where={"bay": [1]})
