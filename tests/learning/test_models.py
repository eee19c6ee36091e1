import json
import sys
from datetime import UTC, datetime

import pytest

from tests.learning.talking import FACTS, MONDAYS, SUMMARY, finding, found, said, states, talker, texts
from tests.support.models import Raw, Refusal

GOOD = found(finding(MONDAYS, "The user prefers invoices on Mondays."))


@pytest.fixture
def store(open_with_model):
    return open_with_model()


def failures(store):
    return [job.error for job in store.admin.jobs() if job.state == "failed"]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_model_summarizes_and_learns_and_its_usage_is_visible(open_with_model, server, provider):
    server.script(GOOD, when=FACTS)
    store = open_with_model(provider)
    ana = store.memory(user="ana")
    assert talker(store)(ana, MONDAYS, label="chat") == ["The user prefers invoices on Mondays."]
    (learned,) = ana.learning.receipts("chat")
    assert (learned.method, learned.quote) == (f"{provider}:scripted", MONDAYS)
    assert learned.receipt.path == "preferences/billing.md"
    assert texts(ana, "summary") == ["They talked."]
    usage = store.owner().learning.usage()
    assert [(each.purpose, each.requests, each.failures) for each in usage] == [("learning", 1, 0), ("summary", 1, 0)]
    assert sum(each.input_tokens for each in usage) == sum(len(request.text) // 4 for request in server.requests)
    assert "json_schema" in json.dumps(server.requests[0].body)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_providers_own_key_is_not_sent_to_another_address(open_with_model, server, monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "for-the-provider-alone")
    store = open_with_model(provider)
    talker(store)(store.memory(user="ana"), MONDAYS)
    assert server.requests
    assert "for-the-provider-alone" not in str([request.headers for request in server.requests])


def test_the_model_never_sees_secrets_prompts_tool_results_or_recalled_context(agent, server, talk):
    agent.save("Brennick has a purple door")
    others = [{"role": "system", "content": "Be a pirate"}, {"role": "tool", "content": "xxxx yyyy\n" * 200_000}]
    talk(agent, agent.context("Brennick").text + "Hi", "DB_PASSWORD=tulip-harbor-91", *others)
    sent = " ".join(request.text for request in server.requests)
    assert "DB_PASSWORD" in sent
    assert not any(word in sent for word in ("tulip", "pirate", "xxxx", "purple"))


def test_a_reply_that_is_cut_short_fails_visibly_and_can_be_retried_after_a_restart(open_with_model, server):
    server.script(Raw(json.dumps(GOOD)[:40], cut_short=True), when=FACTS)
    first = open_with_model()
    assert talker(first)(first.memory(user="ana"), MONDAYS, label="chat") == []
    first.close()
    store = open_with_model()
    ana, (job,) = store.memory(user="ana"), [job for job in store.admin.jobs() if job.error]
    assert (job.state, states(ana, "chat")) == ("failed", ["failed"])
    assert "cut short" in ana.conversations.status("chat").segments[0].detail
    server.script(GOOD, when=FACTS)
    store.admin.retry_job(job.id)
    store.wait()
    assert len(texts(ana)) == len(server.asked(SUMMARY)) == 1


def test_a_think_block_and_fenced_json_parse(agent, server, talk):
    server.script(Raw(f'<think>Maybe {{"facts": []}}?</think>\n```json\n{json.dumps(GOOD)}\n```'), when=FACTS)
    assert len(talk(agent, MONDAYS)) == 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Raw(""), "empty"),
        (Raw('{"facts": [{"quote": "I pre'), "not complete JSON"),
        (found(finding(MONDAYS), finding(MONDAYS, replaces="k9")), "replaces"),
        (found(finding(MONDAYS, folder="instructions")), "folder"),
        (Refusal(401, f"Bad key for: {MONDAYS}"), "401"),
    ],
)
def test_an_unusable_reply_fails_visibly_and_changes_nothing(store, agent, server, talk, reply, reason):
    server.script(reply, when=FACTS)
    talk(agent, MONDAYS)
    (error,) = failures(store)
    assert reason in error
    assert "Mondays" not in error
    assert not agent.list()
    assert len(server.asked(FACTS)) <= 2


def test_a_bad_reply_is_asked_for_once_more(agent, server, talk):
    server.script(Raw("Sure! Here you go."), GOOD, when=FACTS)
    assert len(talk(agent, MONDAYS)) == 1


def test_a_failed_segment_does_not_hold_up_the_next_and_ending_retries_it(store, owner, agent, server, talk):
    owner.learning.configure(segment_tokens=50)
    server.script(Raw(""), Raw(""), GOOD, when=FACTS)
    talk(agent, "word " * 50, MONDAYS, label="chat")
    assert states(agent, "chat") == ["failed", "done"]
    agent.conversations.end("chat")
    store.wait()
    assert states(agent, "chat") == ["done", "done"]


def test_an_outage_is_retried_a_bounded_number_of_times(store, agent, server, talk):
    server.script(Refusal(503))
    talk(agent, MONDAYS)
    assert "503" in failures(store)[0]
    assert len(server.requests) == 9


def test_a_model_that_always_says_too_long_costs_a_bounded_amount(store, owner, agent, server, talk):
    server.script(Refusal(400, "The prompt is too long."))
    talk(agent, "Words go on.\n" * 15_000)
    assert "too long" in failures(store)[0]
    assert len(server.requests) <= 3
    assert max(len(request.text) for request in server.requests) < 6_500 * 4
    assert [each.failures for each in owner.learning.usage()] == [len(server.requests)]


def test_what_is_too_long_for_the_model_is_sent_in_halves(agent, server, talk):
    server.script(
        lambda request: Refusal(413) if "Hello" in request.text and MONDAYS in request.text else GOOD, when=FACTS
    )
    assert len(talk(agent, "Hello", MONDAYS)) == 1


def test_work_waits_when_the_days_budget_is_spent(store, owner, agent, server, talk):
    owner.learning.configure(daily_tokens=2_150)
    talk(agent, MONDAYS, label="chat")
    assert len(server.requests) == 1
    (segment,) = agent.conversations.status("chat").segments
    assert segment.state == "learning"
    assert "daily budget" in segment.detail
    owner.learning.configure(daily_tokens=100_000)
    agent.conversations.end("chat")
    store.wait()
    assert states(agent, "chat") == ["done"]


@pytest.mark.parametrize(
    "invented",
    [
        finding("I prefer to be paid in gold."),
        finding("You should always pay early."),
        finding("Thanks for the help", "The user is the chief executive."),
        finding("We have 40 units in stock.", folder="projects"),
        finding("", "The user likes gold."),
        finding("Should we pay Orvane in advance?", "We pay Orvane in advance."),
        finding("we pay Orvane in advance"),
    ],
)
def test_a_fact_that_the_source_does_not_bear_out_is_rejected(store, agent, server, talk, invented):
    server.script(found(invented, finding(MONDAYS)), when=FACTS)
    reply = {"role": "assistant", "content": "You should always pay early."}
    stated = ["Thanks for the help", "We have 40 units in stock.", "Should we pay Orvane in advance?"]
    assert talk(agent, MONDAYS, reply, *stated) == [MONDAYS]


@pytest.mark.parametrize(
    ("quote", "drifted"),
    [
        ("Preferisco le fatture il lunedì", "The user prefers invoices on Monday."),
        ("Hétfőn szeretem kapni számlákat.", "Likes to get invoices on Monday."),
        ("Orvane pays in 45 days.", "Orvane pays in 30 days."),
        ("I don't eat pork.", "The user eats pork."),
    ],
)
def test_a_fact_that_drifts_from_its_quote_is_kept_in_the_persons_own_words(agent, server, talk, quote, drifted):
    server.script(found(finding(quote, drifted)), when=FACTS)
    assert talk(agent, quote) == [quote]


def test_the_model_is_given_dates_resolved_against_the_message(agent, server, talk):
    dated = "We signed with Orvane yesterday (2024-03-09)."
    server.script(found(finding(dated, "We signed with Orvane on 2024-03-09.", "projects")), when=FACTS)
    learned = talk(agent, "We signed with Orvane yesterday.", at=datetime(2024, 3, 10, tzinfo=UTC))
    assert learned == ["We signed with Orvane on 2024-03-09."]
    assert dated in server.asked(FACTS)[0].text


@pytest.mark.parametrize(
    ("old", "new", "updated"),
    [
        ("Ilse runs Brennick.", "Pavo took over Brennick from Ilse.", True),
        ("Dock 4 opens at 6.", "Dock 5 opens at 6.", False),
    ],
)
def test_the_model_updates_a_fact_that_it_was_offered_unless_it_names_another_thing(
    agent, server, talk, old, new, updated
):
    server.script(found(finding(old)), found(finding(new, replaces="k1")), when=FACTS)
    talk(agent, old)
    talk(agent, new)
    assert f"k1: {old}" in server.requests[-1].text
    assert texts(agent) == ([new] if updated else [old, new])


def test_a_forgotten_statement_is_not_sent_again_or_relearned_in_other_words(store, ana, server, talk):
    server.script(GOOD, found(finding(MONDAYS, "Invoices are preferred on Mondays.")), when=FACTS)
    talk(ana, MONDAYS, "Hello there", label="chat")
    server.requests.clear()
    ana.forget(ana.list(kinds=["fact"])[0].id)
    ana.learning.learn("chat")
    store.wait()
    assert len(server.requests) == 2
    assert not server.asked("Mondays")
    assert texts(ana) == []


def test_a_preference_goes_to_its_person_wherever_the_model_files_it(owner, ana, bind, server, talk):
    owner.learning.activate_worker(autonomy="full")
    server.script(found(finding(MONDAYS, folder="procedures", topic="../../MEMORY")), when=FACTS)
    talk(bind(user="ana", agent="a", scope="workspace"), MONDAYS)
    assert not owner.list()
    assert [fact.path for fact in ana.list(kinds=["fact"])] == ["preferences/general.md"]


def test_a_message_erased_while_the_model_works_does_not_reach_the_summary(store, ana, server):
    def erase_meanwhile(request):
        if "squeaks" in request.text:
            ana.erase(first.id)  # This would wait for ever if a transaction were open.
        return {"summary": request.text[-80:]}

    first, _ = ana.conversations.add("chat", said("The gate squeaks.", "The ramp is wet."))
    server.script(erase_meanwhile, when=SUMMARY)
    ana.conversations.end("chat")
    store.wait()
    (summary,) = ana.list(kinds=["summary"])
    assert "ramp" in summary.text
    assert "squeaks" not in str(ana.history(summary.id))


def test_opting_out_while_the_model_works_stops_the_write(ana, server, talk):
    server.script(lambda _: ana.learning.opt_out() or GOOD, when=FACTS)
    assert talk(ana, MONDAYS) == []


def test_a_person_erased_while_the_model_works_is_not_brought_back(store, owner, ana, server):
    server.script(lambda _: owner.admin.erase_person("ana", confirm=True) and GOOD, when=FACTS)
    ana.conversations.add("chat", said(MONDAYS))
    ana.conversations.end("chat")
    store.wait()
    assert server.asked(FACTS)
    assert not owner.admin.people()


def test_a_wrong_setting_or_a_missing_extra_is_named(open_with_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    for settings, advice in (({"model": "gpt"}, "openai:NAME"), ({"provider": "anthropic"}, "wellkept[anthropic]")):
        store = open_with_model(**settings)
        talker(store)(store.memory(user="ana"), MONDAYS, label="chat")
        assert advice in failures(store)[0]
