"""The Memory page: server-rendered screens over the public facade."""
