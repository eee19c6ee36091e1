"""The store's terms, in the words that a person would use."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Protocol

from wellkept.types import paths
from wellkept.types.governance import SpaceInfo
from wellkept.types.ids import now
from wellkept.types.records import Citation, Entry, SpaceAccess
from wellkept.types.text import fold, one_line

KINDS = {
    "fact": "Fact",
    "note": "Note",
    "claim": "Reviewed claim",
    "document": "Document",
    "summary": "Summary",
    "message": "Message",
    "instruction": "Instruction",
    "skill": "Skill",
    "profile": "Profile",
}
SECTIONS = {
    **dict.fromkeys(["fact", "claim"], "memory"),
    **dict.fromkeys(["message", "summary"], "conversations"),
    **dict.fromkeys(["instruction", "profile"], "instructions"),
    **{kind: f"{kind}s" for kind in ("note", "document", "skill")},
}
PUT_AWAY = {
    "archived": "This is archived. Agents can’t see it.",
    "forgotten": "This is forgotten. Agents can’t see it, and won’t learn it again by themselves.",
    "expired": "This is past its date. Agents can’t see it.",
}
SOURCES = {
    "entry": "A shared copy",
    "folder": "An imported folder",
    "sync": "A connected source",
    "undo": "An undo",
    "research": "Company research",
}
OUTCOMES = {
    "unchanged": "Nothing needed changing.",
    "overridden": "Corrected for you only. Everyone else still sees the shared version.",
    "hidden": "Hidden from your agents only. Everyone else still sees it.",
    "skipped": "This was forgotten or erased earlier, so it was not stored again.",
}
ACTIONS = {"save": "Saved", "move": "Moved", "archive": "Archived", "forget": "Forgotten", "restore": "Restored"}

ROLES = {
    "reader": "Can read",
    "writer": "Can read and write",
    "reviewer": "Can write and approve",
    "manager": "Can manage",
}
PRESETS = {
    "default": ("Standard", "Reads what its person may, and saves to that person’s own memory."),
    "personal": ("Personal", "Uses only its person’s own memory, and nothing shared."),
    "managed": ("Managed", "Uses only the shared spaces that it is given, and nobody’s own memory."),
    "read-only": ("Read-only", "Recalls, but never saves. Only background learning writes for it."),
    "delegated": ("No memory", "Neither recalls nor saves. Instructions and skills still apply."),
}
LEARNING_SOURCES = {
    "conversations": "Conversations",
    "imports": "Imported chat history",
    "website": "Your website",
    "research": "Company research",
}
AUTONOMY = {
    "ask": ("Ask before changes", "Everything waits in Review."),
    "drafts": ("Save drafts", "Everything is prepared, and also waits in Review."),
    "full": ("Full autonomy", "Changes that pass their checks apply at once, and can be undone."),
}
JOBS = {
    "website.run": "Reading your website",
    "research.run": "Company research",
    "webhook": "Sending a notification",
    "research.expire": "Clearing an unconfirmed research request",
    "sync": "Syncing a source",
    "conversation.segment": "Summarizing a conversation",
    "conversation.idle": "Waiting for a conversation to go quiet",
    "encode": "Indexing for search",
    "retention": "Applying retention rules",
    "scrub": "Clearing erased text",
}

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_WEEK = 7 * 86_400


class Authored(Protocol):
    @property
    def origin(self) -> str: ...
    @property
    def author(self) -> str | None: ...
    @property
    def agent(self) -> str | None: ...


def who(change: Authored, me: str | None) -> str:
    """Completes "saved by"."""
    person = "you" if change.author == me else change.author
    if change.origin == "learning":
        return "automatic learning"
    if change.origin == "import":
        return "an import" if person in (None, "you") else f"an import of {person}’s"
    if change.agent:
        return change.agent if person in (None, "you") else f"{change.agent} for {person}"
    return person or "your application"


def is_worker(agent: str) -> bool:
    """Whether this is the label that a space's learning worker writes under."""
    return re.fullmatch(r"learning-[0-9a-f]{14}", agent) is not None


def agent_name(agent: str) -> str:
    return "A learning worker" if is_worker(agent) else agent


def audience(space: SpaceAccess | SpaceInfo) -> str:
    general = {
        "personal": "Only you",
        "session": "One session",
        "workspace": "Workspace",
        "organization": "Organization",
    }
    return general.get(space.kind, space.name)


def audiences(spaces: Iterable[SpaceAccess]) -> list[tuple[str, str]]:
    return [(space.slug, audience(space)) for space in spaces]


def title(entry: Entry) -> str:
    if entry.kind == "note":
        return note_title(entry.path or "")
    if entry.kind == "document":
        return readable(entry.details.get("title") or paths.stem(entry.path or ""))
    if entry.kind == "skill":
        return readable(entry.key or "")
    return one_line(entry.text, 160)


def conversation_title(opening: Iterable[Entry]) -> str:
    """Its label is the host's own key, which says nothing to a person. What they first said does."""
    said = (message.text for message in opening if message.details.get("role") not in ("system", "developer", "tool"))
    return one_line(next(filter(str.strip, said), "A conversation"), 80)


def speaker(message: Entry, agent: str | None = None) -> str:
    role = message.details.get("role", "")
    return str(message.details.get("name") or {"user": "You", "assistant": agent or "Agent"}.get(role, role.title()))


def address(entry: Entry, cited: Citation | None = None) -> str:
    """Of the screen that shows an entry, or one passage of it."""
    if entry.conversation:
        return f"/conversations/{entry.conversation}#{entry.id}"
    if cited:
        return f"/documents/{entry.id}?version={cited.revision}&start={cited.start}&end={cited.end}#passage"
    return f"/{SECTIONS[entry.kind] if entry.kind in ('note', 'document', 'skill') else 'entries'}/{entry.id}"


def place(cited: Citation) -> str | None:
    return f"Page {cited.page}" if cited.page else cited.heading


def folder_of(path: str) -> str:
    """Inside its space."""
    return paths.parent(path.partition("/")[2] if path.startswith("@") else path.removeprefix("./"))


def note_name(path: str) -> str:
    name = paths.name(path)
    return paths.stem(path) if name.lower().endswith((".md", ".markdown")) else name


def note_title(path: str) -> str:
    if is_purpose(path):
        return f"About {paths.name(folder_of(path))}"
    return readable(note_name(path))


def is_purpose(path: str) -> bool:
    """Whether this is the note that says what its folder is for."""
    return bool(folder_of(path)) and fold(paths.name(path)) == fold(paths.PURPOSE)


def readable(name: str) -> str:
    """A name such as weekly-plan, as a heading. One that a person styled stays as it is."""
    if not re.fullmatch(r"[^\W\d_]+(?:[-_][^\W_]+)*", name) or not name.islower():
        return name
    return re.sub("[-_](?=\\D)|(?<=\\D)[-_]", " ", name).capitalize().replace("wellkept", "Wellkept")


def size(number: int) -> str:
    return f"{number / 1e6:.1f} MB" if number >= 1e6 else f"{max(round(number / 1e3), 1)} KB"


def file_name(path: str) -> str:
    return paths.name(path)


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def date(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def ago(moment: datetime) -> str:
    seconds = int((now() - moment).total_seconds())
    if abs(seconds) >= _WEEK:
        return date(moment)
    for unit, length in _UNITS:
        if abs(seconds) >= length:
            span = count_of(abs(seconds) // length, unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"
