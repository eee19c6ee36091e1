"""Conversations, their segments and their summaries."""
