"""Proposals, and how people decide on them, trace them and take changes back."""
