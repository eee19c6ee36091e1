"""The one write path, review, and each kind's own rules."""
