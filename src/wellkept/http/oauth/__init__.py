"""The OAuth flow by which web connectors reach /mcp."""
