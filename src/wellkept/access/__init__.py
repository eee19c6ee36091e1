"""Principals, grants, actors and the audit log."""
