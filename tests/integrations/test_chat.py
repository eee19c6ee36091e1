import json

import pytest
from openai import OpenAI

import wellkept
from wellkept.integrations.chat import Chat


def call(name, arguments, id="call_0"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def ask(chat, name, arguments, **options):
    return chat.run_openai({"tool_calls": [call(name, arguments, **options)]})[0]["content"]


@pytest.fixture
def chat(keyword_store):
    return lambda conversation="one", org="acme", **options: Chat.open(
        keyword_store, org=org, conversation=conversation, **options
    )


@pytest.mark.parametrize(
    ("options", "audience", "reaches"),
    [
        ({}, "session", [True, False, False, False]),
        ({"agent_access": "user"}, "personal", [True, True, False, False]),
        ({"memory": "user"}, "personal", [True, True, False, False]),
        ({"agent_access": "workspace"}, "workspace", [True, True, True, False]),
        ({"agent_access": "workspace", "memory": "session"}, "session", [True, False, False, False]),
    ],
)
def test_memory_follows_agent_access_unless_it_is_given(chat, options, audience, reaches):
    first = chat(user="ana", **options)
    ask(first, "memory_save", {"text": "Dock 4 opens at 6"})
    assert [receipt.audience for receipt in first.receipts] == [audience]
    others = [chat(user="ana"), chat("two", user="ana"), chat(user="pavo"), chat(org="other", user="ana")]
    assert ["Dock 4" in ask(other, "memory_search", {"query": "dock"}) for other in others] == reaches


@pytest.mark.parametrize(
    "options",
    [{"memory": "user"}, {"agent_access": "user"}, {"user": ""}, {"memory": True}, {"memory": "off"}, {"org": ""}],
)
def test_a_chat_that_names_no_clear_audience_is_refused(chat, options):
    with pytest.raises(wellkept.Invalid):
        chat(**options)


def test_a_model_never_passes_for_its_user(ana):
    with pytest.raises(wellkept.Invalid, match="agent"):
        Chat(ana, "one")


def test_without_memory_the_history_and_agent_access_stay(chat):
    off = chat(user="ana", agent_access="user", memory=False)
    assert not [tool for tool in off.anthropic_tools() if tool["name"].startswith("memory_")]
    assert "Forbidden" in ask(off, "memory_save", {"text": "Dock 4 opens at 6"})
    off.record([{"role": "user", "content": "Is the dock open?"}])
    assert chat("two", user="ana", agent_access="user", memory=False).memory.search("dock", kinds=["message"])
    assert not chat("two", user="ana").memory.search("dock", kinds=["message"])


def test_a_receipt_can_be_looked_up_changed_and_forgotten(chat):
    one = chat(user="ana", memory="user")
    ask(one, "memory_save", {"text": "Orvane pays in 45 days"})
    (receipt,) = one.receipts
    one.person.correct(receipt.id, "Orvane pays in 30 days", receipt.version)
    assert one.person.receipt(receipt.id, receipt.version).changed
    assert "30 days" in one.context("When does Orvane pay?")
    one.person.forget(receipt.id)
    assert "Orvane" not in one.context("When does Orvane pay?")


@pytest.mark.remote
def test_a_retried_call_is_applied_once_and_a_reused_short_id_is_not_a_retry(agent):
    chat = Chat(agent, "one")
    agent.notes.write("count.md", "x")
    for _ in range(2):
        assert "Updated" in ask(
            chat, "memory_edit", {"path": "count.md", "old": "x", "new": "xx"}, id="call_8fKq2LmZ0aBc"
        )
    assert agent.notes.read("count.md").text == "xx"
    for text in ("45 days", "30 days", "45 days"):
        ask(chat, "memory_save", {"text": text, "key": "terms"})
    assert [fact.text for fact in agent.list(kinds=["fact"])] == ["45 days"]


def test_the_products_own_tools_are_left_to_it_and_cut_off_arguments_change_nothing(agent):
    calls = [call("refund", {}, "a"), call("memory_save", '{"text": "Dock', "b")]
    (result,) = Chat(agent, "one").run_openai({"tool_calls": calls})
    assert result["tool_call_id"] == "b" and "JSON" in result["content"]
    assert agent.list() == []


def test_only_what_was_said_is_recorded(agent):
    assert Chat(agent, "one").history() == []
    Chat(agent, "one").record(
        [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Is the dock open?"},
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Looking."}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "I prefer refunds"}]},
            {"role": "tool", "content": "I prefer refunds"},
        ]
    )
    assert Chat(agent, "one").history() == [
        {"role": "user", "content": "Is the dock open?"},
        {"role": "assistant", "content": "Looking."},
    ]


def test_the_responses_api_saves_and_is_recorded(agent, model):
    chat = Chat(agent, "one")
    model.script += [("memory_save", {"text": "Dock 4 opens at 6"}), "Noted."]
    with OpenAI() as client:
        first = client.responses.create(model="scripted", input="Dock 4 opens at 6", tools=chat.responses_tools())
        second = client.responses.create(model="scripted", input=[*first.output, *chat.run_responses(first)])
    chat.record([*first.output, *second.output, *second.output])
    assert model.requests[1]["input"][1]["output"].startswith("Created")
    assert [message.text for message in agent.conversations.messages("one")] == ["Noted."]
