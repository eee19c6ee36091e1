import asyncio
import random
from datetime import timedelta

import pytest
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

import wellkept
from wellkept.integrations.langgraph import WellkeptStore, items
from wellkept.types.ids import now

LABELS = ["a", "A", "a/b", "ab", "é", "e\u0301", "%", "x" * 300]
KEYS = ["k", "K", "", "b/k", "..k", "#1", "y" * 600]
FILTERS = [
    None,
    {"n": 1},
    {"n": {"$gt": 0, "$lte": 2}},
    {"n": {"$lt": 3, "$gte": 2}},
    {"flag": {"$ne": True}},
    {"flag": {"$eq": None}},
    {"inner": {"colour": "red"}},
    {"list": [1, {"$gt": 1}]},
    {"missing": None},
]


def value(pick):
    text = pick(["", "nul \x00", "仓库 🙂", "long " * 2_000, " " * 9_000])
    return {
        "n": pick([0, 1, 2.0, 3]),
        "flag": pick([True, None]),
        "inner": {"colour": pick(["red", "Red"])},
        "list": [1, pick([1, 2])],
        "text": text,
    }


def plain(item):
    return item and (item.namespace, item.key, item.value)


def ordered(found):
    return sorted(map(plain, found), key=lambda each: each[:2])


@pytest.mark.parametrize("seed", range(3))
def test_it_behaves_like_langgraphs_own_store(keyword_store, seed):
    pick = random.Random(seed).choice
    ours, theirs = WellkeptStore(keyword_store.memory(user="ana", agent="graph")), InMemoryStore()
    namespaces = [tuple(pick(LABELS) for _ in range(pick([1, 2, 3]))) for _ in range(8)]
    for _ in range(60):
        ops = [
            pick([PutOp(*address, value(pick)), PutOp(*address, value(pick)), PutOp(*address, None), GetOp(*address)])
            for address in [(pick(namespaces), pick(KEYS)) for _ in range(pick([1, 4]))]
        ]
        assert list(map(plain, ours.batch(ops))) == list(map(plain, theirs.batch(ops)))

        prefix, options = pick(namespaces)[: pick([0, 1, 2])], {"filter": pick(FILTERS), "query": pick([None, "long"])}
        found = ours.search(prefix, limit=100, **options)
        assert ordered(found) == ordered(theirs.search(prefix, limit=100, **options))
        assert ours.search(prefix, limit=2, offset=1, **options) == found[1:3]

        # LangGraph's store also lists the namespaces that are empty or were only read, so compare with a fresh copy.
        fresh = InMemoryStore()
        fresh.batch([PutOp(item.namespace, item.key, {}) for item in theirs.search((), limit=100)])
        pattern = tuple(pick([label, "*"]) for label in pick(namespaces))
        listing = {
            "prefix": pattern[: pick([0, 1, 2])],
            "suffix": pattern[pick([1, 2, 3]) :],
            "max_depth": pick([None, 1, 2]),
        }
        listing |= {"offset": pick([0, 1]), "limit": pick([2, 100])}
        assert ours.list_namespaces(**listing) == fresh.list_namespaces(**listing)


@pytest.mark.remote
def test_a_query_ranks_by_meaning_within_the_namespace_and_the_filter(agent):
    memories = WellkeptStore(agent)
    memories.put(("ana",), "food", {"text": "Loves pizza and pasta", "n": 1})
    memories.put(("ana",), "work", {"text": "Repairs bicycles", "n": 2})
    memories.put(("ana",), "raw", {"text": "What does she like to eat?"}, index=False)
    memories.put(("anab",), "food", {"text": "Likes to eat sushi"})
    found = asyncio.run(memories.asearch(("ana",), query="What does she like to eat?"))
    assert found[0].key == "food" and found[0].score is not None
    assert {item.key: item.score for item in found[1:]}["raw"] is None and len(found) == 3
    assert [item.key for item in memories.search(("ana",), query="pizza", filter={"n": {"$gt": 1}})] == ["work"]


@pytest.mark.remote
def test_a_namespace_never_widens_access(bind):
    ana, pavo = (WellkeptStore(bind(user=user, agent="graph")) for user in ("ana", "pavo"))
    shared = WellkeptStore(bind(owner=True, scope="workspace"))
    ana.put(("users", "ana"), "pay", {"text": "Salary"})
    assert (pavo.get(("users", "ana"), "pay"), pavo.search((), query="salary"), pavo.list_namespaces()) == (
        None,
        [],
        [],
    )
    pavo.delete(("users", "ana"), "pay")
    assert ana.get(("users", "ana"), "pay")

    shared.put(("workspace",), "terms", {"days": 45})
    ana.put(("workspace",), "terms", {"days": 30})
    assert [each.get(("workspace",), "terms").value["days"] for each in (ana, pavo, shared)] == [30, 45, 45]
    pavo.delete(("workspace",), "terms")
    assert pavo.get(("workspace",), "terms") is None and shared.get(("workspace",), "terms")


def test_an_item_expires_unless_it_is_read_or_put_again_without_a_ttl(agent, monkeypatch):
    memories = WellkeptStore(agent, ttl={"default_ttl": 60})

    def put_earlier(minutes, key):
        with monkeypatch.context() as earlier:
            earlier.setattr(items, "now", lambda: now() - timedelta(minutes=minutes))
            memories.put(("a",), key, {"text": key * 3_000})

    def minutes_left():
        return {fact.expires and round((fact.expires - now()) / timedelta(minutes=1)) for fact in agent.list()}

    put_earlier(70, "gone")
    assert (memories.get(("a",), "gone"), memories.search(()), memories.list_namespaces(), agent.list()) == (
        None,
        [],
        [],
        [],
    )
    put_earlier(30, "kept")
    memories.get(("a",), "kept", refresh_ttl=False)
    assert minutes_left() == {33}
    for _ in range(3):
        memories.search(("a",))
    assert minutes_left() == {63} and {fact.version for fact in agent.list()} == {2}
    memories.put(("a",), "kept", {"text": "for good"}, ttl=None)
    assert minutes_left() == {None}


def test_a_value_larger_than_any_entry_round_trips_and_leaves_nothing_behind(keyword_store):
    memory = keyword_store.memory(user="ana", agent="graph")
    memories, large = WellkeptStore(memory), {"rows": [f"row {number}" for number in range(100_000)]}
    memories.put(("a",), "k", large)
    assert memories.get(("a",), "k").value == large
    memories.put(("a",), "k", {"rows": []})
    assert [fact.text for fact in memory.list()] == ['{"rows": []}']


def test_a_person_corrects_an_item_and_what_they_forget_needs_their_approval(agent, ana):
    memories = WellkeptStore(agent)
    memories.put(("a",), "terms", {"days": 45})
    (fact,) = ana.list()
    for text, expected in (('{"days": 30}', {"days": 30}), ("Thirty days", {"text": "Thirty days"})):
        ana.correct(fact.id, text)
        assert memories.get(("a",), "terms").value == expected
    ana.forget(fact.id)
    with pytest.raises(wellkept.Forbidden, match="approve"):
        memories.put(("a",), "terms", {"days": 45})


def test_what_cannot_be_kept_is_refused(agent):
    memories = WellkeptStore(agent)
    with pytest.raises(wellkept.SecretFound):
        memories.put(("a",), "k", {"text": "x " * 1_990 + "DB_PASSWORD=tulip-harbor-91"})
    with pytest.raises(wellkept.Invalid, match="JSON"):
        memories.put(("a",), "k", {"when": now()})
    with pytest.raises(InvalidNamespaceError):
        memories.batch([PutOp(("a.b",), "k", {})])
    assert agent.list() == []
