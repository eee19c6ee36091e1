"""What the tools do when one plain operation is not enough. They use the public API only, so they hold no rights."""

import base64
import re
from contextlib import suppress
from dataclasses import replace
from typing import cast

from wellkept.store.memory import Memory
from wellkept.tools import replies
from wellkept.tools.tool import Arguments
from wellkept.types.documents import Document, Excerpt
from wellkept.types.errors import Conflict, Error, Invalid, NotFound
from wellkept.types.ids import digest
from wellkept.types.inputs import NoteInput
from wellkept.types.records import Context, Identity, Listed, Note, Receipt
from wellkept.types.results import Page
from wellkept.types.text import count_tokens, one_line
from wellkept.types.vocabulary import PRIVATE_SPACES

LARGEST_CONTEXT = 12_000
_LISTED = 100
_ID = re.compile(r"[0-9a-f]{20}")
_SPACE = re.compile(r"@([^/]+)/?")


def context(memory: Memory, arguments: Arguments) -> Context:
    """The prompt block, then the names that the agent needs in order to ask for sharing."""
    identity, budget = memory.whoami(), min(arguments.get("budget", 4_000), LARGEST_CONTEXT)
    names = one_line(", ".join(f"@{slug}" for slug in _shared(identity)), 200)
    spaces = f"Shared spaces: {names}." if names and identity.writes and budget >= 500 else ""
    block = memory.context(arguments.get("task"), budget - count_tokens(spaces and f"\n{spaces}"))
    return replace(block, text=f"{block.text or 'Nothing is remembered yet that bears on this.'}\n{spaces}".strip())


def save(memory: Memory, arguments: Arguments) -> list[Receipt]:
    space = arguments.pop("share", None)
    saved = memory.save(**placed(memory, arguments))
    if space is None:
        return [saved]
    key = arguments.get("idempotency_key")
    try:
        return [saved, memory.share(saved.id, space, idempotency_key=key and digest(f"share {key}"))]
    except Error as error:  # The save stands, and the model must not take it for failed.
        return [replace(saved, notices=[*saved.notices, f"It was not offered for sharing. {error}"])]


def placed(memory: Memory, arguments: Arguments) -> Arguments:
    """The arguments, with `personal` turned into the name of that space."""
    if not arguments.pop("personal", False):
        return arguments
    for space in memory.whoami().spaces:
        if space.kind == "personal":
            return arguments | {"space": space.slug}
    raise NotFound("You can't reach personal memory here. Leave `personal` out.")


def read(memory: Memory, arguments: Arguments) -> Note | Excerpt:
    path, version, start = arguments["path"], arguments.get("version"), arguments.get("offset", 0)
    try:
        return memory.notes.read(path, version)
    except NotFound:
        with suppress(NotFound):
            if page := arguments.get("page"):
                start = start or memory.documents.read(path, version=version, page=page).start
            return memory.documents.read(path, version=version, start=start, end=start + replies.WINDOW)
        if not _ID.fullmatch(path):
            raise
    entry = memory.get(path)
    if entry.kind == "note" and entry.path:
        return memory.notes.read(entry.path, version)
    text = entry.text
    if version not in (None, entry.version):
        earlier = [revision.text for revision in memory.history(entry.id) if revision.version == version]
        if not earlier:
            raise NotFound(f"There is no version {version}. The versions go from 1 to {entry.version}.")
        text = earlier[0]
    return Note(entry.id, entry.path or f"A {entry.kind}", text, text, version or entry.version)


def listing(memory: Memory, arguments: Arguments) -> Page[Listed | Document]:
    """As many as fit. The cursor holds a stored path and is shown outside the fence, so it is encoded."""
    folder = arguments.get("folder", "")
    try:
        cursor = base64.b64decode(arguments.get("cursor", ""), b"-_", validate=True).decode() or None
    except (ValueError, TypeError):
        raise Invalid("This cursor is not from this listing. Pass the one that came with the last page.") from None
    source = memory.documents if arguments.get("documents") else memory.notes
    page = source.list(folder, cursor=cursor, limit=_LISTED)
    if (fitting := len(replies.within_budget(map(replies.listed, page)))) < len(page):
        page = source.list(folder, cursor=cursor, limit=fitting)
    return Page(page, page.cursor and base64.urlsafe_b64encode(page.cursor.encode()).decode())


def write(memory: Memory, arguments: Arguments) -> list[Receipt]:
    if not (more := arguments.pop("more", None)):
        return [memory.notes.write(**arguments)]
    key = arguments.pop("idempotency_key", None)
    notes = [arguments, *more]
    return memory.notes.write_many(cast(list[NoteInput], notes), idempotency_key=key)


def move(memory: Memory, arguments: Arguments) -> Receipt:
    space = _SPACE.fullmatch(str(arguments["new"]))
    if space is None or space[1].lower() not in _shared(memory.whoami()):
        return memory.notes.move(**arguments)
    if (note := memory.notes.read(arguments["old"])).id is None:
        raise Invalid("A folder can't be shared whole. Offer its notes one by one.")
    if arguments.get("version", note.version) != note.version:
        raise Conflict(f"This note is now at version {note.version}, so it was not offered. Read it again.")
    return memory.share(note.id, space[1], idempotency_key=arguments.get("idempotency_key"))


def _shared(identity: Identity) -> list[str]:
    return [space.slug for space in identity.spaces if space.kind not in PRIVATE_SPACES and space.slug != identity.home]
