"""Between a note's exact text and the fields of a form."""

import re

import yaml

from wellkept.entries import frontmatter

_DESCRIPTION = re.compile(r"^description:.*\n(?:[ \t]+.*\n)*", re.MULTILINE | re.IGNORECASE)


def described(text: str, description: str) -> str:
    """The same text with this description. The rest of its header stays as it was written."""
    line = yaml.safe_dump({"description": " ".join(description.split())}, allow_unicode=True, width=float("inf"))
    body = frontmatter.split(text)[1]
    opening, newline, rest = text.removesuffix(body).partition("\n")
    if not newline:
        return f"---\n{line}---\n{body}"
    return f"{opening}\n{with_line_ends_of(text, line)}{_DESCRIPTION.sub('', rest)}{body}"


def has_body(text: str) -> bool:
    return bool(frontmatter.split(text)[1].strip())


def stated_description(text: str) -> str | None:
    """None if the header has none. The first line then stands in, which a reader of the note sees anyway."""
    return frontmatter.describe(text) if "description" in map(str.lower, frontmatter.split(text)[0]) else None


def with_line_ends_of(original: str, edited: str) -> str:
    """A browser's editor forgets which line ends a text had."""
    if re.sub("\r\n?", "\n", original) == edited:
        return original
    return edited.replace("\n", "\r\n") if original.count("\r\n") * 2 > original.count("\n") else edited
