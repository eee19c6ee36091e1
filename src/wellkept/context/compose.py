"""Chooses what goes into the prompt block for a task."""

import heapq
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Literal

from sqlalchemy import Connection

from wellkept.access.directory import find_principal
from wellkept.access.view import View
from wellkept.context import fence, gather, items
from wellkept.context.block import Block, render
from wellkept.context.gather import Standing
from wellkept.context.items import Item
from wellkept.entries.caller import Caller, Core
from wellkept.entries.curation import claims
from wellkept.entries.markdown import note_index
from wellkept.entries.markdown.outline import Folder
from wellkept.search.query import Query
from wellkept.search.searcher import parse
from wellkept.search.selection import Selection
from wellkept.types.errors import Forbidden, NotFound
from wellkept.types.records import Context
from wellkept.types.text import count_tokens

_FEWEST_MEMORIES, _MOST_MEMORIES, _BUDGET_FOR_EACH = 10, 50, 400
_RELATED_SKILLS = 3
_MEMORIES, _SKILLS = Selection(), Selection(frozenset({"skill"}))


def context(caller: Caller, task: str | None, budget: int) -> Context:
    query = parsed(task)
    with reading_for(caller, query, budget) as (conn, view):
        view.limits.check("query", len(task or ""))
        block, degraded = choose(conn, caller.core, view, query, budget)
    text, chosen = render(block.sections, block.omitted, budget), block.items()
    included, memories = [each.entry for each in chosen if each.entry], [each.hit for each in chosen if each.hit]
    return Context(text, count_tokens(text), included, memories, block.left_out(), degraded)


def preview(caller: Caller, agent: str, task: str | None, budget: int, scope: Literal["workspace"] | None) -> Context:
    """An agent's rights are always cut down to its person's, so this shows nothing that the person can't read."""
    with caller.reading() as (conn, view):
        if not view.is_person:
            raise Forbidden("Only a person, acting directly, can preview what an agent gets.")
        if find_principal(conn, view.org_id, "agent", agent) is None:
            raise NotFound("There is no agent with this label. It appears after its first call or its first grant.")
    actor = caller.actor
    narrowed = actor.scope if actor.scope == "off" else scope or actor.scope
    space = actor.space if narrowed == "workspace" else None
    as_agent = replace(actor, agent=agent, scope=narrowed, space=space, agent_access="session")
    return context(replace(caller, actor=as_agent), task, budget)


def parsed(task: str | None) -> Query | None:
    return parse(task) if task and task.strip() else None


def reading_for(caller: Caller, query: Query | None, budget: int) -> AbstractContextManager[tuple[Connection, View]]:
    """The read in which to `choose`, with the query encoded first."""
    return caller.searching(query, lambda _: _MEMORIES, _most_memories(budget)) if query else caller.reading()


def choose(
    conn: Connection, core: Core, view: View, query: Query | None, budget: int, *, frozen: bool = False
) -> tuple[Block, str | None]:
    """The block, and why its search was degraded if it was. In a `frozen` one, every line stands for one revision."""
    standing = gather.standing(conn, core, view)
    limit = _most_memories(budget)
    offered = {"profile": len(standing.profile), "skills": len(standing.skills), "summaries": len(standing.summaries)}
    offered |= {"notes": standing.notes.count if standing.notes else 0, "memories": limit}
    block = Block(budget, standing.instructions, offered)
    block.fit("profile", standing.profile)
    block.fit("skills", standing.skills)
    if standing.notes is not None and standing.notes.count:
        listed = _newest_notes(view, standing.notes, block) if frozen else _index(view, standing, standing.notes, block)
        block.omitted["notes"] = standing.notes.count - listed
    block.fit("summaries", standing.summaries)
    if query is None:
        return block, None
    if block.omitted["skills"]:
        _related_skills(conn, core, view, query, standing, block)
    if not view.memory_on:
        return block, None
    hits = core.searcher.relevant(conn, view, query, _MEMORIES, limit)
    flagged = claims.flagged_among(conn, view, [hit.id for hit in hits if hit.kind == "claim"])
    block.fit("memories", [items.memory(hit, flagged=hit.id in flagged) for hit in hits])
    return block, hits.degraded


def _most_memories(budget: int) -> int:
    return min(max(_FEWEST_MEMORIES, budget // _BUDGET_FOR_EACH), _MOST_MEMORIES)


def _index(view: View, standing: Standing, notes: Folder, block: Block) -> int:
    """Returns how many notes are named."""
    room = block.room("notes")
    if (held := standing.indexes.get(room)) is None:
        index, folded = note_index.render(view, notes, room)
        standing.indexes.clear()  # Callers may use any number of budgets.
        held = standing.indexes[room] = Item(fence.defuse(index)), folded
    return notes.count - held[1] if block.fit("notes", [held[0]]) else 0


def _newest_notes(view: View, notes: Folder, block: Block) -> int:
    leaves = ((leaf, folder) for folder in notes.walk() for leaf in folder.notes)
    newest = heapq.nlargest(max(block.room("notes"), 0) // 4, leaves, key=lambda pair: pair[0].updated_at)
    lines = [
        items.note(leaf.id, leaf.version, view.show_path(folder.space.id, leaf.path), leaf.description)
        for leaf, folder in newest
    ]
    return len(block.fit("notes", lines))


def _related_skills(conn: Connection, core: Core, view: View, query: Query, standing: Standing, block: Block) -> None:
    """Without this, a skill past the end of a long list would never be loaded."""
    listed = {item.entry.id for item in block.items() if item.entry}
    hits = core.searcher.relevant(conn, view, query, _SKILLS, 3 * _RELATED_SKILLS)
    rows = [standing.skill_rows[hit.id] for hit in hits if hit.id in standing.skill_rows and hit.id not in listed]
    related = [items.skill(row, row.description, "related skills") for row in rows[:_RELATED_SKILLS]]
    block.omitted["skills"] -= len(block.fit("related skills", related))
    del block.omitted["related skills"]
