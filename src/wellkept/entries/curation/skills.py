"""Skills: which one a name means, saving them, and loading them."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access.sight import live, sees
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Content
from wellkept.entries.curation import curated, skill_format
from wellkept.entries.curation.skill_format import render
from wellkept.entries.markdown import frontmatter
from wellkept.entries.writing.checks import check_size
from wellkept.search.selection import Selection
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.skills import skill_loads
from wellkept.types.behaviour import FullSkill, Skill
from wellkept.types.errors import Forbidden, Invalid, NotFound
from wellkept.types.ids import digest, now
from wellkept.types.records import Receipt
from wellkept.types.results import Results
from wellkept.types.text import one_line

SYSTEM = "system"
SYSTEM_FOLDER = Path(__file__).parents[2] / "system_skills"

# Of two skills with one name, the one nearer to the actor is used.
_NEAREST_FIRST = ("session", "personal", "project", "department", "workspace", "organization")


@dataclass(frozen=True)
class SystemSkill:
    """Shaped like an entry's row."""

    id: str
    key: str
    text: str
    description: str
    digest: str
    kind = "skill"
    version = 0
    space_id = details = expires = updated_at = None
    status = "active"


@cache
def system_skills() -> dict[str, SystemSkill]:
    found = {}
    for file in sorted(SYSTEM_FOLDER.glob(f"*/{skill_format.MAIN}")):
        text, name = file.read_text("utf-8"), file.parent.name
        found[name] = SystemSkill(f"{SYSTEM}:{name}", name, text, frontmatter.describe(text), digest(text))
    return found


def catalogue(conn: Connection, view: View, *, archived: bool = False) -> list[Any]:
    """Every skill that the actor sees, nearest first, with no text. With `archived`, those that are put away."""
    visible = sees(view, archived=archived) & (~live() if archived else live())
    light = select(*entries.c["id", "kind", "key", "description", "space_id", "version", "expires"]).where(
        entries.c.org_id == view.org_id,
        entries.c.space_id.in_(list(view.rights) or [""]),
        entries.c.kind == "skill",
        read.point_lookup(visible),
    )

    def nearness(row: Any) -> tuple[Any, ...]:
        space = view.spaces[row.space_id]
        return space != view.home, _NEAREST_FIRST.index(space.kind), space.slug, row.key

    rows = sorted(conn.execute(light.order_by(entries.c.updated_at.desc())), key=nearness)
    return rows if archived else [*rows, *system_skills().values()]


def in_use(catalogued: Sequence[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for row in catalogued:
        found.setdefault(row.key, row)
    return found


def find(conn: Connection, view: View, name: str, space: str | None = None, *, archived: bool = False) -> Any:
    """By name or id. With `archived`, a person also finds one that is put away, if no active one has the name."""
    rows = catalogue(conn, view)
    if archived:
        rows = sorted([*rows, *catalogue(conn, view, archived=True)], key=lambda row: row.space_id is None)
    rows, name = _in_space(view, rows, space), skill_format.normal_name(name).lower()
    if row := next((row for row in rows if name in (row.key, row.id)), None):
        return _whole(conn, view, [row], archived)[0]
    names = list(in_use(rows))
    offered = ", ".join(difflib.get_close_matches(name[:64], names, 3) or names[:10]) or "none"
    raise NotFound(f"There is no skill named {one_line(name, 64)!r}. There are: {offered}.")


def changeable(caller: Caller, name: str, space: str | None) -> str:
    with caller.reading() as (conn, view):
        row = find(conn, view, name, space, archived=True)
    if isinstance(row, SystemSkill):
        raise Forbidden("A system skill is read-only. Save a skill of the same name to take its place.")
    return str(row.id)


def listing(conn: Connection, view: View, space: str | None, category: str | None, archived: bool) -> list[Skill]:
    rows = _whole(conn, view, _in_space(view, catalogue(conn, view, archived=archived), space), archived)
    return [skill for skill in _described(conn, view, rows) if category in (None, skill.category)]


def search(caller: Caller, query: str, limit: int) -> Results[Skill]:
    searcher = caller.core.searcher
    analysed = searcher.analyse(query)
    with caller.reading() as (conn, view):
        view.limits.check("query", len(query))
        used = {row.id: row for row in in_use(catalogue(conn, view)).values()}
        hits = searcher.search(conn, view, analysed, Selection(frozenset({"skill"})), 2 * limit)
        # System skills are in no index.
        words = {word for word in query.lower().split() if len(word) > 3}
        system = [s for s in system_skills().values() if any(w in f"{s.key} {s.description.lower()}" for w in words)]
        ids = [hit.id for hit in hits] + [skill.id for skill in system]
        rows = [used[each] for each in ids if each in used][:limit]
        return Results(_described(conn, view, _whole(conn, view, rows, False)), hits.degraded)


def in_full(conn: Connection, view: View, row: Any, file: str | None = None) -> FullSkill:
    fields, body = frontmatter.split(row.text)
    files = {**skill_format.shown_files(row.details or {}), skill_format.MAIN: row.text}
    if file is not None and (file := file.removeprefix("./")) not in files:
        raise NotFound(f"The skill has no file {one_line(file, 80)!r}. It has: {one_line(', '.join(files), 1_000)}.")
    tools = fields.get("allowed-tools")
    return FullSkill(
        **vars(_described(conn, view, [row])[0]),
        text=files[file or skill_format.MAIN],
        instructions="\n".join(body.strip().splitlines()),
        examples=(skill_format.extra(fields, "examples") or "").splitlines(),
        files=[path for path in files if path != skill_format.MAIN],
        allowed_tools=" ".join(tools) if isinstance(tools, list) else tools,
    )


def load(caller: Caller, name: str, file: str | None) -> FullSkill:
    if file is not None:
        with caller.reading() as (conn, view):
            return in_full(conn, view, find(conn, view, name), file)
    with caller.writing(exclusive=False) as (conn, view):
        row = find(conn, view, name)
        caller.core.database.lock(conn, f"skill loads:{view.org_id}:{row.id}")
        key = {"org_id": view.org_id, "entry_id": row.id}
        counted = skill_loads.update().filter_by(**key).values(loads=skill_loads.c.loads + 1, last_loaded_at=now())
        if not conn.execute(counted).rowcount:
            conn.execute(skill_loads.insert(), key | {"loads": 1, "last_loaded_at": now()})
        return in_full(conn, view, row)


def write(caller: Caller, text: str, files: Mapping[str, bytes] | None, request: curated.Request) -> Receipt:
    """From a whole SKILL.md. With no `files`, a skill keeps those that it has."""
    limits = caller.view().limits
    check_size("skill", text, limits)
    skill_format.check_files(text, files or {}, limits)
    content = Content(text, skill_format.header(text)["name"], details=skill_format.packed(files or {}))
    return curated.save(
        caller, "skill", content, request, lambda old: content if files is not None else replace(old, text=text)
    )


def save(
    caller: Caller, name: str, description: str | None, instructions: str, request: curated.Request, **extras: Any
) -> Receipt:
    """From its parts. Whatever is left out stays as it is."""
    with caller.reading() as (conn, view):
        space = curated.target(view, "skill", request.space)
        row = curated.held(conn, view, "skill", space, Content("", skill_format.normal_name(name)))
    if row is None and not description:
        raise Invalid("A new skill needs a description, which says what it does and when to use it. Give one.")
    kept = frontmatter.split(row.text)[0] if row else {}
    return write(caller, render(name, description, instructions, kept=kept, **extras), None, request)


def _in_space(view: View, rows: list[Any], space: str | None) -> list[Any]:
    if space is None:
        return rows
    space_id = None if space == SYSTEM else view.space(space).id
    return [row for row in rows if row.space_id == space_id]


def _whole(conn: Connection, view: View, rows: Sequence[Any], archived: bool) -> list[Any]:
    stored = read.by_ids(conn, view, [row.id for row in rows], archived=archived)
    found = {row.id: row for row in (*stored, *system_skills().values())}
    if not found.keys() >= {row.id for row in rows}:
        raise NotFound("A skill was archived a moment ago. Try again.")
    return [found[row.id] for row in rows]


def _described(conn: Connection, view: View, rows: Sequence[Any]) -> list[Skill]:
    counts = select(skill_loads).filter_by(org_id=view.org_id)
    loads = {
        each.entry_id: each
        for some in chunks([row.id for row in rows])
        for each in conn.execute(counts.where(skill_loads.c.entry_id.in_(some)))
    }
    used = in_use(catalogue(conn, view))

    def describe(row: Any) -> Skill:
        fields, loaded = skill_format.header(row.text), loads.get(row.id)
        return Skill(
            id=row.id,
            name=row.key,
            description=fields["description"],
            when_to_use=skill_format.extra(fields, "when-to-use"),
            category=skill_format.extra(fields, "category"),
            tags=list(skill_format.tags(fields)),
            space=view.spaces[row.space_id].slug if row.space_id else SYSTEM,
            system=row.space_id is None,
            status=row.status,
            replaced=row.status == "active" and used.get(row.key, row).id != row.id,
            version=row.version,
            updated_at=row.updated_at,
            loads=loaded.loads if loaded else 0,
            last_loaded_at=loaded.last_loaded_at if loaded else None,
        )

    return [describe(row) for row in rows]
