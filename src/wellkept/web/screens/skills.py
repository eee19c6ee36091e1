"""Skills: methods that agents load when a task calls for them."""

import re

from starlette.responses import Response

from wellkept.types import paths
from wellkept.types.behaviour import FullSkill
from wellkept.types.records import Receipt
from wellkept.web.provenance import provenance
from wellkept.web.screens.entries import revise
from wellkept.web.visit import PAGE_SIZE, Screens, Visit, download

screens = Screens()


@screens.get("/skills")
def listing(visit: Visit) -> Response:
    skills, query, archived = visit.memory.skills, visit.text("q").strip(), visit.checked("archived")
    found = visit.slice(skills.search(query, PAGE_SIZE) if query else skills.list(archived=archived))
    return visit.page("skills/list.html", skills=found, query=query, archived=archived, pending=_pending(visit))


@screens.get("/skills/new")
def blank(visit: Visit) -> Response:
    """`like` starts from a skill that can't be edited, in order to take its place."""
    like = visit.optional("like")
    return visit.page("skills/editor.html", skill=like and visit.memory.skills.get(like), new=True)


@screens.post("/skills/new")
def create(visit: Visit) -> Response:
    name = "-".join(re.findall(r"[^\W_]+", visit.text("name").lower()))
    receipt = _save(visit, name, visit.optional("space"), None)
    return visit.saved(receipt, "Skill saved. Agents can load it now.", f"/skills/{receipt.id}")


@screens.get("/skills/{id}")
def show(visit: Visit) -> Response:
    skill = _skill(visit)
    entry = None if skill.system else visit.memory.get(skill.id, archived=True)
    origin = entry and provenance(visit, entry)
    return visit.page(
        "skills/skill.html", skill=skill, entry=entry, origin=origin, pending=_pending(visit).get(skill.id)
    )


@screens.get("/skills/{id}/file")
def file(visit: Visit) -> Response:
    path = visit.text("path")
    return download(visit.memory.skills.file(visit.id, path), paths.name(path), "application/octet-stream")


@screens.get("/skills/{id}/edit")
def editor(visit: Visit) -> Response:
    return visit.page("skills/editor.html", skill=_skill(visit), new=False)


@screens.post("/skills/{id}/edit")
def save(visit: Visit) -> Response:
    skill = _skill(visit)
    return revise(
        visit,
        skill.text.replace(skill.instructions, visit.text("instructions").strip()),
        lambda version: _save(visit, skill.name, skill.space, version),
        "Skill saved.",
        f"/skills/{skill.id}",
    )


def _skill(visit: Visit) -> FullSkill:
    return visit.memory.skills.get(visit.id, archived=True)


def _pending(visit: Visit) -> dict[str, str]:
    """The id of a proposal that waits, by that of its skill."""
    return {proposal.entry_id: proposal.id for proposal in visit.memory.proposals.list(kinds=["skill"])}


def _save(visit: Visit, name: str, space: str | None, version: int | None) -> Receipt:
    return visit.memory.skills.save(
        name,
        visit.text("description").strip(),
        visit.text("instructions"),
        when_to_use=visit.text("when_to_use").strip(),
        category=visit.text("category").strip(),
        tags=[tag.strip() for tag in visit.text("tags").split(",") if tag.strip()],
        examples=[line for line in visit.text("examples").splitlines() if line.strip()],
        reason=visit.optional("reason"),
        version=version,
        space=space,
    )
