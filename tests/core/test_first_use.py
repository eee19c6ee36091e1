"""Calls as a newcomer writes them, which must give the expected result or a clear error."""

from datetime import UTC, date, datetime, timedelta

import pytest

import wellkept
from tests.support.commands import run, run_json
from tests.support.servers import Served
from wellkept.cli.main import COMMANDS
from wellkept.cli.meanings import meaning_of
from wellkept.store.memory import Memory
from wellkept.store.operations import all_operations
from wellkept.tools.toolbox import Toolbox


@pytest.fixture
def me(keyword_store):
    return keyword_store.owner()


@pytest.mark.parametrize("number", ["2024", "20240310", "202403101530", 30, 2024.0, True])
def test_a_small_number_is_never_taken_for_a_day_in_1970(me, number):
    for name in ("at", "expires"):
        with pytest.raises(wellkept.Invalid, match=name):
            me.save("Dock 4 opens at 6", **{name: number})
    assert me.get(me.save("Dock 4 opens at 6", at=1_710_028_800).id).at == datetime(2024, 3, 10, tzinfo=UTC)


def test_a_day_that_ends_a_period_is_included(me):
    saved = me.save("The audit began", at="2024-03-10T15:00")
    for day in (date(2024, 3, 10), "2024-03-10"):
        assert (
            [hit.id for hit in me.search("audit", until=day)] == [each.id for each in me.list(until=day)] == [saved.id]
        )
    assert me.search("audit", until="2024-03-10T00:00") == []
    assert me.search("audit", as_of=datetime.now(UTC).date())


def test_an_expiry_may_be_a_duration_and_one_that_has_passed_is_reported(me):
    assert me.get(me.save("Ilse is away", expires=timedelta(days=2)).id).expires > datetime.now(UTC) + timedelta(days=1)
    late = me.save("Pavo is away", expires=date(2020, 1, 1))
    assert late.status == "expired" and "expiry" in late.notices[0]


def test_values_that_could_not_be_read_back_are_refused(me):
    deep = {}
    for _ in range(200):
        deep = {"a": deep}
    attempts = [
        lambda: me.save("x", metadata=deep),
        lambda: me.conversations.add("chat", [{"role": "user", "content": [deep]}]),
        lambda: me.search("x", where={"n": float("nan")}),
        lambda: me.search("x", where={"n": 10**5000}),
        lambda: me.list(cursor="page 2"),
    ]
    for attempt in attempts:
        with pytest.raises(wellkept.Invalid):
            attempt()


def test_a_refused_batch_names_the_item(me):
    with pytest.raises(wellkept.LimitExceeded, match="Item 2"):
        me.save_many(["One", "Two", "x" * 5_000])
    with pytest.raises(wellkept.SecretFound, match="Item 1"):
        me.notes.write_many({"a.md": "One", "b.md": "DB_PASSWORD=tulip-harbor-91"})
    assert me.list() == []


def test_a_missing_note_points_to_the_readable_one_in_another_space(keyword_store, me):
    me.notes.write("@workspace/policies/travel.md", "Trains first")
    me.notes.write("diary.md", "Private")
    ana = keyword_store.memory(user="ana")
    with pytest.raises(wellkept.NotFound, match="Did you mean @workspace/policies/travel"):
        ana.notes.read("policies/travel.md")
    with pytest.raises(wellkept.NotFound, match="List the folder"):
        ana.notes.read("diary.md")
    with pytest.raises(wellkept.NotFound, match="is a note, not a folder"):
        me.notes.list("diary.md")


def test_a_receipt_shows_the_readers_own_correction_and_what_they_hid(keyword_store):
    shared, ana = keyword_store.memory(scope="workspace"), keyword_store.memory(user="ana")
    terms, lunch = shared.save_many(["Orvane pays in 45 days", "Lunch is at noon"])
    ana.correct(terms.id, "Orvane pays in 30 days")
    ana.forget(lunch.id)
    assert (ana.receipt(terms.id).statement, ana.receipt(terms.id).changed) == ("Orvane pays in 30 days", True)
    assert (ana.receipt(lunch.id).status, shared.receipt(lunch.id).status) == ("archived", "active")
    assert [each.id for each in ana.hidden()] == [lunch.id] and keyword_store.memory(user="bo").hidden() == []
    with pytest.raises(wellkept.Forbidden):
        keyword_store.memory(user="ana", agent="support").hidden()
    ana.restore(lunch.id)
    assert ana.hidden() == []


def test_no_earlier_wording_of_a_forgotten_fact_comes_back_through_an_agent(keyword_store, me):
    agent, fact = keyword_store.owner(agent="helper"), me.save("I live in Rome")
    me.correct(fact.id, "I live in Milan")
    me.forget(fact.id)
    assert agent.save("I live in Rome").status == agent.restore(fact.id, version=1).status == "proposed"
    assert agent.list() == [] and agent.restore(fact.id).statement == ""


def test_forgetting_blocks_no_statement_that_a_sign_makes_different(keyword_store, me):
    for receipt in me.save_many(["Ana writes C++", "The freezer is at -5"]):
        me.forget(receipt.id)
    saved = keyword_store.owner(agent="helper").save_many(["Ana writes C#", "The freezer is at 5", "ana writes c++!"])
    assert [each.status for each in saved] == ["active", "active", "proposed"]


def test_tools_take_the_filters_and_versions_that_python_does(keyword_store, me):
    tools = Toolbox(keyword_store.owner(agent="helper"))
    me.save_many([{"text": f"Dock {number} is open", "metadata": {"dock": number}} for number in (4, 5)])
    found = tools.call("memory_search", {"query": "dock", "where": '{"dock": 5}', "space": "personal"}).text
    assert "Dock 5" in found and "Dock 4" not in found
    me.notes.write("a.md", "One")
    assert tools.call("memory_edit", {"path": "a.md", "old": "One", "new": "Two", "version": 2}).text.startswith(
        "Conflict"
    )


def test_every_argument_of_a_command_is_explained():
    groups = set(COMMANDS.values())
    assert [
        (name, parameter)
        for name, declared in all_operations(Memory).items()
        for parameter in declared.signature.parameters
        if name.partition(".")[0] in groups and parameter != "progress" and not meaning_of(name, parameter)
    ] == []


def test_a_piped_fact_loses_what_the_shell_added(location):
    saved = run_json(
        location, "save", "--tag", "ops", stdin=b"\xef\xbb\xbfDock 4\r\n", env={"WELLKEPT_ENCODER": "none"}
    )
    assert saved["statement"] == "Dock 4"
    assert b"standard input" in run(None, "note", "write", "--help").stdout


def test_a_skill_that_is_proposed_in_parts_is_told_which_part_it_lacks(me):
    with pytest.raises(wellkept.Invalid, match="needs a name"):
        me.proposals.propose("skill", "List the overdue orders.", "It helps")
    with pytest.raises(wellkept.Invalid, match="needs a description"):
        me.proposals.propose("skill", "List the overdue orders.", "It helps", name="weekly-plan")


def test_a_value_that_a_network_cannot_carry_is_refused_before_it_is_sent(keyword_store):
    with Served(keyword_store) as server, pytest.raises(wellkept.Invalid, match="JSON"):
        server.remote().conversations.add("chat", [{"role": "user", "content": [{"picture": object()}]}])
