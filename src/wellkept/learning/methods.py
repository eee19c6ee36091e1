"""A method that comes up in a second conversation becomes a proposed skill."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, identity_of
from wellkept.entries.curation import skill_format
from wellkept.entries.wording import content_words
from wellkept.entries.writing.policy import learning_mode
from wellkept.entries.writing.write import Step, write
from wellkept.learning import cues
from wellkept.learning.filing import already_proposed, slug_of
from wellkept.learning.statements import Statement
from wellkept.types.text import one_line

_NAME_WORDS = 4


def propose_recurring(
    caller: Caller, repeats: Sequence[tuple[Statement, Any]], method: str, *, propose: bool, then: Step
) -> None:
    here = caller.source and caller.source.ref
    recurring = {
        name: (statement, row)
        for statement, row in repeats
        if statement.folder == "procedures" and cues.METHOD.search(cues.plain_form(row.text))
        if row.source_kind == "conversation" and row.source_ref != here and (name := _name(row.text))
    }

    def plan(conn: Connection, view: View) -> list[Change]:
        if learning_mode(view) == "off":
            return []
        changes = [
            Change(
                "skill",
                view.home,
                Content(
                    skill_format.render(name, one_line(row.text, 200), row.text), name, metadata={"method": method}
                ),
                propose=propose,
                reason="This method came up in more than one conversation.",
                evidence=statement.evidence,
            )
            for name, (statement, row) in recurring.items()
            if row.space_id == view.home.id
        ]
        held = read.by_identity(conn, view, [identity_of("skill", view.home.id, c.content) or "" for c in changes])
        proposed = already_proposed(conn, view, [change.content for change in changes])
        return [change for change in changes if change.identity not in held and change.content.digest not in proposed]

    if recurring:
        write(caller, plan, then=then)


def _name(text: str) -> str:
    found = [word for word in content_words(cues.plain_form(text)) if word not in ("always", "first", "never")]
    return slug_of("-".join(found[:_NAME_WORDS]))
