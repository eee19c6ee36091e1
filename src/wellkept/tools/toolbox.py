"""The tools that one actor is offered, for MCP and for the model SDKs alike."""

import json
from collections.abc import Mapping
from typing import Any

from wellkept.store.memory import Memory
from wellkept.tools import behaviour_tools, memory_tools, replies
from wellkept.tools.tool import Reply, Tool
from wellkept.types.errors import Error, Forbidden, Invalid
from wellkept.types.text import one_line

TOOLS = {tool.name: tool for tool in (*memory_tools.TOOLS, *behaviour_tools.TOOLS)}
_IN_A_PROJECT = TOOLS | {tool.name: tool for tool in memory_tools.PROJECT_TOOLS}


class Toolbox:
    def __init__(self, memory: Memory, *, project: bool = False) -> None:
        """`project` adds the argument `personal`, for an actor that has `saves_personal`."""
        self.memory = memory
        self.tools = _IN_A_PROJECT if project else TOOLS

    def offered(self) -> list[Tool]:
        identity = self.memory.whoami()
        return [tool for tool in self.tools.values() if tool.needs == "nothing" or getattr(identity, tool.needs)]

    def call(self, name: str, arguments: Mapping[str, Any] | str, idempotency_key: str | None = None) -> Reply:
        """The arguments may be JSON text. An error becomes a reply, so that the model can put its call right."""
        try:
            if name not in self.tools:
                raise Invalid(f"There is no tool named {one_line(name, 60)!r}.")
            tool = self.tools[name]
            # Reads and writes are refused by the operations themselves; only a hidden read would pass as empty.
            if tool.needs == "reads" and not self.memory.whoami().reads:
                raise Forbidden("Memory is off here. Carry on without it.")
            return tool.run(self.memory, _by_name(arguments), idempotency_key)
        except Error as error:
            return replies.failure(error)


def _by_name(arguments: Any) -> Mapping[str, Any]:
    try:
        parsed = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, Mapping):
        raise Invalid("The arguments are not a whole JSON object, so nothing was done. Send the call again.")
    return parsed
