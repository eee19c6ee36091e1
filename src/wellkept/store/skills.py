"""memory.skills"""

import builtins
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wellkept.entries import lifecycle, read
from wellkept.entries.curation import skill_format, skills
from wellkept.entries.curation.curated import Request
from wellkept.sources import skill_folders
from wellkept.store.operations import Namespace, operation
from wellkept.types.behaviour import FullSkill, Skill
from wellkept.types.errors import NotFound
from wellkept.types.inputs import Version
from wellkept.types.records import Receipt, Revision
from wellkept.types.results import Results
from wellkept.types.transfers import Transfer

List = builtins.list  # The class has a method of this name.


class Skills(Namespace):
    """Methods that agents load on demand."""

    prefix = "skills."

    @operation(writes=True)
    def save(
        self,
        name: str,
        description: str,
        instructions: str,
        *,
        when_to_use: str | None = None,
        reason: str | None = None,
        category: str | None = None,
        tags: List[str] | None = None,
        examples: List[str] | None = None,
        version: Version | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Write a skill from its parts. Replacing one needs the version that you read. An agent's is a proposal."""
        extras = {"when_to_use": when_to_use, "category": category, "tags": tags, "examples": examples}
        return skills.save(self._caller, name, description, instructions, Request(space, version, reason), **extras)

    @operation(writes=True)
    def write(
        self,
        text: str,
        *,
        files: dict[str, bytes] | None = None,
        reason: str | None = None,
        version: Version | None = None,
        space: str | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """Write a skill from a whole SKILL.md, and its other files by path."""
        return skills.write(self._caller, text, files, Request(space, version, reason))

    @operation()
    def list(self, *, space: str | None = None, category: str | None = None, archived: bool = False) -> List[Skill]:
        """List skills, nearest first. With `archived`, a person gets those that are put away instead."""
        with self._caller.reading() as (conn, view):
            return skills.listing(conn, view, space, category, archived)

    @operation()
    def search(self, query: str, limit: Annotated[int, Field(ge=1, le=500)] = 10) -> Results[Skill]:
        """Find skills by meaning and by keyword."""
        return skills.search(self._caller, query, limit)

    @operation()
    def get(self, name: str, *, space: str | None = None, archived: bool = False) -> FullSkill:
        """Read a skill, by name or id, without counting a load."""
        with self._caller.reading() as (conn, view):
            return skills.in_full(conn, view, skills.find(conn, view, name, space, archived=archived))

    @operation()
    def load(self, name: str, file: str | None = None) -> FullSkill:
        """Load a skill in order to use it, which is counted. With `file`, the text is that of one of its files."""
        return skills.load(self._caller, name, file)

    @operation()
    def file(self, name: str, path: str, *, space: str | None = None) -> bytes:
        """The exact bytes of one of a skill's other files."""
        with self._caller.reading() as (conn, view):
            files = skill_format.unpacked(skills.find(conn, view, name, space).details or {})
        if path not in files:
            raise NotFound("The skill has no such file. Get the skill to see its files.")
        return files[path]

    @operation()
    def history(self, name: str, *, space: str | None = None) -> List[Revision]:
        """Every version of a skill, oldest first, with the reason for each change."""
        with self._caller.reading() as (conn, view):
            row = skills.find(conn, view, name, space, archived=True)
            return read.history(conn, view, row.id) if row.space_id else []

    @operation(writes=True)
    def archive(self, name: str, version: Version | None = None, *, space: str | None = None) -> Receipt:
        """Stop a skill from being listed and loaded. Its history stays."""
        return lifecycle.remove(self._caller, skills.changeable(self._caller, name, space), "archive", version, space)

    @operation(writes=True)
    def restore(self, name: str, version: Version | None = None, *, space: str | None = None) -> Receipt:
        """Bring back an archived skill, or roll one back to `version`, files included."""
        return lifecycle.restore(self._caller, skills.changeable(self._caller, name, space), version, space)

    @operation(writes=True, local=True)
    def import_folder(self, folder: Path, *, space: str | None = None, overwrite: bool = False) -> Transfer:
        """Import an Agent Skills folder, or a folder of them."""
        return skill_folders.import_folder(self._caller, folder, space, overwrite)

    @operation(local=True)
    def export_folder(
        self, folder: Path, *, name: str | None = None, space: str | None = None, overwrite: bool = False
    ) -> Transfer:
        """Write each skill in use, or the one named, as an Agent Skills folder."""
        return skill_folders.export_folder(self._caller, folder, name, space, overwrite)
