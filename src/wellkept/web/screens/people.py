"""Settings: people, agents, spaces and who may do what in them."""

from typing import Literal, get_args

from starlette.responses import Response

from wellkept.types.errors import Invalid
from wellkept.types.vocabulary import Preset, Role
from wellkept.web.visit import PAGE_SIZE, Screens, Visit

screens = Screens()

_SPACE_KINDS: list[Literal["project", "department"]] = ["project", "department"]


@screens.get("/settings/people")
def people(visit: Visit) -> Response:
    found = visit.memory.admin.people(search=visit.optional("q"), cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    return visit.page("settings/people.html", people=found)


@screens.post("/settings/people")
def invite(visit: Visit) -> Response:
    role = visit.choice("role", get_args(Role)) if visit.text("role") else None
    name, admin = visit.optional("name"), visit.checked("admin")
    person = visit.memory.admin.invite(visit.text("user").strip(), name=name, role=role, admin=admin)
    return visit.done(f"{person.name or person.user} is {'an administrator' if admin else 'a member'}.")


@screens.post("/settings/people/list")
def invite_list(visit: Visit) -> Response:
    for data in visit.files("list").values():
        return visit.outcome("transfer.html", report=visit.memory.admin.invite_csv(data), to="/settings/people")
    raise Invalid("Choose a CSV file.")


@screens.get("/settings/people/erase")
def erasure(visit: Visit) -> Response:
    user = visit.text("user")
    return visit.page("settings/erase_person.html", user=user, erasure=visit.memory.admin.erase_person(user))


@screens.post("/settings/people/erase")
def erase(visit: Visit) -> Response:
    if visit.text("confirmation") != visit.text("user"):
        raise Invalid("That is not their user name, so nothing was erased.")
    erasure = visit.memory.admin.erase_person(visit.text("user"), confirm=True)
    return visit.erased(erasure, "That person and their private memory are erased.", "/settings/people")


@screens.post("/settings/standing")
def enable_or_disable(visit: Visit) -> Response:
    whom = _whom(visit)
    if visit.checked("enable"):
        visit.memory.admin.enable(**whom)
        return visit.done("Access is back on.")
    visit.memory.admin.disable(**whom)
    return visit.done("Access is off. What they saved stays.")


@screens.get("/settings/agents")
def agents(visit: Visit) -> Response:
    found = visit.memory.admin.agents(cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    return visit.page("settings/agents.html", agents=found)


@screens.post("/settings/agents")
def set_agent(visit: Visit) -> Response:
    visit.memory.admin.set_agent(visit.text("agent").strip(), visit.choice("preset", get_args(Preset)))
    return visit.done("Saved. It applies from the agent’s next request.")


@screens.get("/settings/spaces")
def spaces(visit: Visit) -> Response:
    return visit.page("settings/spaces.html", spaces=visit.memory.admin.spaces())


@screens.post("/settings/spaces")
def create_space(visit: Visit) -> Response:
    slug = visit.memory.admin.create_space(visit.text("name").strip(), visit.choice("kind", _SPACE_KINDS))
    return visit.done("Space created. Now choose who may use it.", f"/settings/spaces/{slug}")


@screens.get("/settings/spaces/{id}")
def space(visit: Visit) -> Response:
    grants = visit.memory.admin.grants(space=visit.id, cursor=visit.optional("cursor"), limit=PAGE_SIZE)
    for found in visit.memory.admin.spaces():
        if visit.id in (found.slug, found.id):
            return visit.page("settings/space.html", space=found, grants=grants)
    raise Invalid("A private space has no settings.")


@screens.post("/settings/spaces/{id}")
def configure_space(visit: Visit) -> Response:
    review, second = visit.checked("review"), visit.checked("second_approver")
    quota = (visit.number("quota") or 0) if "quota" in visit.form else None
    visit.memory.admin.configure_space(visit.id, review=review, second_approver=second, quota=quota)
    return visit.done("Saved.")


@screens.post("/settings/spaces/{id}/grant")
def grant(visit: Visit) -> Response:
    role = visit.choice("role", get_args(Role))
    visit.memory.admin.grant(visit.id, role, folder=visit.optional("folder"), **_whom(visit))
    return visit.done("Access given.")


@screens.post("/settings/spaces/{id}/revoke")
def revoke(visit: Visit) -> Response:
    visit.memory.admin.revoke(visit.id, folder=visit.optional("folder"), **_whom(visit))
    return visit.done("Access removed. It applies from their next request.")


def _whom(visit: Visit) -> dict[str, str]:
    return {visit.choice("whom", ("user", "agent")): visit.text("name")}
