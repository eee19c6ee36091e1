import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import wellkept
from tests.learning.talking import MONDAYS, learning_jobs, said, states, texts

LONG_AGO = datetime(2024, 3, 10, 9, tzinfo=UTC)
FILLER = "The courier asked about the loading ramp and the gate code for the yard. " * 3


@pytest.fixture
def store(keyword_store):
    return keyword_store


def test_ordinary_messages_are_neither_summarized_nor_learned_from(store, agent):
    agent.conversations.add("chat", said(MONDAYS))
    store.wait()
    assert texts(agent) == texts(agent, "summary") == []
    assert states(agent, "chat") == ["open"]


def test_ending_shows_a_summary_in_progress_and_then_the_summary(store, agent):
    agent.conversations.add("chat", said(MONDAYS))
    assert agent.conversations.end("chat").summarizing
    store.wait()
    assert not agent.conversations.status("chat").summarizing
    (summary,) = agent.conversations.window("chat").summaries
    assert (summary.text, summary.metadata) == (f"user: {MONDAYS}", {"method": "extractive"})
    assert not learning_jobs(store)


def test_a_long_conversation_rolls_over_and_its_summary_joins_the_new_segment(store, owner, agent):
    owner.learning.configure(segment_tokens=60)
    agent.conversations.add("chat", said(MONDAYS, FILLER, "What next?"))
    assert states(agent, "chat") == ["summarizing", "open"]
    assert len(agent.conversations.window("chat").messages) == 3
    store.wait()
    window = agent.conversations.window("chat")
    assert MONDAYS in window.summaries[0].text
    assert [message.text for message in window.messages] == ["What next?"]
    assert texts(agent) == [MONDAYS]


def test_segments_are_learned_from_in_order(store, owner, agent):
    owner.learning.configure(segment_tokens=60)
    agent.conversations.add("chat", said(MONDAYS, FILLER, "I prefer invoices on Fridays.", FILLER))
    store.wait()
    assert texts(agent) == ["I prefer invoices on Fridays."]
    assert states(agent, "chat") == ["done", "done"]


def test_a_conversation_that_goes_quiet_is_summarized_with_no_further_call(store, owner, agent):
    owner.learning.configure(idle_hours=0.2 / 3600)
    agent.conversations.add("chat", said(MONDAYS))
    time.sleep(0.25)
    store.wait()
    assert texts(agent) == [MONDAYS]


def test_the_idle_timer_waits_again_if_the_conversation_is_not_yet_quiet(store, owner, agent):
    owner.learning.configure(idle_hours=0.05 / 3600)
    agent.conversations.add("chat", said(MONDAYS))
    owner.learning.configure(idle_hours=5)
    time.sleep(0.1)
    store.wait()
    assert states(agent, "chat") == ["open"]


def test_five_quiet_hours_start_a_new_segment(agent):
    hours = [datetime.now(UTC) - timedelta(hours=ago) for ago in (10, 5.1, 0)]
    agent.conversations.add("chat", [{"role": "user", "content": "Hello", "at": at} for at in hours])
    assert states(agent, "chat") == ["summarizing", "open"]


def test_old_history_sets_off_no_work_until_it_is_asked_for(store, owner, agent):
    owner.learning.configure(segment_tokens=60)
    agent.conversations.add("old", said(MONDAYS, FILLER, "Goodbye", at=LONG_AGO))
    assert not learning_jobs(store)
    assert states(agent, "old") == ["imported", "imported"]
    agent.learning.learn("old")
    store.wait()
    assert texts(agent) == [MONDAYS]


def test_carrying_on_an_old_conversation_leaves_its_history_unread(store, owner, agent):
    owner.learning.configure(segment_tokens=60)
    agent.conversations.add("old", said(MONDAYS, at=LONG_AGO))
    agent.conversations.add("old", said("I live in Turin.", FILLER))
    store.wait()
    assert texts(agent) == ["I live in Turin."]


def test_what_an_importer_adds_waits_even_with_no_dates(store):
    memory = store.memory(user="ana")
    memory._rebound(via="import").conversations.add("old", said(MONDAYS))
    assert states(memory, "old") == ["imported"]
    assert not learning_jobs(store)


def test_ending_twice_does_nothing_more(agent, talk):
    talk(agent, MONDAYS, label="chat")
    assert not agent.conversations.end("chat").summarizing
    assert len(texts(agent, "summary")) == 1


def test_summaries_follow_a_user_across_chats_only_under_the_user_scope(bind, talk):
    talk(bind(user="ana", agent="a", session="1"), "The ramp needs repainting soon.")
    talk(bind(user="ana", agent="a", session="2", scope="session"), "The gate squeaks at night.")
    context = bind(user="ana", agent="b", session="3").context("hello").text
    assert "ramp" in context
    assert "gate" not in context
    assert "ramp" not in bind(user="ana", agent="b", session="3", scope="session").context("hello").text
    assert "ramp" not in bind(user="bo", agent="a", session="1").context("hello").text


def test_a_summary_stays_short(agent, talk):
    talk(agent, *[f"Crate {n} holds the spare parts for machine number {n * 7}." for n in range(60)], MONDAYS)
    (summary,) = texts(agent, "summary")
    assert len(summary) < 1_200
    assert MONDAYS in summary


def test_an_open_store_summarizes_by_itself(location):
    with wellkept.open(location, encoder="none") as store:
        memory = store.memory(user="ana")
        memory.conversations.add("chat", said(MONDAYS))
        memory.conversations.end("chat")
        while states(memory, "chat") != ["done"]:
            time.sleep(0.02)
        assert texts(memory) == [MONDAYS]


@pytest.mark.parametrize("verb", ["forget", "erase"])
class TestTakingAway:
    def test_a_summary_that_repeats_the_fact_goes_at_once_and_is_rebuilt(self, store, agent, ana, talk, verb):
        talk(agent, MONDAYS, "The ramp needs repainting soon.")
        getattr(ana, verb)(ana.list()[0].id)
        assert "Mondays" not in agent.context("invoices").text
        store.wait()
        (summary,) = ana.list(kinds=["summary"])
        assert [revision.text for revision in ana.history(summary.id)] == ["user: The ramp needs repainting soon."]

    def test_a_fact_saved_in_other_words_stays_out_of_a_later_summary(self, agent, ana, talk, verb):
        agent.conversations.add("chat", said(MONDAYS))
        getattr(ana, verb)(agent.save("Ana prefers invoices on Mondays").id)
        assert talk(agent, "The ramp needs repainting soon.", label="chat") == []
        assert texts(ana, "summary") == ["user: The ramp needs repainting soon."]

    def test_a_summary_leaves_out_a_message_that_was_taken_away(self, store, agent, ana, talk, verb):
        talk(agent, "The gate squeaks at night.", "The ramp needs repainting soon.", label="chat")
        getattr(ana, verb)(ana.conversations.messages("chat")[0].id)
        store.wait()
        assert texts(ana, "summary") == ["user: The ramp needs repainting soon."]

    def test_other_summaries_are_left_alone(self, agent, ana, talk, verb):
        talk(agent, "Dock 5 opens at 6.")
        (before,) = ana.list(kinds=["summary"])
        getattr(ana, verb)(ana.save("Dock 4 opens at 6").id)
        assert ana.get(before.id) == before


def test_a_summary_under_a_hold_gets_a_new_version_instead(store, owner, agent, ana, talk):
    talk(agent, MONDAYS, "The ramp needs repainting soon.")
    owner.admin.hold("Dispute", user="ana")
    ana.forget(ana.list()[0].id)
    store.wait()
    (summary,) = ana.list(kinds=["summary"])
    assert (summary.version, summary.text) == (2, "user: The ramp needs repainting soon.")


def test_erasing_a_message_takes_its_quote_and_frees_its_place(agent, ana, talk):
    talk(agent, "Hello there", MONDAYS, label="chat")
    ana.erase(ana.conversations.messages("chat")[1].id)
    assert [each.quote for each in ana.learning.receipts("chat")] == [None]
    assert "I live in Turin." in talk(agent, "I live in Turin.", label="chat")
    assert ana.conversations.list()[0].messages == 2
    assert sum("Turin" in text for text in texts(ana, "summary")) == 1


@pytest.mark.parametrize("what", ["fact and message", "conversation and fact", "person"])
def test_erased_words_are_gone_from_the_files(store, owner, agent, ana, talk, location, sqlite_only, what):
    talk(agent, "I prefer zorblat crates.", "The ramp needs repainting soon.", label="chat")
    fact = ana.list(kinds=["fact"])[0].id
    if what == "person":
        owner.admin.erase_person("ana", confirm=True)
    elif what == "fact and message":
        ana.erase(fact)
        ana.erase(ana.conversations.messages("chat")[0].id)
    else:
        ana.conversations.erase("chat")
        ana.erase(fact)
    store.wait()
    assert not learning_jobs(store)
    assert not any(b"zorblat" in file.read_bytes() for file in Path(location).parent.glob("store.db*"))
