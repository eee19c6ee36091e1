"""What saving a claim, an instruction, the profile and a skill have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content, identity_of
from wellkept.entries.curation import overlaps
from wellkept.entries.reviewing import evidence
from wellkept.entries.writing.checks import check_size
from wellkept.entries.writing.policy import OUTSIDE_SOURCES
from wellkept.entries.writing.write import write_one
from wellkept.types.behaviour import EvidenceInput
from wellkept.types.errors import Conflict
from wellkept.types.records import Evidence, Receipt
from wellkept.types.vocabulary import BEHAVIOUR, Kind

PROFILE_KEY = "profile"


@dataclass(frozen=True)
class Request:
    space: str | None = None
    version: int | None = None
    reason: str | None = None
    evidence: Sequence[EvidenceInput] = ()
    propose: bool = False
    """Ask for review even if this person could write it."""


def target(view: View, kind: Kind, space: str | None) -> Space:
    if kind == "profile":
        return view.organization
    # Nobody could review what is proposed in a session that has no person.
    unattended = view.home.private and view.person_id is None
    return view.workspace if space is None and unattended else view.space(space)


def held(conn: Connection, view: View, kind: Kind, space: Space, content: Content) -> Any:
    """The active entry that a save of this content would revise."""
    identity = identity_of(kind, space.id, content) or ""
    return read.by_identity(conn, view, [identity]).get(identity)


def save(
    caller: Caller,
    kind: Kind,
    content: Content,
    request: Request,
    revised: Callable[[Content], Content] | None = None,
) -> Receipt:
    """`revised` gives the new content from the old, if there is an entry already."""
    check_size(kind, content.text, caller.view().limits)
    repeats = overlaps.find(caller, kind, content.text)

    def plan(conn: Connection, view: View) -> list[Change]:
        space, cited = target(view, kind, request.space), evidence.cite(conn, view, request.evidence)
        row = held(conn, view, kind, space, content)
        base = None if row is None else read.to_base(view, row)
        new = revised(base.content) if base and revised else content
        if kind == "claim" and cited:
            new = citing(view, new, cited)
        _check_version(kind, row, new, request.version)
        notices = [overlaps.warning(hit) for hit in repeats[:3]]
        if kind == "instruction" and space.private and request.space is None:
            notices.append(f"This applies only in @{space.slug}. Name a shared space to make it apply to others.")
        sources = (
            read.by_ids(conn, view, [hit.id for hit in repeats] + [each.id for each in cited])
            if kind in BEHAVIOUR
            else []
        )
        outside = any(each.kind == "document" or each.source_kind in OUTSIDE_SOURCES for each in sources)
        asks = request.propose if view.is_person else outside
        named = request.space is not None or kind == "profile"
        return [
            Change(
                kind,
                space,
                new,
                base,
                named=named,
                propose=asks,
                reason=request.reason,
                evidence=cited,
                notices=notices,
            )
        ]

    return write_one(caller, plan)


def save_text(caller: Caller, kind: Kind, text: str, key: str | None, request: Request) -> Receipt:
    content = Content(text, PROFILE_KEY if kind == "profile" else key)
    return save(caller, kind, content, request, lambda old: replace(old, text=text, expires=None))


def citing(view: View, claim: Content, cited: Sequence[Evidence]) -> Content:
    """Names the set of evidence in the claim's details, which later revisions carry on."""
    name = view.keyed_hash(*(f"{each.id} {each.version} {each.quote}" for each in cited))
    return replace(claim, details={"evidence": name})


def _check_version(kind: Kind, row: Any, new: Content, version: int | None) -> None:
    if row is None:
        if version:
            raise Conflict(f"That space has no such {kind} to replace. Name its space, or leave the version out.")
    elif version is None and kind == "skill" and (row.text, _files(row.details)) != (new.text, _files(new.details)):
        raise Conflict(f"This skill exists, at version {row.version}. Read it, then pass that version to replace it.")
    else:
        read.expect_version(row, version)


def _files(details: Any) -> tuple[Any, Any]:
    return details.get("files"), details.get("binary")
