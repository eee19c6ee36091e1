"""`wellkept mcp`: one client on standard input and output."""

import json
import re
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import anyio
from mcp.server.stdio import stdio_server

from wellkept.mcp.server import AS_TEXT, build_server
from wellkept.types.errors import Error
from wellkept.types.text import one_line

if TYPE_CHECKING:
    from wellkept.store.store import Store
    from wellkept.tools.toolbox import Toolbox

_UNNAMED = "mcp-client"
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\udc80-\udcff]")


def serve(open_store: Callable[[], "Store"], bind: Callable[["Store", str], "Toolbox"]) -> None:
    """`bind` is given the client's name, which becomes the agent's label."""
    lock = threading.Lock()
    opened: list[Store] = []

    def store() -> "Store":
        with lock:
            if not opened:
                opened.append(open_store())
                opened[0].core.searcher.encoder.start()
        return opened[0]

    def toolbox_for(request: Any) -> "Toolbox":
        client = request.session.client_params
        name = "".join(filter(str.isprintable, client.client_info.name)) if client else ""
        return bind(store(), one_line(name, 100) or _UNNAMED)

    def warm() -> None:
        with suppress(Error):  # The first call meets the same error, and reports it.
            store()

    async def run() -> None:
        server = build_server(toolbox_for)
        async with stdio_server(cast(Any, _lines())) as (incoming, outgoing):
            # Only now is standard output safe from what libraries print while they load.
            threading.Thread(target=warm, daemon=True).start()
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        with lock:
            for each in opened:
                each.close()


async def _lines() -> AsyncIterator[str]:
    """Standard input, with each tool call that may hold broken Unicode passed on as text.

    Left to the SDK, a lone surrogate gets a bare "Parse error", and bytes that are not UTF-8 are saved as U+FFFD.
    This way the tool refuses both, in words that a model can act on.
    """
    async for data in anyio.wrap_file(sys.stdin.buffer):
        line = data.decode(errors="surrogateescape")
        if _SURROGATE.search(line):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                message = json.loads(line)
                message["params"]["arguments"] = {AS_TEXT: json.dumps(message["params"]["arguments"])}
                line = json.dumps(message)
        yield line.encode(errors="replace").decode()
