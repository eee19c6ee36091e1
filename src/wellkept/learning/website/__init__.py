"""Learning from the company's public website."""
