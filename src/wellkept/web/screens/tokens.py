"""Settings: the ways in to a person's memory."""

from starlette.responses import Response

from wellkept.web.visit import PAGE_SIZE, Screens, Visit

screens = Screens()

_DAYS = 90


@screens.get("/settings/tokens")
def listing(visit: Visit) -> Response:
    everyone = visit.checked("everyone")
    tokens = visit.memory.tokens.list(everyone=everyone, cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    return visit.page("settings/tokens.html", tokens=tokens, everyone=everyone, days=_DAYS)


@screens.post("/settings/tokens")
def create(visit: Visit) -> Response:
    # A blank agent would make a token that acts as the person, approvals included. The page doesn't offer that.
    made = visit.memory.tokens.create(
        agent=visit.text("agent").strip(), read_only=visit.checked("read_only"), days=visit.number("days") or _DAYS
    )
    return visit.outcome("secret.html", what="token", secret=made.token)


@screens.post("/settings/tokens/{id}/revoke")
def revoke(visit: Visit) -> Response:
    visit.memory.tokens.revoke(visit.id)
    return visit.done("Disconnected. It stops working from its next request.")


@screens.post("/settings/tokens/link")
def own_link(visit: Visit) -> Response:
    return visit.outcome(
        "secret.html", what="one-time sign-in link", secret=visit.memory.tokens.signin_link(url=visit.server).url
    )


@screens.post("/settings/people/link")
def first_link(visit: Visit) -> Response:
    link = visit.memory.tokens.first_link(visit.text("user"), url=visit.server)
    return visit.outcome("secret.html", what="one-time sign-in link", secret=link.url)
