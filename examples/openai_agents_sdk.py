"""An OpenAI Agents SDK agent with memory over MCP. Needs openai-agents, OPENAI_API_KEY and MODEL."""

import asyncio
import os
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStdio

set_tracing_disabled(True)  # Traces would send recalled memories to OpenAI's dashboard.

# A server that is started over stdio inherits almost no environment, so pass Wellkept's settings on.
settings = {name: value for name, value in os.environ.items() if name.startswith("WELLKEPT_")}
server = {"command": sys.executable, "args": ["-m", "wellkept", "mcp", "--agent", "billing"], "env": settings}


async def main() -> None:
    async with MCPServerStdio(server, client_session_timeout_seconds=60) as memory:
        instructions = "You help with billing. Call memory_context before you start, and save what will matter later."
        agent = Agent("billing", instructions=instructions, model=os.environ["MODEL"], mcp_servers=[memory])
        print((await Runner.run(agent, "Remember that Orvane pays in 45 days.")).final_output)


asyncio.run(main())
