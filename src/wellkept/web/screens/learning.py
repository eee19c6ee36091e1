"""Settings: a person's own participation, and what the organization lets be learned."""

from typing import get_args

from starlette.responses import Response

from wellkept.types.learning import Autonomy, LearningSource
from wellkept.types.vocabulary import LearningMode
from wellkept.web.visit import Screens, Visit

screens = Screens()


@screens.get("/settings/me")
def mine(visit: Visit) -> Response:
    return visit.page("settings/me.html", learning=visit.memory.learning.settings())


@screens.post("/settings/me")
def participate(visit: Visit) -> Response:
    if visit.checked("participating"):
        visit.memory.learning.opt_in()
        return visit.done("Wellkept may learn from your conversations, from now on.")
    visit.memory.learning.opt_out()
    return visit.done("Wellkept no longer learns from your conversations.")


@screens.get("/settings/learning")
def show(visit: Visit) -> Response:
    learning = visit.memory.learning
    return visit.page(
        "settings/learning.html",
        learning=learning.settings(),
        mode=visit.memory.admin.configuration().learning_mode,
        workers=learning.workers(),
        usage=learning.usage() if visit.me.admin else [],
    )


@screens.post("/settings/learning")
def configure(visit: Visit) -> Response:
    tokens = visit.number("daily_tokens")
    visit.memory.learning.configure(enabled=visit.checked("enabled"), sources=_sources(visit), daily_tokens=tokens)
    return visit.done("Saved.")


@screens.post("/settings/learning/mode")
def set_mode(visit: Visit) -> Response:
    visit.memory.admin.configure_space("workspace", learning_mode=visit.choice("mode", get_args(LearningMode)))
    return visit.done("Saved.")


@screens.post("/settings/learning/workers")
def activate(visit: Visit) -> Response:
    visit.memory.learning.activate_worker(
        visit.text("space"),
        autonomy=visit.choice("autonomy", get_args(Autonomy)),
        owner=visit.optional("owner"),
        sources=_sources(visit),
        skills=visit.checked("skills"),
    )
    return visit.done("The learning worker is on.")


@screens.post("/settings/learning/workers/stop")
def deactivate(visit: Visit) -> Response:
    visit.memory.learning.deactivate_worker(visit.text("space"))
    return visit.done("The learning worker is off. What it learned stays.")


def _sources(visit: Visit) -> list[LearningSource]:
    return [source for source in get_args(LearningSource) if source in visit.form.getlist("sources")]
