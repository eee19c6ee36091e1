"""The tools that one actor is offered, for MCP and for the model SDKs alike."""

from collections.abc import Mapping
from typing import Any

from wellkept.store.memory import Memory
from wellkept.tools import behaviour_tools, memory_tools
from wellkept.tools.tool import Reply, Tool
from wellkept.types.errors import Error, Forbidden, Invalid
from wellkept.types.text import one_line

TOOLS = {tool.name: tool for tool in (*memory_tools.TOOLS, *behaviour_tools.TOOLS)}


class Toolbox:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def offered(self) -> list[Tool]:
        identity = self.memory.whoami()
        return [tool for tool in TOOLS.values() if tool.needs == "nothing" or getattr(identity, tool.needs)]

    def call(self, name: str, arguments: Mapping[str, Any], idempotency_key: str | None = None) -> Reply:
        """An error becomes a reply, so that the model can put its call right."""
        try:
            if name not in TOOLS:
                raise Invalid(f"There is no tool named {one_line(name, 60)!r}.")
            tool = TOOLS[name]
            # Reads and writes are refused by the operations themselves; only a hidden read would pass as empty.
            if tool.needs == "reads" and not self.memory.whoami().reads:
                raise Forbidden("Memory is off here. Carry on without it.")
            return tool.run(self.memory, arguments, idempotency_key)
        except Error as error:
            return Reply(f"{type(error).__name__}: {error}", failed=True)
