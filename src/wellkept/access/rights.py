"""Rights in one space, as a rank for each folder, and how they combine."""

from collections.abc import Mapping

from wellkept.types.vocabulary import Preset

NONE, READER, WRITER, REVIEWER, MANAGER = range(5)
# "guest" is a reader whom the trusted host may let write. "none" shuts an agent out of a space despite its wildcard.
RANKS = {"none": NONE, "guest": READER, "reader": READER, "writer": WRITER, "reviewer": REVIEWER, "manager": MANAGER}

# An agent's wildcard covers the spaces in which it has no grant of its own.
EVERY_SPACE = "*"
PRIVATE_ONLY = "*private"
PRESET_GRANTS: dict[Preset, dict[str, str]] = {
    "default": {EVERY_SPACE: "writer"},
    "personal": {PRIVATE_ONLY: "writer"},
    "managed": {},
    "read-only": {EVERY_SPACE: "reader"},
    "delegated": {EVERY_SPACE: "reader"},
}

Rights = Mapping[str, int]
"""Folder key -> rank. The empty key is the whole space."""


def rank_at(rights: Rights, path_key: str | None) -> int:
    """The best rank among the folders that hold this path. What has no path needs the whole space."""
    path_key = path_key or ""
    folders = (path_key[: end + 1] for end, character in enumerate(path_key) if character == "/")
    return max(rights.get(folder, NONE) for folder in ("", *folders))


def intersect(first: Rights, second: Rights) -> Rights:
    ranks = {folder: min(rank_at(first, folder), rank_at(second, folder)) for folder in {*first, *second}}
    return {folder: rank for folder, rank in ranks.items() if rank}
