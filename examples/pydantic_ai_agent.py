"""A pydantic-ai agent with memory over MCP. Needs pydantic-ai-slim[mcp,openai], OPENAI_API_KEY and MODEL."""

import os
import sys

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

# A server that is started over stdio inherits almost no environment, so pass Wellkept's settings on.
settings = {name: value for name, value in os.environ.items() if name.startswith("WELLKEPT_")}
server = StdioTransport(sys.executable, ["-m", "wellkept", "mcp", "--agent", "billing"], settings, keep_alive=False)

agent = Agent(f"openai-chat:{os.environ['MODEL']}", toolsets=[MCPToolset(server, include_instructions=True)])
agent.instrument = False
print(agent.run_sync("Remember that Orvane pays in 45 days.").output)
