"""What the network adds to a search, and whether 50 clients at once meet any error.

    python -m benchmarks.http_search [--entries 1000] [--queries 200] [--clients 50]

The server is a real `wellkept serve` with default settings. Every way in takes its turn at each query, so that they
all meet the same load.
"""

import argparse
import http.client
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import wellkept
from benchmarks.data import filler, timing_queries
from benchmarks.tracks import save_facts
from wellkept.tools.toolbox import Toolbox

Search = Callable[[str], Any]

_WARM_UP = 20
_MCP_VERSION = "2026-07-28"


@contextmanager
def server(location: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "wellkept", "--store", str(location), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


class Plain:
    """The standard library's HTTP client, whose own cost is small, so that what is timed is the server."""

    def __init__(self, url: str, token: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def rest(self, query: str) -> None:
        found = self._post("/v1/search", {"query": query}, {})
        assert found["degraded"] is None, found["degraded"]

    def mcp(self, query: str) -> None:
        meta = {
            "io.modelcontextprotocol/protocolVersion": _MCP_VERSION,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        call = {"name": "memory_search", "arguments": {"query": query}, "_meta": meta}
        headers = {"MCP-Protocol-Version": _MCP_VERSION, "Mcp-Method": "tools/call", "Mcp-Name": "memory_search"}
        headers["Accept"] = "application/json, text/event-stream"
        reply = self._post("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, headers)
        assert not reply["result"].get("isError"), reply

    def _post(self, path: str, body: Any, headers: dict[str, str]) -> Any:
        self._connection.request("POST", path, json.dumps(body).encode(), self._headers | headers)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return json.loads(answer)


def official_mcp(stack: ExitStack, url: str, token: str) -> Search:
    portal = stack.enter_context(start_blocking_portal())
    web = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=120)
    connecting = Client(streamable_http_client(f"{url}/mcp", http_client=web))
    client = stack.enter_context(portal.wrap_async_context_manager(connecting))
    return lambda query: portal.call(client.call_tool, "memory_search", {"query": query})


def medians(ways: dict[str, Search], queries: list[str]) -> dict[str, float]:
    """In milliseconds. The order rotates, because whoever asks a query second finds its data in the caches."""
    times = defaultdict(list)
    names = list(ways)
    for number, query in enumerate(queries):
        for name in names[number % len(names) :] + names[: number % len(names)]:
            started = time.perf_counter()
            ways[name](query)
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(times[name][_WARM_UP:]) for name in names}


def crowd(url: str, token: str, queries: list[str], clients: int) -> tuple[int, int, float]:
    """Half the clients use REST and half MCP. Returns the searches, the errors and the seconds."""

    def work(number: int) -> list[bool]:
        client, outcomes = Plain(url, token), []
        for query in itertools.islice(itertools.cycle(queries), number * 20, number * 20 + 20):
            try:
                (client.mcp if number % 2 else client.rest)(query)
                outcomes.append(True)
            except (AssertionError, KeyError, OSError, http.client.HTTPException):
                outcomes.append(False)
        return outcomes

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        outcomes = list(itertools.chain.from_iterable(pool.map(work, range(clients))))
    return len(outcomes), outcomes.count(False), time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--entries", type=int, default=1_000)
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--clients", type=int, default=50)
    arguments = parser.parse_args()
    queries = timing_queries(arguments.queries + _WARM_UP)

    with ExitStack() as stack:
        location = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "store.db"
        store = stack.enter_context(wellkept.open(location, worker=False))
        encoder = store.core.searcher.encoder
        encoder.ready(patient=True)
        memory = store.memory(user="ana", agent="benchmark")
        save_facts(memory, list(filler(arguments.entries)))
        store.wait()
        token = memory.tokens.create().token
        url = stack.enter_context(server(location))
        remote, plain, toolbox = stack.enter_context(wellkept.connect(url, token)), Plain(url, token), Toolbox(memory)
        for _ in range(60):
            if remote.search("Has the encoder loaded?").degraded is None:
                break
            time.sleep(1)
        ways: dict[str, Search] = {
            "Encoding": lambda query: encoder.encode([query]),
            "In process": memory.search,
            "In process, as a tool": lambda query: toolbox.call("memory_search", {"query": query}),
            "REST, plain client": plain.rest,
            "REST, wellkept.connect": remote.search,
            "MCP, plain client": plain.mcp,
            "MCP, official client": official_mcp(stack, url, token),
        }
        p50 = medians(ways, queries)
        searches, errors, seconds = crowd(url, token, queries, arguments.clients)

    target = p50["In process"] + 2 * p50["Encoding"]
    print(f"Search p50 over {arguments.entries:,} facts. The target, in process + 2 × encoding, is {target:.2f} ms.")
    for name, median in p50.items():
        verdict = ("met" if median <= target else "missed") if name.startswith(("REST", "MCP")) else ""
        print(f"  {name:<24}{median:7.2f} ms  {verdict}")
    print(f"{arguments.clients} clients: {searches:,} searches, {errors} errors, {searches / seconds:.0f} a second")


if __name__ == "__main__":
    main()
