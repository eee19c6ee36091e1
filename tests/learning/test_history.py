from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

import wellkept
from tests.learning.talking import MONDAYS, said, texts


@pytest.fixture
def store(keyword_store):
    return keyword_store


def heard(memory):
    return {hit.text for hit in memory.search("parcel", kinds=["message"])}


def test_messages_come_back_in_order_and_in_pages(agent):
    agent.conversations.add("chat", said("one", "two", "two"))
    agent.conversations.add("chat", said("three"))
    first = agent.conversations.messages("chat", limit=3)
    rest = agent.conversations.messages("chat", cursor=first.cursor)
    assert [message.text for message in (*first, *rest)] == ["one", "two", "two", "three"]
    assert [(each.label, each.messages) for each in agent.conversations.list()] == [("chat", 4)]


def test_a_conversation_can_be_named_by_its_id(agent):
    agent.conversations.add("chat", said("one"))
    agent.conversations.add(agent.conversations.list()[0].id, said("two"))
    assert [each.messages for each in agent.conversations.list()] == [2]


def test_messages_are_searched_only_on_request_and_stay_out_of_the_context(agent):
    agent.conversations.add("chat", said("The parcel is blue", ref=7))
    assert not agent.search("parcel")
    assert "blue" not in agent.context("parcel").text
    assert [hit.ref for hit in agent.search("parcel", kinds=["message"])] == ["7"]


@pytest.mark.parametrize("text", ["hello", "DB_PASSWORD=tulip-harbor-91"])
def test_a_message_sent_again_with_its_ref_is_stored_once(agent, text):
    first, twin = agent.conversations.add("chat", said(text, text, ref="m1"))
    (again,) = agent.conversations.add("chat", said(text, ref="m1", at="2020-01-01T00:00:00Z"))
    assert first.id == twin.id == again.id
    assert (again.outcome, again.version) == ("unchanged", 1)
    assert agent.conversations.list()[0].messages == 1


@pytest.mark.parametrize("fields", [{}, {"ref": "m1"}])
def test_secrets_are_masked_and_the_receipt_says_so(agent, fields):
    (receipt,) = agent.conversations.add("chat", said("Use DB_PASSWORD=tulip-harbor-91 there", **fields))
    assert receipt.notices == ["Masked before storing: a password."]
    assert "tulip" not in agent.conversations.messages("chat")[0].text


def test_bad_messages_are_refused_whole(agent):
    with pytest.raises(wellkept.Invalid, match="role or a name"):
        agent.conversations.add("chat", [*said("fine"), {"content": "whose?"}])
    with pytest.raises(wellkept.Invalid, match="empty"):
        agent.conversations.add(" ", said("fine"))
    assert agent.conversations.add("chat", []) == []
    assert not agent.conversations.list()


@pytest.mark.parametrize(
    ("recorded", "reading", "same_user", "other_user"),
    [
        ("session", "session", False, False),
        ("session", "workspace", False, False),
        ("user", "session", False, False),
        ("user", "user", True, False),
        ("user", "workspace", True, False),
        ("workspace", "user", True, False),
        ("workspace", "workspace", True, True),
    ],
)
def test_an_agent_reaches_another_conversation_only_if_both_sides_allow(bind, recorded, reading, same_user, other_user):
    bind(user="ana", agent="a", session="1", agent_access=recorded).conversations.add("chat", said("A parcel"))
    assert bool(heard(bind(user="ana", agent="b", session="2", agent_access=reading))) is same_user
    assert bool(heard(bind(user="bo", agent="b", session="1", agent_access=reading))) is other_user
    assert heard(bind(user="ana")) == {"A parcel"}
    assert not heard(bind(user="bo"))
    assert not heard(bind(owner=True))


def test_a_conversation_out_of_reach_is_not_found_by_any_operation(bind):
    ana = bind(user="ana", agent="a", session="1")
    ana.conversations.add("chat", said(MONDAYS))
    for other in (bind(user="bo", session="1"), bind(user="ana", agent="a", session="2"), bind(org="x", user="ana")):
        chats = other.conversations
        for call in (chats.messages, chats.status, chats.window, chats.end, chats.erase, other.learning.receipts):
            with pytest.raises(wellkept.NotFound):
                call(ana.conversations.list()[0].id)


def test_an_opened_conversation_is_read_by_others_and_changed_by_none(bind):
    ana = bind(user="ana", agent="a", agent_access="workspace")
    ana.conversations.add("chat", said("A parcel"))
    other, name = bind(user="bo", agent="b", agent_access="workspace"), ana.conversations.list()[0].id
    assert other.conversations.messages(name)[0].text == "A parcel"
    for change in (other.conversations.end, other.learning.learn, lambda n: other.conversations.add(n, said("x"))):
        with pytest.raises(wellkept.Forbidden):
            change(name)


def test_a_conversation_narrows_to_the_most_private_handle_that_adds_to_it(bind):
    bind(user="ana", agent="a", session="1", agent_access="user").conversations.add("chat", said("A parcel"))
    other = bind(user="ana", agent="b", session="2", agent_access="user")
    assert heard(other)
    bind(user="ana", agent="a", session="1").conversations.add("chat", said("A private parcel"))
    assert not heard(other)


def test_one_label_in_two_sessions_is_two_conversations(bind):
    bind(user="ana", agent="a", session="1").conversations.add("chat", said("First parcel"))
    bind(user="ana", session="2").conversations.add("chat", said("Second parcel"))
    assert heard(bind(user="ana", agent="a", session="1")) == {"First parcel"}


def test_messages_that_race_are_all_kept_in_one_conversation(agent):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: agent.conversations.add("chat", said(f"m{number}")), range(12)))
    assert len(agent.conversations.messages("chat")) == agent.conversations.list()[0].messages == 12


def test_a_person_erases_a_whole_conversation_and_is_told_what_was_learned(agent, ana, talk):
    talk(agent, MONDAYS, label="chat")
    with pytest.raises(wellkept.Forbidden):
        agent.conversations.erase("chat")
    erasure = ana.conversations.erase("chat")
    assert [ana.get(each).text for each in erasure.copies] == [MONDAYS]
    assert not ana.conversations.list()
    assert texts(ana, "message") == texts(ana, "summary") == []


def test_a_visitor_with_no_user_label_can_erase_their_conversation(bind):
    visitor = bind(session="visit")
    visitor.conversations.add("chat", said("hello"))
    assert visitor.conversations.erase("chat").status == "erased"


def test_a_hold_blocks_erasing_a_conversation(agent, ana, owner):
    agent.conversations.add("chat", said("hello"))
    owner.admin.hold("Dispute", user="ana")
    assert ana.conversations.erase("chat").status == "blocked"
    assert len(ana.conversations.messages("chat")) == 1


def test_adding_costs_no_more_in_a_long_conversation(keyword_store, sqlite_only):
    memory, steps = keyword_store.memory(user="ana", agent="a"), []

    def cost():
        def count(connection, *_):
            connection.set_progress_handler(lambda: steps.append(1), 10)

        steps.clear()
        event.listen(keyword_store.core.database.engine, "checkout", count)
        memory.conversations.add("chat", said("One more"))
        event.remove(keyword_store.core.database.engine, "checkout", count)
        return len(steps)

    keyword_store.owner().learning.configure(segment_tokens=100)
    memory.conversations.add("chat", said(*["Early words"] * 30))
    short = cost()
    memory.conversations.add("chat", said(*["Later words"] * 3_000))
    assert 0 < cost() < 1.5 * short
