"""The tools for skills and for proposing changes."""

from wellkept.tools.tool import Tool

TOOLS: tuple[Tool, ...] = ()
