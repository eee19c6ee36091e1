"""Sharing copies an entry into another space. The original, and its history, stay where they are."""

from dataclasses import replace

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, identity_of
from wellkept.entries.markdown import notes
from wellkept.entries.reviewing import evidence
from wellkept.entries.writing.write import write_one
from wellkept.types.errors import Conflict, Invalid
from wellkept.types.records import Receipt, Source
from wellkept.types.vocabulary import HISTORY

SHARED_FROM = "entry"


def share(caller: Caller, entry_id: str, space: str) -> Receipt:
    def plan(conn: Connection, view: View) -> list[Change]:
        row, target = read.find(conn, view, entry_id), view.space(space)
        if row.kind in HISTORY:
            raise Invalid("Conversations stay private. Save what matters as a fact, and share that.")
        if row.space_id == target.id:
            raise Invalid(f"This {row.kind} is in @{target.slug} already.")
        content = Content.of(row)
        if row.kind == "fact":
            content = replace(content, path=None, parent_id=None)
        held = list(read.by_identity(conn, view, [identity_of(row.kind, target.id, content) or ""]).values())
        base = read.to_base(view, held[0]) if held else None
        if base and row.kind != "fact" and base.content.text != content.text and held[0].source_ref != row.id:
            raise Conflict(f"@{target.slug} has another {row.kind} of this name. Rename yours, or edit that one.")
        if row.kind == "note" and base is None:
            notes.check_free(conn, view, target, [row.path])
        asks = view.agent_id is not None or not view.may_write(target, content.path_key, named=True)
        source = Source(SHARED_FROM, row.id)
        cited = evidence.of_claims(conn, view, {row.id: row.details})[row.id] if row.kind == "claim" else []
        change = Change(row.kind, target, content, base, named=True, propose=asks, share=True, source=source)
        return [replace(change, evidence=cited)]

    return write_one(caller, plan)
