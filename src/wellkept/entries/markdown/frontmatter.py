"""Reads a Markdown file's YAML header. Nothing in it has any authority, and nothing here changes the text."""

import re
from typing import Any

from wellkept.types.text import one_line, storable

_HEADER = re.compile(
    r"\ufeff?---[ \t]*(?:\r\n?|\n)(.{0,16000}?)(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)", re.DOTALL
)
_FIELD = re.compile(r"^([\w-]+):[ \t]+(\S.*)$", re.MULTILINE)
_DESCRIPTION_LENGTH = 160


def split(text: str) -> tuple[dict[str, Any], str]:
    """The header's fields, all as text or lists of text, and the body."""
    if found := _HEADER.match(text):
        return _fields(found.group(1)), text[found.end() :]
    return {}, text.removeprefix("\ufeff")


def describe(text: str) -> str:
    """The description in the header, or else the first line."""
    fields, body = split(text)
    lines = [line.strip() for line in body[:4_000].splitlines()]
    if not fields and lines[:1] == ["---"]:  # A header that was never closed.
        fields = dict(_FIELD.findall("\n".join(lines)))
    description = next((value for name, value in fields.items() if name.lower() == "description"), None)
    if not isinstance(description, str) or not description.strip():
        description = next((line.lstrip("#> ") for line in lines if line.strip("-#> ")), "")
    return one_line(storable(description), _DESCRIPTION_LENGTH)


def tags(text: str) -> tuple[str, ...]:
    listed = split(text)[0].get("tags") or []
    listed = re.split(r"[,\s]+", listed) if isinstance(listed, str) else listed
    names = (storable(tag).lstrip("#") for tag in listed if isinstance(tag, str))
    return tuple(dict.fromkeys(name for name in names if name))


def _fields(header: str) -> dict[str, Any]:
    import yaml

    try:
        # BaseLoader keeps every value as text, so `no` is not false.
        fields = yaml.load(header, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        fields = None
    if isinstance(fields, dict):
        return fields
    # People write `description: Rule: call first`, which is not YAML and is still clear.
    return {name: value.strip().strip("\"'") for name, value in _FIELD.findall("\n".join(header.splitlines()))}
