"""The everyday calls through each way in, against real `wellkept` processes."""

import os
import subprocess
import sys
from contextlib import ExitStack
from unittest.mock import patch

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import wellkept
from benchmarks.http_search import server
from benchmarks.wide_features import feature, fill, sentence


@feature("Entries, through each interface", 100_000)
def interfaces(store, size, folder):
    me = store.owner()
    fill(me, size - size // 100)
    me.notes.write_many({f"clients/note-{number}.md": sentence() for number in range(size // 100)})
    path = "clients/note-0.md"
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, WELLKEPT_ENCODER="none", WELLKEPT_STORE=store.location))
        url = stack.enter_context(server(store.location))
        for name, memory in (
            ("Python", me),
            ("REST", stack.enter_context(wellkept.connect(url, me.tokens.create().token))),
        ):
            yield f"{name}: search", lambda memory=memory: memory.search(sentence(5))
            yield f"{name}: save", lambda memory=memory: memory.save(sentence())
            yield f"{name}: context", lambda memory=memory: memory.context(sentence(5))
            yield f"{name}: read a note", lambda memory=memory: memory.notes.read(path)
        yield from _mcp(stack, path)
        yield from _page(stack, url, me)
    yield "CLI: search", lambda: _command(store, "search", sentence(5))
    yield "CLI: save", lambda: _command(store, "save", sentence())
    yield "CLI: read a note", lambda: _command(store, "note", "read", path)


def _mcp(stack, path):
    portal = stack.enter_context(start_blocking_portal())
    process = StdioServerParameters(command=sys.executable, args=["-m", "wellkept", "mcp"], env=dict(os.environ))
    client = stack.enter_context(portal.wrap_async_context_manager(Client(process)))

    def call(tool, **arguments):
        assert not portal.call(client.call_tool, tool, arguments).is_error

    yield "MCP: search", lambda: call("memory_search", query=sentence(5))
    yield "MCP: save", lambda: call("memory_save", text=sentence())
    yield "MCP: context", lambda: call("memory_context", task=sentence(5))
    yield "MCP: read a note", lambda: call("memory_read", path=path)


def _page(stack, url, me):
    browser = stack.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=120))
    browser.post("/signin", data={"code": me.tokens.signin_link(url=url).url})
    yield "Page: search", lambda: browser.get("/", params={"q": sentence(5)}).raise_for_status()


def _command(store, *arguments):
    command = [sys.executable, "-m", "wellkept", "--store", store.location, *arguments]
    subprocess.run(command, env=os.environ | {"WELLKEPT_ENCODER": "none"}, capture_output=True, check=True)
