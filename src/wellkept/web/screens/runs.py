"""Activity: what each run was given, what a run, an agent or a source wrote, and undoing it."""

from typing import Any

from starlette.responses import Response

from wellkept.web.agents import known_agents
from wellkept.web.visit import PAGE_SIZE, Screens, Visit

screens = Screens()


@screens.get("/runs")
def listing(visit: Visit) -> Response:
    runs, cursor, saw = visit.memory.runs, visit.optional("cursor"), visit.optional("saw")
    found = runs.saw(saw, cursor=cursor, limit=PAGE_SIZE) if saw else runs.list(cursor=cursor, limit=PAGE_SIZE)
    return visit.page(
        "runs/list.html", runs=found, agents=known_agents(visit), saw=saw and visit.memory.get(saw, archived=True)
    )


@screens.get("/runs/written")
def written(visit: Visit) -> Response:
    writer = _writer(visit)
    found = visit.memory.runs.wrote(**writer, cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    return visit.page("runs/written.html", writer=writer, written=found)


@screens.get("/runs/{id}")
def show(visit: Visit) -> Response:
    run = visit.memory.runs.get(visit.id)
    given = visit.memory.get_many([reference.id for reference in run.references], archived=True)
    wrote = visit.memory.runs.wrote(run=run.id, cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    return visit.page("runs/run.html", run=run, entries={entry.id: entry for entry in given}, written=wrote)


@screens.post("/runs/undo")
def undo(visit: Visit) -> Response:
    undone = visit.memory.runs.undo(**_writer(visit))
    if undone.skipped:
        return visit.outcome("runs/undone.html", undone=undone)
    waits = any(receipt.outcome == "proposed" for receipt in undone.reverted)
    return visit.done("Undone, except for what now waits in Review." if waits else "Undone. The history is kept.")


def _writer(visit: Visit) -> dict[str, Any]:
    return {name: visit.text(name) or None for name in ("run", "agent", "source")}
