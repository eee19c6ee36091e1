"""The tools for facts and notes."""

from dataclasses import replace

from wellkept.tools import actions, replies
from wellkept.tools.tool import Tool

_ID = "From a search hit or a receipt."
_VERSION = "The version that you read. The call fails if it has changed."
_PATH = "Such as clients/orvane.md. Other spaces start with @name/."
_NOTE = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "text": {"type": "string"}, "version": {"type": "integer"}},
    "required": ["path", "text"],
}
_PERSONAL = {"type": "boolean", "description": "True if it holds for your user in every project."}

TOOLS = (
    Tool(
        "memory_context",
        "context",
        "Call this before starting a task. Returns your instructions, skills, note index and related memories.",
        {"task": "What you are about to do, in a sentence.", "budget": "Most tokens to return. Default 4000."},
        replies.context,
        "nothing",
        perform=actions.context,
    ),
    Tool(
        "memory_search",
        "search",
        "Search facts, notes and documents by meaning and keyword. Ask a whole question.",
        {
            "query": "",
            "limit": "Default 10.",
            "kinds": 'Use ["message"] to search past conversations.',
            "folder": "Only under this folder.",
            "tags": "Only entries with all of these.",
            "since": "ISO date.",
            "until": "ISO date.",
            "as_of": "ISO date. Gives what was known then.",
            "where": "Metadata that must match.",
            "space": "",
        },
        replies.hits,
        "reads",
    ),
    Tool(
        "memory_save",
        "save",
        "Save one lasting fact as a sentence that stands alone. Never save secrets or passing state.",
        {
            "text": "",
            "key": "A stable name, such as orvane-terms. Saving under it again replaces the fact.",
            "tags": "",
            "metadata": "",
            "at": "ISO date when it happened.",
            "expires": "ISO date when it stops being true.",
            "under": "The path of a note to file it under.",
        },
        replies.receipts,
        "writes",
        extra={"share": {"type": "string", "description": "A shared space to offer it to. A person must confirm."}},
        perform=actions.save,
    ),
    Tool(
        "memory_correct",
        "correct",
        "Replace the text of a fact that is wrong or out of date. Earlier versions are kept.",
        {"id": _ID, "text": "", "version": _VERSION},
        replies.receipt,
        "writes",
        destructive=True,
        perform=lambda memory, arguments: memory.correct(**actions.placed(memory, arguments)),
    ),
    Tool(
        "memory_forget",
        "forget",
        "Forget an entry when your user asks you to. It won't be learned again.",
        {"id": _ID, "version": _VERSION},
        replies.receipt,
        "writes",
        destructive=True,
        perform=lambda memory, arguments: memory.forget(**actions.placed(memory, arguments)),
    ),
    Tool(
        "memory_read",
        "notes.read",
        "Read a note or a document by its path, or any entry by its id. MEMORY.md is the index of all notes.",
        {"path": _PATH, "version": "An earlier version."},
        replies.note,
        "reads",
        extra={
            "offset": {"type": "integer", "description": "Where to go on in a long text."},
            "page": {"type": "integer", "description": "A document's page to start at."},
        },
        perform=actions.read,
    ),
    Tool(
        "memory_list",
        "notes.list",
        "List a folder's notes and folders, with their descriptions.",
        {"folder": "Leave out for the top level.", "cursor": "From the previous page."},
        replies.listing,
        "reads",
        extra={"documents": {"type": "boolean", "description": "List uploaded documents instead."}},
        perform=actions.listing,
    ),
    Tool(
        "memory_write",
        "notes.write",
        "Write a Markdown note. Start it with frontmatter that has a one-line description. "
        "A folder's README.md states its purpose.",
        {"path": _PATH, "text": "", "version": "Needed to replace a note: the version that you read."},
        replies.receipts,
        "writes",
        destructive=True,
        extra={"more": {"type": "array", "items": _NOTE, "description": "Other notes to write too, all or none."}},
        perform=actions.write,
    ),
    Tool(
        "memory_edit",
        "notes.edit",
        "Replace one piece of a note.",
        {"path": "", "old": "Exact text that occurs once in the note.", "new": "", "version": ""},
        replies.receipt,
        "writes",
        destructive=True,
    ),
    Tool(
        "memory_move",
        "notes.move",
        "Move or rename a note or a folder.",
        {
            "old": "",
            "new": "The new path. Or just @name/, to offer that shared space a copy of the note.",
            "version": "",
        },
        replies.receipt,
        "writes",
        perform=actions.move,
    ),
    Tool(
        "memory_archive",
        "notes.archive",
        "Archive a note or a folder that is no longer needed. A person can restore it.",
        {"path": "", "version": ""},
        replies.receipt,
        "writes",
        destructive=True,
    ),
)

PROJECT_TOOLS = tuple(
    replace(tool, extra={**tool.extra, "personal": _PERSONAL})
    for tool in TOOLS
    if tool.operation in ("save", "correct", "forget")
)
"""The forms of those tools for an actor that is bound to a project, and may also write to personal memory."""
