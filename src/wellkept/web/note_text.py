"""Between a note's exact text and the fields of a form."""

import re

import yaml

from wellkept.entries.markdown import frontmatter
from wellkept.types.records import Entry
from wellkept.web import wording

_DESCRIPTION = re.compile(r"^description:.*\n(?:[ \t]+.*\n)*", re.MULTILINE | re.IGNORECASE)


def described(text: str, description: str) -> str:
    """The same text with this description. The rest of its header stays as it was written."""
    line = yaml.safe_dump({"description": " ".join(description.split())}, allow_unicode=True, width=float("inf"))
    body = frontmatter.split(text)[1]
    opening, newline, rest = re.sub("\r(?!\n)", "\n", text.removesuffix(body)).partition("\n")
    if not newline:
        return with_line_ends_of(body, f"---\n{line}---\n") + body
    return f"{opening}\n{with_line_ends_of(text, line)}{_DESCRIPTION.sub('', rest)}{body}"


def has_body(text: str) -> bool:
    return bool(frontmatter.split(text)[1].strip())


def only_a_purpose(entry: Entry) -> bool:
    """A README that only says what its folder is for is shown with that folder, and nowhere else."""
    return entry.kind == "note" and wording.is_purpose(entry.path or "") and not has_body(entry.text)


def to_fields(text: str) -> tuple[str | None, str]:
    """The description and the rest. A header that holds more than a description is edited as part of the text."""
    fields, body = frontmatter.split(text)
    if not fields and body == text.removeprefix("\ufeff"):
        return "", body
    description = fields.get("description")
    return (description, body) if len(fields) == 1 and isinstance(description, str) else (None, text)


def from_fields(original: str, description: str | None, body: str) -> str:
    """The inverse of `to_fields`. What the person left alone keeps its exact characters."""
    held, held_body = to_fields(original)
    body = with_line_ends_of(held_body, body)
    if description is None:
        return body
    if held is not None and description.split() == held.split():
        return original.removesuffix(held_body) + body
    return described(body, description) if description.strip() else body


def stated_description(text: str) -> str | None:
    """None if the header has none. The first line then stands in, which a reader of the note sees anyway."""
    return frontmatter.describe(text) if "description" in map(str.lower, frontmatter.split(text)[0]) else None


def with_line_ends_of(original: str, edited: str) -> str:
    """A browser's editor forgets which line ends a text had."""
    if re.sub("\r\n?", "\n", original) == edited:
        return original
    return edited.replace("\n", "\r\n") if original.count("\r\n") * 2 > original.count("\n") else edited
