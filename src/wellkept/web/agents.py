"""Which agents to offer a person."""

from wellkept.web import wording
from wellkept.web.visit import PAGE_SIZE, Visit


def known_agents(visit: Visit) -> list[str]:
    """Only an administrator may list them all. Anyone else is offered those that they have met lately."""
    memory = visit.memory
    if visit.me.admin:
        labels = {each.agent for each in memory.admin.agents() if not each.disabled}
    else:
        lists = (memory.tokens.list, memory.runs.list, memory.conversations.list, memory.list)
        labels = {each.agent for listed in lists for each in listed(limit=PAGE_SIZE) if each.agent}
    return sorted((label for label in labels if not wording.is_worker(label)), key=str.casefold)
