"""Checks the environment that runs it: the size of the base install, the demo, the MCP server and the page."""

import importlib.util
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
import httpx2
from mcp import Client, StdioServerParameters

WELLKEPT = str(Path(sys.executable).with_name("wellkept"))


def check_size():
    megabytes = sum(file.lstat().st_size for file in Path(sys.prefix).rglob("*") if file.is_file()) / 1e6
    print(f"The base install takes {megabytes:.0f} MB, with bytecode and pip.")
    assert megabytes < 450 and importlib.util.find_spec("torch") is None


def check_demo():
    shown = subprocess.run([WELLKEPT, "demo"], capture_output=True, text=True, check=True).stdout
    assert "30 days" in shown and "keywords only" not in shown, shown


async def check_mcp(store):
    async with Client(
        StdioServerParameters(command=WELLKEPT, args=["--store", store, "mcp"], env=dict(os.environ))
    ) as client:
        saved = await client.call_tool("memory_save", {"text": "Dock 4 opens at 6"})
        assert not saved.is_error, saved


def check_page(store):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [WELLKEPT, "--store", store, "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            link = next(found.group() for line in server.stdout if (found := re.search(r"http://\S+signin\S+", line)))
            with httpx2.Client(follow_redirects=True, transport=httpx2.HTTPTransport(retries=8), timeout=30) as browser:
                page = browser.get(link)
                assert "Dock 4 opens at 6" in page.text, page.text
                assert browser.get(page.url.join("/static/page.css")).is_success
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as folder:
    check_size()
    check_demo()
    anyio.run(check_mcp, f"{folder}/store.db")
    check_page(f"{folder}/store.db")
