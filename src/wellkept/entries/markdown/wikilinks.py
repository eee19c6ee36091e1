"""The syntax of [[wikilinks]], as Obsidian and Foam write them: [[folder/Note#Heading|label]]."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wellkept.types.text import fold

_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})")
_CODE_OR_LINK = re.compile(r"``[^\n]{1,500}?``|`[^`\n]{1,500}`|(?<!\\)\[\[([^\[\]\n]{1,400})\]\]")
_SUFFIX = re.compile(r"\.(md|markdown)$")


class Wikilink(NamedTuple):
    text: str
    target: str
    """Empty for a heading of the same note."""
    heading: str
    label: str


def parse(text: str) -> list[Wikilink]:
    """Each link once, in order. Code holds no links."""
    if "[[" not in text:
        return []
    inside = (found.group(1) for line in _outside_fences(text) for found in _CODE_OR_LINK.finditer(line))
    return [_split(each) for each in dict.fromkeys(inside) if each and each.strip()]


def target_key(target: str) -> str:
    """One form for a target and for the path of the note that it means."""
    return _SUFFIX.sub("", fold(target))


def _split(inside: str) -> Wikilink:
    place, _, label = inside.replace("\\|", "|").partition("|")  # The bar is escaped inside a table.
    target, _, heading = place.partition("#")
    return Wikilink(inside, target.strip(), heading.strip(), label.strip() or place.strip())


def _outside_fences(text: str) -> Iterator[str]:
    fence = None
    for line in text.splitlines():
        found = _FENCE.match(line)
        if fence is None and found:
            fence = found.group(1)
        elif fence is None:
            yield line
        elif found and found.group(1).startswith(fence):
            fence = None
