"""Where one feature's rules meet another's."""

import pytest

import wellkept

RULE = "We always send invoices on Mondays."


def chat(memory, label, text):
    memory.conversations.add(label, [{"role": "user", "content": text}])
    memory.conversations.end(label)


@pytest.mark.parametrize("agent", [None, "support"])
def test_a_session_scoped_chat_is_summarized_into_no_other_sessions_prompt(keyword_store, agent):
    def handle(session, scope):
        return keyword_store.memory(user="ana", agent=agent, session=session, scope=scope)

    chat(handle("one", "session"), "one", "I prefer Quillfeather tea.")
    chat(handle("two", "user"), "two", "I prefer Brambleton coffee.")
    keyword_store.wait()
    assert "Quillfeather" in handle("one", "session").context().text
    assert "Brambleton" in handle("three", "user").context().text
    for scope in ("user", "session", "off"):
        assert "Quillfeather" not in handle("three", scope).context().text
    for scope in ("session", "off"):
        assert "Recent conversations" not in handle("three", scope).context().text


def test_one_handle_that_records_many_visitors_puts_none_of_their_chats_in_a_prompt(keyword_store):
    bot = keyword_store.memory(agent="support", scope="workspace")
    chat(bot, "visitor-1", "I prefer Quillfeather tea.")
    keyword_store.wait()
    assert bot.conversations.window("visitor-1").summaries
    assert "Quillfeather" not in bot.context("tea").text


def test_a_read_only_agent_proposes_nothing(keyword_store):
    keyword_store.admin.set_agent("reader", "read-only")
    ana, agent = keyword_store.memory(user="ana"), keyword_store.memory(user="ana", agent="reader")
    fact = ana.save("Dock 4 opens at 6")
    for attempt in (lambda: agent.instructions.add("Be brief"), lambda: agent.share(fact.id, "workspace")):
        with pytest.raises(wellkept.Forbidden, match="only reads"):
            attempt()
    assert ana.proposals.list() == []


def test_the_limit_on_instructions_counts_all_that_go_into_one_prompt(keyword_store):
    me = keyword_store.owner()
    own = me.instructions.add("p" * 5_000)
    me.instructions.add("w" * 7_000, space="workspace")  # Nobody's private rules hold up the shared ones.
    for space in (None, "organization"):
        with pytest.raises(wellkept.LimitExceeded):
            me.instructions.add("x" * 2_000, space=space)
    assert me.correct(own.id, "p" * 4_000).status == "active"


@pytest.mark.parametrize("note_rejected", [False, True])
def test_a_learned_fact_can_be_approved_before_or_without_its_topic_note(keyword_store, note_rejected):
    me = keyword_store.owner()
    me.learning.activate_worker()
    chat(keyword_store.memory(user="ana", agent="support", scope="workspace"), "chat", RULE)
    keyword_store.wait()
    waiting = {each.kind: each for each in me.proposals.list()}
    if note_rejected:
        me.proposals.reject(waiting["note"].id)
    approved = me.proposals.approve(waiting["fact"].id, waiting["fact"].digest)
    assert approved.statement == RULE and me.proposals.list() == []
    if note_rejected:
        assert me.get(approved.id).path is None
    else:
        assert RULE in me.notes.read(approved.path).text
    assert [each for each in keyword_store.doctor().findings if each.examples != ["fsync"]] == []  # Off in tests.


def test_what_a_person_gave_to_research_is_in_their_own_export_only(keyword_store):
    keyword_store.admin.invite("ana", role="manager")
    keyword_store.owner().learning.activate_worker(sources=["research"])
    ana = keyword_store.memory(user="ana")
    ana.research.prepare("Orvane", "orvane.example", context="We may buy Quillfeather")
    assert [each.text for each in ana.admin.export_person().research] == ["We may buy Quillfeather"]
    assert keyword_store.admin.export_person(user="ana").research == []
