from datetime import UTC, datetime, timedelta

import pytest

import wellkept

pytestmark = pytest.mark.remote


def texts(items):
    return [item.text for item in items]


def test_a_fact_is_kept_exactly_and_found_by_meaning(agent):
    text = "  Orvane pays in 45 days\r\n– or so 🙂 "
    receipt = agent.save(text, tags=["terms"], metadata={"region": "north"})
    assert (receipt.version, receipt.status, receipt.outcome, receipt.audience) == (1, "active", "created", "personal")
    fact = agent.get(receipt.id)
    assert (fact.text, fact.tags, fact.metadata) == (text, ["terms"], {"region": "north"})
    assert (fact.author, fact.agent, fact.origin) == ("ana", "support", "agent")
    assert agent.search("how soon does the client settle invoices?")[0].id == receipt.id


def test_saving_under_a_key_again_makes_a_new_version(agent):
    first = agent.save("Orvane pays in 45 days", key="terms", tags=["finance"])
    second = agent.save("Orvane pays in 30 days", key="terms")
    assert (second.id, second.version, second.outcome) == (first.id, 2, "updated")
    assert agent.get(first.id).tags == ["finance"]
    assert texts(agent.history(first.id)) == ["Orvane pays in 45 days", "Orvane pays in 30 days"]
    assert texts(agent.search("Orvane")) == ["Orvane pays in 30 days"]


def test_the_same_text_is_the_same_fact_unless_its_time_differs(agent):
    first = agent.save("The van broke down")
    again = agent.save("The van broke down")
    assert (again.id, again.version, again.outcome) == (first.id, 1, "unchanged")
    assert agent.save("The van broke down", tags=["fleet"]).version == 2
    assert agent.save("The van broke down", at=datetime(2025, 3, 1, tzinfo=UTC)).id != first.id


def test_similar_facts_are_pointed_out_and_never_merged(agent):
    first = agent.save("Dock 4 opens at 6")
    second = agent.save("Dock 5 opens at 6")
    assert [hit.id for hit in second.similar] == [first.id]
    assert len(agent.list()) == 2


def test_a_correction_of_an_old_version_is_a_conflict(agent):
    receipt = agent.save("Orvane pays in 45 days")
    agent.correct(receipt.id, "Orvane pays in 30 days", version=1)
    for change in (agent.archive, agent.forget, lambda id, version: agent.correct(id, "60 days", version=version)):
        with pytest.raises(wellkept.Conflict, match="version 2"):
            change(receipt.id, version=1)
    later = agent.receipt(receipt.id, receipt.version)
    assert (later.statement, later.changed) == ("Orvane pays in 30 days", True)


def test_a_batch_acts_like_its_saves_in_turn(agent):
    receipts = agent.save_many(["a", {"text": "b", "key": "k"}, "a", {"text": "c", "key": "k"}])
    assert [(r.outcome, r.version) for r in receipts] == [
        ("created", 1),
        ("created", 1),
        ("unchanged", 1),
        ("updated", 2),
    ]
    assert sorted(texts(agent.list())) == ["a", "c"]


@pytest.mark.parametrize("bad", ["x" * 4_001, "DB_PASSWORD=tulip-harbor-91", " "], ids=["long", "secret", "blank"])
def test_a_batch_with_one_bad_fact_saves_nothing(agent, bad):
    with pytest.raises(wellkept.Error):
        agent.save_many([{"text": "fine", "key": "k"}, {"text": bad, "key": "k"}])
    assert agent.list() == []


def test_listing_pages_through_everything_once(agent):
    saved = agent.save_many([f"Fact {number}" for number in range(25)])
    page = agent.list(limit=10)
    seen = list(page)
    while page.cursor:
        page = agent.list(cursor=page.cursor, limit=10)
        seen += page
    assert [entry.id for entry in seen] == [receipt.id for receipt in reversed(saved)]


def test_an_expired_fact_is_gone_until_it_is_saved_again(agent, ana):
    receipt = agent.save("The lift is out of order", key="lift", expires=datetime.now(UTC) - timedelta(seconds=1))
    assert agent.search("lift") == agent.list() == []
    for look in (agent.get, agent.history):
        with pytest.raises(wellkept.NotFound):
            look(receipt.id)
    assert ana.get(receipt.id, archived=True).status == "expired"
    assert agent.save("The lift is out of order again", key="lift").id == receipt.id
    assert agent.get(receipt.id).expires is None


def test_archiving_hides_and_restoring_makes_a_new_version(agent, ana):
    receipt = agent.save("Orvane pays in 45 days")
    agent.correct(receipt.id, "Orvane pays in 30 days")
    agent.archive(receipt.id)
    assert agent.search("Orvane") == agent.list(archived=True) == []
    assert [entry.status for entry in ana.list(archived=True)] == ["archived"]
    assert ana.restore(receipt.id).version == 4
    assert ana.restore(receipt.id, version=1).version == 5
    assert texts(agent.search("Orvane")) == ["Orvane pays in 45 days"]


def test_only_a_person_teaches_a_forgotten_fact_again(agent, ana):
    agent.forget(agent.save("Orvane pays in 45 days", key="terms").id)
    assert agent.save("orvane pays in 45 days!").status == "proposed"
    assert agent.save("Orvane pays late", key="terms").status == "proposed"
    assert agent.search("Orvane") == []
    assert ana.save("Orvane pays in 45 days").status == "active"


def test_a_retry_with_the_same_key_replays_its_receipt(agent):
    first = agent.save("Orvane pays in 45 days", key="terms", idempotency_key="call-1")
    agent.save("Orvane pays in 30 days", key="terms")
    again = agent.save("Orvane pays in 45 days", key="terms", idempotency_key="call-1")
    assert (again.id, again.version, again.statement) == (first.id, 1, first.statement)
    assert agent.get(first.id).text == "Orvane pays in 30 days"
    with pytest.raises(wellkept.Conflict, match="different request"):
        agent.save("Something else", idempotency_key="call-1")


def test_filters_narrow_a_listing(agent):
    agent.save("north", tags=["a", "b"], metadata={"n": 1, "it's": "x"}, at=datetime(2024, 1, 1, tzinfo=UTC))
    agent.save("south", tags=["a"], metadata={"n": "1"})
    assert texts(agent.list(tags=["a", "b"])) == texts(agent.list(where={"n": 1, "it's": "x"})) == ["north"]
    assert texts(agent.list(where={"n": "1"})) == texts(agent.list(since=datetime(2025, 1, 1, tzinfo=UTC))) == ["south"]


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"text": "a\x00b"}, wellkept.Invalid, "NUL"),
        ({"text": "a\ud800b"}, wellkept.Invalid, "surrogate"),
        ({"text": "a", "metadata": {"k": ["\ud800"]}}, wellkept.Invalid, "surrogate"),
        ({"text": "a", "metadata": {"k": float("nan")}}, wellkept.Invalid, "NaN"),
        ({"text": ""}, wellkept.Invalid, "empty"),
        ({"text": 7}, wellkept.Invalid, "text"),
        ({"text": "a", "key": ""}, wellkept.Invalid, "key is empty"),
        ({"text": "a", "tags": "ops"}, wellkept.Invalid, "tags"),
        ({"text": "a", "at": "next week"}, wellkept.Invalid, "at"),
        ({"text": "x" * 4_001}, wellkept.LimitExceeded, "4,000 characters, and this is 4,001"),
    ],
)
def test_bad_input_names_its_cause(agent, arguments, error, cause):
    with pytest.raises(error, match=cause):
        agent.save(**arguments)
    assert agent.list() == []
