"""The organization's profile, and the rules that always apply."""

from starlette.responses import Response

from wellkept.types.errors import Conflict
from wellkept.web.visit import Screens, Visit

screens = Screens()


@screens.get("/instructions")
def show(visit: Visit) -> Response:
    memory = visit.memory
    return visit.page(
        "instructions.html",
        profile=memory.profile.get(),
        instructions=memory.instructions.list(),
        allowed=memory.admin.configuration().limits["instructions"],
    )


@screens.get("/instructions/overlaps")
def overlaps(visit: Visit) -> Response:
    found = visit.memory.instructions.overlaps()
    entries = {entry.id: entry for entry in visit.memory.get_many([overlap.id for overlap in found])}
    return visit.page("overlaps.html", overlaps=[(entries[each.id], each) for each in found if each.id in entries])


@screens.post("/instructions")
def add(visit: Visit) -> Response:
    receipt = visit.memory.instructions.add(visit.text("text").strip(), space=visit.optional("space"))
    return visit.saved(receipt, " ".join(["Instruction added.", *receipt.notices]))


@screens.post("/instructions/profile")
def set_profile(visit: Visit) -> Response:
    if visit.memory.profile.get():
        raise Conflict("Someone wrote a profile while you were typing. Copy your text, then reload to see theirs.")
    return visit.saved(visit.memory.profile.set(visit.text("text").strip()), "Profile saved.")
