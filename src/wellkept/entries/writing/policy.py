"""Decides whether a change applies now, waits for a person, or is refused."""

from enum import Enum

from wellkept.access.rights import READER, REVIEWER, WRITER
from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.entries.change import Change
from wellkept.entries.curation import skill_format
from wellkept.types.errors import Forbidden, Invalid
from wellkept.types.records import Source
from wellkept.types.vocabulary import BEHAVIOUR, HISTORY, Kind, LearningMode, Origin

# Text from these never activates behaviour by itself.
OUTSIDE_SOURCES = frozenset({"url", "document", "sync", "research"})
UNDO = "undo"
"""The source kind of a revision that takes another back. Its `ref` is that revision's id."""


class Verdict(Enum):
    APPLY = "apply"
    PROPOSE = "propose"
    SKIP = "skip"


def learning_mode(view: View) -> LearningMode:
    mode: LearningMode = view.workspace.settings.get("learning_mode", "review")
    return mode


def needs_reviewer(kind: Kind, space: Space) -> bool:
    """Whether the right to write is not enough, even for a person."""
    return kind in ("claim", "instruction", "profile") or bool(space.settings.get("review"))


def decide(view: View, change: Change, origin: Origin, source: Source | None, block: str | None) -> Verdict:
    """`block` is "forgotten" or "erased" if this key or statement was, in this space."""
    if view.actor.read_only:
        raise Forbidden("This handle is read-only. Ask the host for one that can write.")
    if change.approves is not None:
        return Verdict.APPLY  # entries.reviewing.review has checked the reviewer, in this transaction.
    by_person = view.is_person and origin != "learning"
    automatic = origin == "learning" or (source is not None and source.kind in ("sync", "folder"))
    if block is not None and automatic:
        return Verdict.SKIP
    if change.kind in HISTORY:
        if change.space != view.history:
            raise Forbidden("A conversation is changed only by whoever recorded it.")
        return Verdict.APPLY

    if view.preset == "read-only" and origin != "learning":
        raise Forbidden("This agent only reads, so it can neither save nor propose. Tell your user instead.")
    if change.kind == "profile" and change.space != view.organization:
        raise Invalid("The profile belongs to the whole organization, and reaches every space already.")

    places = {change.content.path_key, *([change.base.content.path_key] if change.base else [])}
    may_write = all(view.may_write(change.space, place, named=change.named) for place in places)
    if change.kind in BEHAVIOUR and by_person and not view.memory_on and view.actor.scope != "off":
        # Behaviour still applies in a workspace whose memory is off, so people must be able to change it.
        may_write = (change.named or change.space == view.home) and view.rank(change.space.id) >= WRITER
    if by_person and change.space.kind == "session" and source is not None and source.kind == UNDO:
        may_write = view.memory_on  # An undo finds no session but its own person's.
    # Whoever reads a space may suggest what must be reviewed anyway.
    suggestion = change.propose or change.kind == "claim" or change.kind in BEHAVIOUR
    reads = change.kind == "profile" or all(view.rank(change.space.id, place) >= READER for place in places)
    if not may_write and not (suggestion and reads and view.memory_on):
        raise refusal(view, change)

    if change.kind in BEHAVIOUR and _behaviour_needs_review(view, change, by_person, source):
        return Verdict.PROPOSE
    if not may_write or change.propose or change.kind == "claim" or change.space.settings.get("review"):
        return Verdict.PROPOSE
    revives = change.base is not None and change.base.status == "forgotten" and not change.removes
    return Verdict.PROPOSE if (block == "forgotten" or revives) and view.agent_id is not None else Verdict.APPLY


def refusal(view: View, change: Change) -> Forbidden:
    if not view.memory_on:
        return Forbidden("Memory is off here, so nothing was saved. Carry on without it.")
    if change.space != view.home and not (change.named and view.is_person):
        return Forbidden(
            f"This handle writes to @{view.home.slug}, not to @{change.space.slug}. "
            "Save your own copy, or ask a person who can write there."
        )
    return Forbidden(f"You may not write to this part of @{change.space.slug}. Ask one of its managers for access.")


def _behaviour_needs_review(view: View, change: Change, by_person: bool, source: Source | None) -> bool:
    outside = source is not None and source.kind in OUTSIDE_SOURCES
    if by_person:
        # Instructions and the profile bind every agent in the workspace, so writing is not enough.
        return outside or (change.kind != "skill" and view.rank(change.space.id) < REVIEWER)
    if learning_mode(view) == "off":
        raise Forbidden("This workspace takes no proposed skills or instructions from agents. Tell your user instead.")
    return outside or learning_mode(view) == "review" or not _within_mandate(view, change)


def _within_mandate(view: View, change: Change) -> bool:
    if change.kind == "profile" or change.kind not in view.workspace.settings.get("mandate", BEHAVIOUR):
        return False
    if change.kind == "instruction":
        return change.base is None  # An agent may bind itself further, and may not loosen what binds it.
    # Other agents may run a skill's scripts, so a person reads any change to its files.
    before = change.base.content.details if change.base else {}
    return skill_format.unpacked(change.content.details) == skill_format.unpacked(before)
