import asyncio
import re

import pytest
from anthropic import Anthropic, AsyncAnthropic
from anthropic.lib.tools import ToolError

from wellkept.context.fence import DATA_CLOSE, without_context
from wellkept.integrations.anthropic import AsyncMemoryTool, MemoryTool
from wellkept.types.text import count_tokens

REQUEST = {"model": "scripted", "max_tokens": 100, "messages": [{"role": "user", "content": "Keep notes."}]}
FILE = "/memories/clients/orvane.md"


def results(model):
    return [request["messages"][-1]["content"][0] for request in model.requests[1:]]


@pytest.mark.remote
def test_all_six_commands_run_through_the_sdks_runner_and_leave_versions(agent, ana, model):
    commands = [
        {"command": "view", "path": "/memories"},
        {"command": "create", "path": FILE, "file_text": "Orvane\nPays in 45 days\n"},
        {"command": "str_replace", "path": FILE, "old_str": "45", "new_str": "30"},
        {"command": "insert", "path": FILE, "insert_line": 1, "insert_text": "Ships by rail\n"},
        {"command": "create", "path": FILE, "file_text": "Something else"},
        {"command": "view", "path": FILE, "view_range": [2, -1]},
        {"command": "rename", "old_path": "/memories/clients", "new_path": "/memories/past"},
        {"command": "view", "path": "/memories"},
        {"command": "delete", "path": "/memories/past"},
    ]
    model.script += [*(("memory", command) for command in commands), "Done."]
    tool = MemoryTool(agent)
    with Anthropic() as client:
        client.beta.messages.tool_runner(tools=[tool], **REQUEST).until_done()
    told = results(model)
    assert model.requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert [number for number, result in enumerate(told) if result.get("is_error")] == [4]
    assert "     2\tShips by rail\n     3\tPays in 30 days\n" in told[5]["content"]
    assert "/memories/past/orvane.md" in told[7]["content"]
    assert [each.action for each in ana.history(tool.receipts[0].id)] == ["save", "save", "save", "move", "archive"]
    ana.restore(tool.receipts[0].id)
    assert ana.notes.read("past/orvane.md").text == "Orvane\nShips by rail\nPays in 30 days\n"


def test_the_async_runner_works_too(agent, model):
    model.script += [("memory", {"command": "create", "path": FILE, "file_text": "Orvane"}), "Done."]

    async def run():
        async with AsyncAnthropic() as client:
            await client.beta.messages.tool_runner(tools=[AsyncMemoryTool(agent)], **REQUEST).until_done()

    asyncio.run(run())
    assert agent.notes.read(FILE).text == "Orvane"


@pytest.mark.parametrize(
    "command",
    [
        {"command": "view", "path": "/memories/../secret"},
        {"command": "create", "path": "/elsewhere/a.md", "file_text": "A"},
        {"command": "create", "path": "/memories/@workspace/a.md", "file_text": "A"},
        {"command": "create", "path": "/memories/a.md", "file_text": "DB_PASSWORD=tulip-harbor-91"},
        {"command": "create", "path": "/memories/a.md"},
        {"command": "delete", "path": "/memories"},
        {"command": "delete", "path": "/memories/clients/orvan.md"},
        {"command": "insert", "path": FILE, "insert_line": 9, "insert_text": "A"},
        {"command": "insert", "path": "/memories/clients", "insert_line": 0, "insert_text": "A"},
        {"command": "str_replace", "path": FILE, "old_str": "a", "new_str": "b"},
        {"command": "view", "path": FILE, "view_range": [5, 2]},
        {"command": "shred", "path": FILE},
        {},
    ],
)
def test_a_bad_command_is_an_error_for_the_model_and_changes_nothing(agent, command):
    agent.notes.write(FILE, "Orvane pays late")
    with pytest.raises(ToolError) as refusal:
        MemoryTool(agent).call(command)
    assert "tulip" not in str(refusal.value)
    assert [(note.text, note.version) for note in agent.list()] == [("Orvane pays late", 1)]


def test_an_insert_keeps_line_ends_and_filed_facts_apart(agent):
    agent.notes.write(FILE, "One\r\nTwo")
    agent.save("Orvane pays late", under=FILE)
    MemoryTool(agent).call({"command": "insert", "path": FILE, "insert_line": 4, "insert_text": "Three\nFour"})
    assert agent.notes.read(FILE).own_text == "One\r\nTwo\r\nThree\r\nFour\r\n"


def test_a_huge_line_and_a_huge_directory_can_be_read_in_fenced_pages(keyword_store):
    memory = keyword_store.memory(user="ana", agent="claude")
    memory.notes.write_many({f"log/{n}.md": f"Day {n}" for n in range(1_000)} | {"big.md": DATA_CLOSE + "§" * 50_000})

    def whole(path):
        view_range, text = None, ""
        while True:
            page = MemoryTool(memory).call({"command": "view", "path": path, "view_range": view_range})
            assert count_tokens(page) <= 5_000 and "§" not in without_context(page)
            text += page
            if not (found := re.search(r"view_range \[(\d+), (\d+)\]", page)):
                return text
            view_range = [int(found[1]), int(found[2])]

    assert whole("/memories/big.md").count("§") == 50_000
    assert "/memories/log/\t1,000 files" in whole("/memories")
    assert whole("/memories/log").count("\tDay ") == 1_000
