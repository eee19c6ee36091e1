"""The team server: REST, MCP over HTTP, OAuth and sign-in."""
