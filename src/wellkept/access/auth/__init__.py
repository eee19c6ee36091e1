"""Credentials: tokens, sign-in, connected apps and back ends."""
