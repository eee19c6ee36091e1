"""The one write path: checks, policy, the transaction and what follows from it."""
