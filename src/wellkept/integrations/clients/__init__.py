"""Adds Wellkept to the configuration of MCP clients, and takes it out again."""
