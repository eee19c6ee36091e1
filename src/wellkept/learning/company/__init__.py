"""What website learning and research share: their runs, finding facts about a company, and publishing them."""
