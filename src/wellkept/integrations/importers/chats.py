"""ChatGPT's and Claude's data exports. What was said is kept; prompts, reasoning and tool traffic are not."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from wellkept.entries.writing.secrets import mask_secrets
from wellkept.integrations.importers import reading
from wellkept.integrations.importers.records import Conversation, Row, Skip, each_valid
from wellkept.types.inputs import MessageInput, Moment

# A reply that was cut off in the middle of an emoji leaves half of it in the export.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class _Author(BaseModel):
    role: str


class _GptMessage(BaseModel):
    author: _Author
    create_time: Moment | None = None
    content: dict[str, Any] | None = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class _Node(BaseModel):
    message: _GptMessage | None = None
    parent: str | None = None


class _GptChat(BaseModel):
    mapping: dict[str, _Node]
    id: str = Field(validation_alias=AliasChoices("conversation_id", "id"))
    title: Any = None
    create_time: Moment | None = None
    current_node: str | None = None


class _ClaudeMessage(BaseModel):
    uuid: str
    sender: str
    text: Any = None
    content: list[dict[str, Any]] | None = None
    attachments: list[dict[str, Any]] | None = None
    created_at: Moment | None = None


class _ClaudeChat(BaseModel):
    chat_messages: list[_ClaudeMessage]
    uuid: str
    name: Any = None
    created_at: Moment | None = None


def read_chatgpt(path: Path, skip: Skip) -> Iterator[Conversation]:
    return each_valid(_rows(path, skip), _from_chatgpt, skip)


def read_claude(path: Path, skip: Skip) -> Iterator[Conversation]:
    return each_valid(_rows(path, skip), _from_claude, skip)


def _rows(path: Path, skip: Skip) -> Iterator[Row]:
    return reading.rows(path, r"conversations(-\d+)?\.(jsonl?|zip)", ("conversations",), skip)


def _from_chatgpt(place: str, value: Any) -> Iterator[Conversation]:
    chat = _GptChat.model_validate(value)
    messages, at = [], chat.create_time
    for ref, message in _branch(chat):
        content, details, at = message.content or {}, message.metadata or {}, message.create_time or at
        shown = message.recipient in (None, "all") and not details.get("is_visually_hidden_from_conversation")
        parts = content.get("parts")
        if shown and message.author.role in ("user", "assistant") and isinstance(parts, list):
            text = "\n".join(map(_part, filter(None, parts)))
            messages.append(_message(message.author.role, text, ref, at, chat.title, details.get("model_slug")))
    yield Conversation(place, chat.id, [message for message in messages if message["content"]])


def _branch(chat: _GptChat) -> list[tuple[str, _GptMessage]]:
    """A conversation is a tree, since edits and retries fork it. This is the branch that the user was last on."""
    name = chat.current_node if chat.current_node in chat.mapping else next(reversed(chat.mapping), None)
    walked: dict[str, _GptMessage | None] = {}
    while name is not None and name in chat.mapping and name not in walked:
        walked[name] = chat.mapping[name].message
        name = chat.mapping[name].parent
    return [(ref, message) for ref, message in reversed(walked.items()) if message]


def _part(part: Any) -> str:
    """Speech has its transcript. A picture leaves only its type."""
    return str(part.get("text") or f"[{part.get('content_type', 'attachment')}]" if isinstance(part, dict) else part)


def _from_claude(place: str, value: Any) -> Iterator[Conversation]:
    chat = _ClaudeChat.model_validate(value)
    messages = []
    for message in chat.chat_messages:
        role, at = "user" if message.sender == "human" else "assistant", message.created_at or chat.created_at
        # `text` runs the reasoning and the reply together, so it serves only where there are no blocks.
        blocks = [str(block.get("text") or "") for block in message.content or () if block.get("type") == "text"]
        text = "\n".join(blocks) if message.content else str(message.text or "")
        messages.append(_message(role, text, message.uuid, at, chat.name))
        # An attached file is not the user's own words.
        for number, file in enumerate(message.attachments or (), 1):
            text = str(file.get("extracted_content") or "")
            messages.append(_message("tool", text, f"{message.uuid}/{number}", at, chat.name))
    yield Conversation(place, chat.uuid, [message for message in messages if message["content"]])


def _message(role: str, text: str, ref: str, at: datetime | None, title: Any, model: Any = None) -> MessageInput:
    labels = {
        name: mask_secrets(_storable(str(label)))[0] for name, label in (("title", title), ("model", model)) if label
    }
    return {
        "role": role,
        "content": _storable(text) if text.strip() else "",
        "ref": ref,
        "at": at,
        "metadata": {**labels},
    }


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
