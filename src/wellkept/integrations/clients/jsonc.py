"""Edits one value in JSON that may have comments and trailing commas, and leaves every other character alone."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Keys = Sequence[str | int]

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_GAP = re.compile(rf"(?:[\s\ufeff]+|{_COMMENT})*+", re.DOTALL)
_REST_OF_LINE = re.compile(r"[ \t]*//[^\r\n]*|")
_LINE_END = re.compile(r"[ \t]*[\r\n]")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()


@dataclass
class _Node:
    value: Any
    start: int
    end: int
    lead: int = 0
    """Where it starts with its name, if it has one."""
    comma: int | None = None
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def load(text: str) -> Any:
    """Raises ValueError, with the line, if the text is malformed."""
    return {} if _skip(text, 0) == len(text) else _parse(text).value


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, and make the objects that lead to it. The index after a list's last adds to the list."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if _skip(text, 0) == len(text):
        text += (newline if text.strip("\ufeff") else "") + "{}" + newline
    unit = found[0] if (found := _INDENT.search(text)) else "  "
    node, depth = _parse(text), 0
    while depth < len(keys) and keys[depth] in node.children:
        node, depth = node.children[keys[depth]], depth + 1
    for key in reversed(keys[depth + 1 :]):
        value = [value] if isinstance(key, int) else {key: value}
    if depth == len(keys):
        written = json.dumps(value, indent=unit).replace("\n", newline + unit * depth)
        return text[: node.start] + written + text[node.end :]

    key, inner = keys[depth], newline + unit * (depth + 1)
    member = inner + ("" if isinstance(key, int) else f"{json.dumps(key)}: ")
    member += json.dumps(value, indent=unit).replace("\n", inner)
    last = max(node.children.values(), key=lambda child: child.end, default=None)
    after = node.start + 1 if last is None else last.end if last.comma is None else last.comma + 1
    # A comment at the end of the line belongs to what is before it.
    at = after + len(_REST_OF_LINE.findall(text, after, node.end)[0])
    if last is None:
        return text[:at] + member + ("" if _LINE_END.match(text, at) else newline + unit * depth) + text[at:]
    if last.comma is None:
        return f"{text[:after]},{text[after:at]}{member}{text[at:]}"
    return f"{text[:at]}{member},{text[at:]}"


def remove(text: str, keys: Keys) -> str:
    """Take out a value that is there."""
    holder = _parse(text)
    for key in keys[:-1]:
        holder = holder.children[key]
    node = holder.children[keys[-1]]
    before, after = text[: node.lead], text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    elif commas := [child.comma for child in holder.children.values() if child.comma is not None]:
        before = before[: max(commas)] + before[max(commas) + 1 :]
    return (before.rstrip(" \t\r\n") if _LINE_END.match(after) else before) + after


def _parse(text: str) -> _Node:
    root = _value(text, _skip(text, 0))
    if (end := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return root


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _value(text: str, start: int) -> _Node:
    closing = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closing is None:
        value, end = _DECODER.raw_decode(text, start)
        return _Node(value, start, end)
    children: dict[str | int, _Node] = {}
    at = _skip(text, start + 1)
    while not text.startswith(closing, at):
        lead, key = at, len(children)
        if closing == "}":
            if not text.startswith('"', at):
                raise json.JSONDecodeError("Expecting a name in double quotes", text, at)
            key, at = _DECODER.raw_decode(text, at)
            if not text.startswith(":", at := _skip(text, at)):
                raise json.JSONDecodeError("Expecting ':'", text, at)
            at = _skip(text, at + 1)
        child = children[key] = _value(text, at)
        child.lead, at = lead, _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closing, at):
            raise json.JSONDecodeError(f"Expecting ',' or '{closing}'", text, at)
    values = {key: child.value for key, child in children.items()}
    return _Node(values if closing == "}" else list(values.values()), start, at + 1, children=children)
