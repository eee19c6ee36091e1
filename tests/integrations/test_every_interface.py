"""What is saved through any interface is found through all the others."""

import json
import os
from contextlib import AsyncExitStack

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.commands import WELLKEPT, run
from tests.support.servers import Served
from wellkept.integrations.anthropic import MemoryTool
from wellkept.integrations.chat import Chat
from wellkept.integrations.importers import import_from
from wellkept.integrations.langgraph import WellkeptStore

WAYS_IN = [
    "python",
    "cli",
    "stdio",
    "http",
    "rest",
    "remote",
    "openai",
    "anthropic",
    "memorytool",
    "langgraph",
    "import",
]
FACTS = {way: f"The harbour was inspected by {way}" for way in WAYS_IN}
SEARCH = {"query": "harbour", "limit": 50}


def test_a_memory_saved_through_each_interface_is_found_through_the_others(
    keyword_store, location, tmp_path, monkeypatch
):
    monkeypatch.setenv("WELLKEPT_ENCODER", "none")
    store, agent = keyword_store, keyword_store.memory(user="ana", agent="assistant")
    chat, memory_tool = (
        Chat.open(store, org="default", conversation="one", user="ana", memory="user"),
        MemoryTool(agent),
    )

    def openai(name, arguments):
        call = {"id": "call_0", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return chat.run_openai({"tool_calls": [call]})

    def anthropic(name, arguments):
        return chat.run_anthropic(
            {"content": [{"type": "tool_use", "id": "toolu_0", "name": name, "input": arguments}]}
        )

    async def over_mcp(served):
        stdio = StdioServerParameters(
            command=WELLKEPT[0], args=[*WELLKEPT[1:], "--store", location, "--user", "ana", "mcp"], env=dict(os.environ)
        )
        headers = {"Authorization": f"Bearer {served.token(user='ana', agent='desk')}"}
        async with AsyncExitStack() as stack:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120))
            transports = {"stdio": stdio, "http": streamable_http_client(f"{served.url}/mcp", http_client=http)}
            clients = {way: await stack.enter_async_context(Client(each)) for way, each in transports.items()}
            for way, client in clients.items():
                await client.call_tool("memory_save", {"text": FACTS[way]})
            return {way: await client.call_tool("memory_search", SEARCH) for way, client in clients.items()}

    with Served(store) as served:
        rest, remote = served.http(served.token(user="ana")), served.remote(user="ana")
        store.memory(user="ana").save(FACTS["python"])
        run(location, "--user", "ana", "save", FACTS["cli"])
        rest.post("/v1/save", json={"text": FACTS["rest"]}).raise_for_status()
        remote.save(FACTS["remote"])
        openai("memory_save", {"text": FACTS["openai"]})
        anthropic("memory_save", {"text": FACTS["anthropic"]})
        memory_tool.call({"command": "create", "path": "/memories/harbour.md", "file_text": FACTS["memorytool"]})
        WellkeptStore(agent).put(("harbour",), "inspection", {"text": FACTS["langgraph"]})
        (tmp_path / "mem0.json").write_text(json.dumps([{"memory": FACTS["import"], "user_id": "ana"}]))
        import_from(store, "mem0", tmp_path / "mem0.json")

        found = anyio.run(over_mcp, served) | {
            "python": store.memory(user="ana").search(**SEARCH),
            "cli": run(location, "--user", "ana", "search", "harbour", "--limit", "50").stdout,
            "rest": rest.post("/v1/search", json=SEARCH).json(),
            "remote": remote.search(**SEARCH),
            "openai": openai("memory_search", SEARCH),
            "anthropic": anthropic("memory_search", SEARCH),
        }
        assert [(reader, way) for reader, hits in found.items() for way in FACTS if FACTS[way] not in str(hits)] == []

        # These two see only their own kind of entry, whichever interface wrote it.
        remote.notes.write("tides.md", "High tide is at six")
        assert "High tide" in memory_tool.call({"command": "view", "path": "/memories/tides.md"})
        assert WellkeptStore(remote).get(("harbour",), "inspection").value == {"text": FACTS["langgraph"]}
