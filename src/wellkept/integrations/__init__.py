"""Adapters for agent frameworks, clients and other memory products."""
