"""Paths of notes and documents: their checks, their identity, and the `@slug/` prefix."""

import re
import unicodedata

from wellkept.types.errors import Invalid
from wellkept.types.limits import Limits
from wellkept.types.text import check_text, fold

INDEX = "MEMORY.md"
PURPOSE = "README.md"

_ROOT = re.compile(r"/memories(/|$)|/?memory(/|$)|/", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]")


def parse(path: str, limits: Limits) -> tuple[str | None, str]:
    """Split a path as callers write it into a space's slug, if it names one, and a path inside the space."""
    slug = None
    if root := _ROOT.match(path):
        path = path[root.end() :]
    if path.startswith("@"):
        slug, _, path = path[1:].partition("/")
    return slug, clean(path, limits)


def clean(path: str, limits: Limits) -> str:
    """A path inside a space, taken literally. The root is the empty path."""
    limits.check("path", len(path))
    check_text(path, "path")
    if _CONTROL.search(path):
        raise Invalid("The path has a control character, such as a line break. Remove it.")
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts:
        raise Invalid("A path can't go up with '..'. Write it from the root, such as 'clients/orvane.md'.")
    if any(part.isspace() for part in parts):
        raise Invalid("The path has a blank name. Give each folder and file a name.")
    limits.check("path_depth", len(parts))
    return unicodedata.normalize("NFC", "/".join(parts))


def display(slug: str | None, path: str) -> str:
    """The inverse of `parse`. A path that looks like a prefix is protected by `./`."""
    if slug is not None:
        return f"@{slug}/{path}"
    return f"./{path}" if path.startswith("@") or _ROOT.match(path) else path


def folder_key(folder: str) -> str:
    """What the key of every path under this folder starts with."""
    return fold(folder) + "/" if folder else ""


def name(path: str) -> str:
    return path.rpartition("/")[2]


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def stem(path: str) -> str:
    return name(path).rpartition(".")[0] or name(path)


def is_index(path: str) -> bool:
    return fold(name(path)) == fold(INDEX)
