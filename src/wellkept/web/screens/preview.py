"""The exact context that an agent would get for a task, and why each part is there."""

from starlette.responses import Response

from wellkept.types.errors import Forbidden, LimitExceeded, NotFound
from wellkept.web.agents import known_agents
from wellkept.web.visit import Screens, Visit

screens = Screens()

_BUDGET = 4_000


@screens.get("/preview")
def preview(visit: Visit) -> Response:
    agents, budget = known_agents(visit), visit.number("budget") or _BUDGET
    agent = visit.text("agent") or next(iter(agents), None)
    if agent is None:
        return visit.page("preview.html", agent=None)
    values = {"agents": {each: each for each in (*agents, agent)}.items(), "agent": agent, "budget": budget}
    try:
        context = visit.memory.runs.preview(agent, visit.optional("task"), budget)
    except (Forbidden, LimitExceeded, NotFound) as refusal:
        return visit.page("preview.html", context=None, refusal=refusal, **values)
    entries = visit.memory.get_many([included.id for included in context.included])
    return visit.page("preview.html", context=context, entries={entry.id: entry for entry in entries}, **values)
