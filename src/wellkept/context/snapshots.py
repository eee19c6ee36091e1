"""Freezes a run's prompt as references, and compiles it again from those. It fails closed on a changed text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.sight import ever_saw, live, sees
from wellkept.access.view import View
from wellkept.context import items
from wellkept.context.block import Block, render
from wellkept.context.items import Item
from wellkept.entries.curation import claims, skill_format, skills
from wellkept.entries.markdown import frontmatter
from wellkept.entries.reviewing import proposals
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.runs import run_sightings, run_snapshots
from wellkept.types.errors import Conflict
from wellkept.types.ids import digest
from wellkept.types.records import Citation, Hit
from wellkept.types.runs import Absence, LeftOut, Prompt, Reference
from wellkept.types.text import count_tokens, fold, one_line

Selected = dict[str, Any]
"""An `id`, `kind`, `version` and `section`, and for a passage its `place`: start, end and page."""


def select_rows(conn: Connection, view: View, block: Block, degraded: str | None) -> tuple[dict[str, Any], list[Any]]:
    """The snapshot of a block, and its sightings. Neither has the run's key yet."""
    selected = [_selected(item) for item in block.items()]
    held = _revisions(conn, view, selected, revisions.c.digest)
    digests = {row.id: row.digest for row in (*skills.system_skills().values(), *held.values())}
    sightings = [{"entry_id": s["id"], "version": s["version"], "digest": digests.get(s["id"])} for s in selected]
    return {"selected": selected, "omitted": block.left_out(), "budget": block.budget, "degraded": degraded}, sightings


def references(conn: Connection, view: View, run_id: str, *, own: bool) -> tuple[list[Reference], str | None]:
    """Of another's run, only the references to what this reader may read."""
    snapshot, digests = _frozen(conn, view, run_id)
    absent = _absences(conn, view, snapshot.selected)
    closed = {entry_id for entry_id, reason in absent.items() if reason in ("erased", "revoked")}
    return [
        Reference(s["id"], s["kind"], s["version"], s["section"], None if s["id"] in closed else digests.get(s["id"]))
        for s in snapshot.selected
        if own or s["id"] not in closed
    ], snapshot.degraded


def compile_prompt(conn: Connection, view: View, run_id: str) -> Prompt:
    """`view` is the run's: the grants of now, within the policy of then."""
    snapshot, digests = _frozen(conn, view, run_id)
    absent = _absences(conn, view, snapshot.selected)
    usable = [each for each in snapshot.selected if each["id"] not in absent]
    columns = revisions.c["text", "key", "path", "at", "decided_at", "created_at"]
    rows = _revisions(conn, view, usable, *columns)
    rows |= {skill.id: skill for skill in skills.system_skills().values()}
    flagged = claims.flagged_among(conn, view, [each["id"] for each in usable if each["kind"] == "claim"])
    sections: dict[str, list[Item]] = defaultdict(list)
    for each in usable:
        row = rows.get(each["id"])
        if row is not None and digest(row.text) == digests.get(row.id):
            if row.space_id and row.path and not view.rank(row.space_id, fold(row.path)):
                absent[row.id] = "revoked"  # It has moved out of a folder that was closed since.
            else:
                sections[each["section"]].append(_item(view, each, row, row.id in flagged))
        elif each["version"] == 0:
            absent[each["id"]] = "replaced"  # A system skill, in another release of Wellkept.
        else:
            raise Conflict(
                f"The {each['kind']} {each['id']} does not match the digest that this run froze, so no prompt was "
                "compiled. The store was changed outside Wellkept: have it checked, then start a new run."
            )
    text = render(sections, snapshot.omitted, snapshot.budget)
    kinds = {each["id"]: each["kind"] for each in snapshot.selected}
    left_out = [LeftOut(entry_id, kinds[entry_id], reason) for entry_id, reason in absent.items()]
    return Prompt(text, count_tokens(text), left_out, snapshot.omitted)


def _selected(item: Item) -> Selected:
    assert item.entry is not None
    selected = {name: getattr(item.entry, name) for name in ("id", "kind", "version", "section")}
    if item.hit is not None and (cited := item.hit.citation) is not None:
        selected["place"] = [cited.start, cited.end, cited.page]
    return selected


def _frozen(conn: Connection, view: View, run_id: str) -> tuple[Any, dict[str, str]]:
    key = {"org_id": view.org_id, "run_id": run_id}
    seen = conn.execute(select(run_sightings).filter_by(**key).where(run_sightings.c.digest.is_not(None)))
    digests = {row.entry_id: row.digest for row in seen}
    return conn.execute(select(run_snapshots).filter_by(**key)).one(), digests


def _revisions(conn: Connection, view: View, selected: Sequence[Selected], *columns: Any) -> dict[str, Any]:
    found = select(*entries.c["id", "kind", "space_id"], revisions.c.version, *columns)
    found = found.join_from(revisions, entries, proposals.OF_ENTRY).where(revisions.c.org_id == view.org_id)
    by_version: dict[int, list[str]] = defaultdict(list)
    for each in selected:
        by_version[each["version"]].append(each["id"])
    return {
        row.id: row
        for version, ids in by_version.items()
        for some in chunks(ids)
        for row in conn.execute(found.where(revisions.c.entry_id.in_(some), revisions.c.version == version))
    }


def _absences(conn: Connection, view: View, selected: Sequence[Selected]) -> dict[str, Absence]:
    ids = [each["id"] for each in selected if each["version"]]
    states = select(
        *entries.c["id", "status"], sees(view).label("seen"), ever_saw(view).label("open"), live().label("live")
    )
    states = states.where(entries.c.org_id == view.org_id)
    rows = {row.id: row for some in chunks(ids) for row in conn.execute(states.where(entries.c.id.in_(some)))}
    return {each: _absence(rows.get(each)) for each in ids if each not in rows or not rows[each].seen}


def _absence(row: Any) -> Absence:
    if row is None:
        return "erased"
    if not row.open:
        return "revoked"
    if row.status != "active":
        return "forgotten" if row.status == "forgotten" else "archived"
    return "overridden" if row.live else "expired"


def _item(view: View, selected: Selected, row: Any, flagged: bool) -> Item:
    """Made from the verified text alone, never from a description that is stored beside it."""
    section = selected["section"]
    if row.kind == "skill":
        return items.skill(row, one_line(skill_format.listed_as(skill_format.header(row.text)), 1_024), section)
    if section in ("profile", "instructions"):
        return items.profile(row) if section == "profile" else items.instruction(row)
    saved, path = row.decided_at or row.created_at, row.path and view.show_path(row.space_id, row.path)
    if section == "summaries":
        return items.summary(row, row.at or saved)
    if section == "notes":
        return items.note(row.id, row.version, path, frontmatter.describe(row.text))
    start, end, page = selected.get("place", (0, len(row.text), None))
    slug, cited = view.spaces[row.space_id].slug, Citation("", row.version, start, end, page)
    hit = Hit(
        row.id,
        row.kind,
        row.text[start:end],
        0,
        row.version,
        slug,
        row.at or saved,
        path,
        reviewed=row.kind == "claim",
        citation=cited,
    )
    return items.memory(hit, flagged=flagged)
