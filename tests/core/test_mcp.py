"""The official MCP client, against a real `wellkept mcp` process."""

import json
import os
import re
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import Implementation

from tests.support.commands import WELLKEPT, run_json


@asynccontextmanager
async def connected(location, *options, env=None, command=WELLKEPT, cwd=None):
    arguments = [*command[1:], *(["--store", location] if location else []), "mcp", *options]
    server = StdioServerParameters(command=command[0], args=arguments, env=os.environ | (env or {}), cwd=cwd)
    async with Client(server, client_info=Implementation(name="desk-app", version="1")) as client:
        yield client


async def call(client, tool, failing=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == failing, result.content
    return result.content[0].text


def test_a_note_saved_by_one_process_is_found_by_another(location, store):
    async def session():
        async with connected(location) as writer, connected(location) as reader:
            assert "Nothing was found" in await call(reader, "memory_search", query="freight")
            saved = await call(writer, "memory_write", path="clients/orvane.md", text="Orvane ships by rail freight.")
            assert "personal" in saved
            assert "clients/orvane.md" in await call(reader, "memory_search", query="how does Orvane ship?")
            await call(writer, "memory_edit", path="clients/orvane.md", old="rail freight", new="barge")
            assert "barge" in await call(reader, "memory_read", path="/memories/clients/orvane.md")
            assert "clients/orvane.md" in await call(reader, "memory_context", task="Book Orvane's shipment")

    anyio.run(session)
    (note,) = store.owner().list()
    assert (note.agent, note.origin, note.version) == ("desk-app", "agent", 2)


def test_tools_have_plain_short_schemas_and_coerce_by_declared_type(location, store):
    async def session():
        async with connected(location, "--project", "orvane", env={"PYTHONIOENCODING": "cp1252"}) as client:
            assert "memory_context" in client.instructions
            tools = (await client.list_tools()).tools
            listed = json.dumps([tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools])
            assert len(listed) < 9_000
            assert "anyOf" not in listed and "$ref" not in listed
            assert all(tool.input_schema["type"] == "object" and tool.annotations for tool in tools)
            await call(client, "memory_save", text="[1,2]", tags='["ops"]', personal="true")
            await call(client, "memory_save", text="仓库周五盘点 🙂")
            assert "仓库周五盘点 🙂" in await call(client, "memory_search", query="盘点", limit="5")
            assert "NUL" in await call(client, "memory_save", failing=True, text="a\x00b")
            assert "no argument 'user'" in await call(client, "memory_save", failing=True, text="x", user="other")
            refusal = await call(client, "memory_save", failing=True, text="DB_PASSWORD=tulip-harbor-91")
            assert "password" in refusal and "tulip" not in refusal
            with pytest.raises(MCPError, match="no tool named"):
                await client.call_tool("memory_erase", {})

    anyio.run(session)
    assert [(fact.text, fact.tags) for fact in store.owner().list(tags=["ops"])] == [("[1,2]", ["ops"])]


def test_a_read_only_client_is_offered_only_what_it_may_use(location):
    async def session():
        async with connected(location, "--read-only") as client:
            tools = (await client.list_tools()).tools
            assert tools and all(tool.annotations.read_only_hint for tool in tools)
            assert "read-only" in await call(client, "memory_save", failing=True, text="Dock 4 opens at 6")

    anyio.run(session)


def test_the_store_does_not_depend_on_the_working_folder(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
    home = {
        "WELLKEPT_STORE": "",
        "XDG_DATA_HOME": str(tmp_path / "data"),
        "HOME": str(tmp_path),
        "WELLKEPT_ENCODER": "none",
    }

    async def session():
        async with connected(None, env=home, cwd=tmp_path / "one") as client:
            return await call(client, "memory_save", text="Dock 4 opens at 6")

    saved = re.search(r"id (\w+)", anyio.run(session)).group(1)
    assert [hit["id"] for hit in run_json(None, "search", "dock", env=home, cwd=tmp_path / "two")] == [saved]
    assert run_json(None, "status", env=home)["store"].startswith(str(tmp_path))


def test_a_slow_and_noisy_encoder_does_not_hold_up_the_server(location):
    script = (
        "import time, wellkept.search.onnx_model as model\n"
        "def load(*args, **kwargs):\n"
        "    print('Loading weights...', flush=True)\n"
        "    time.sleep(3600)\n"
        "model.OnnxModel.__init__ = load\n"
        "from wellkept.cli.main import main\n"
        "main()"
    )

    async def session():
        async with connected(location, command=[WELLKEPT[0], "-c", script]) as client:
            assert (await client.list_tools()).tools
            await call(client, "memory_save", text="Dock 4 opens at 6")
            found = await call(client, "memory_search", query="dock")
            assert "Dock 4 opens at 6" in found and "keywords only" in found

    anyio.run(session)


def test_broken_unicode_gets_a_clear_error_and_the_server_lives(location, keyword_store):
    command, settings = [*WELLKEPT, "--store", location, "mcp"], os.environ | {"WELLKEPT_ENCODER": "none"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=settings) as server:

        def send(message):
            server.stdin.write(b'{"jsonrpc": "2.0", %s}\n' % message)
            server.stdin.flush()

        def save(text):
            send(
                b'"id": 2, "method": "tools/call", "params": {"name": "memory_save", "arguments": {"text": "%s"}}'
                % text
            )
            return json.loads(server.stdout.readline())["result"]

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
        send(b'"id": 1, "method": "initialize", "params": %s' % json.dumps(hello).encode())
        assert json.loads(server.stdout.readline())["result"]["protocolVersion"] == "2025-06-18"
        send(b'"method": "notifications/initialized"')
        for broken in (rb"Half \ud83d", "Café".encode("cp1252")):
            result = save(broken)
            assert result["isError"] and "not valid Unicode" in result["content"][0]["text"]
        assert not save(rb"Whole \ud83d\ude42")["isError"]
    assert server.returncode == 0
    assert [fact.text for fact in keyword_store.owner().list()] == ["Whole 🙂"]
