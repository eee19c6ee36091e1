"""Imports and exports Agent Skills folders. Neither overwrites a later edit on the other side."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.caller import Caller
from wellkept.entries.change import Content
from wellkept.entries.curation import curated, skill_format, skills
from wellkept.entries.curation.skill_format import MAIN
from wellkept.sources.files import decode, existing_folder, from_portable, portable, walk, write_file
from wellkept.types import paths
from wellkept.types.errors import Conflict, Error, Invalid, NotFound, Unavailable
from wellkept.types.limits import Limits
from wellkept.types.transfers import Transfer

_PROSE = (".md", ".txt")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".pyc", ".env")


def import_folder(caller: Caller, folder: Path, space: str | None, overwrite: bool) -> Transfer:
    root, report, caller = existing_folder(folder), Transfer(), replace(caller, via="import")
    view = caller.view()
    curated.target(view, "skill", space)
    if not (found := _skills_in(root, report)):
        raise NotFound(f"There is no {MAIN} in or under {root}. Name a skill's folder, or a folder of skills.")
    for inside, names in found.items():
        try:
            files = _read(root / inside, names, view.limits)
            report.count(inside or root.name, _import(caller, (root / inside).name, files, space, overwrite))
        except Unavailable:
            raise
        except Error as error:
            report.skip(inside or root.name, str(error))
    return report


def export_folder(caller: Caller, folder: Path, name: str | None, space: str | None, overwrite: bool) -> Transfer:
    root, report = folder.expanduser().resolve(), Transfer()
    with caller.reading() as (conn, view):
        listed = [] if name else skills.listing(conn, view, space, None, False)
    wanted = [name] if name else [each.id for each in listed if space or not (each.system or each.replaced)]
    for each in wanted:
        with caller.reading() as (conn, view):
            row = skills.find(conn, view, each, space)
            versions = _versions(conn, view, row)
        try:
            report.count(row.key, _export(root, portable(row.key), versions, overwrite))
        except (Conflict, Invalid) as error:
            report.skip(row.key, str(error))
        except OSError as error:
            report.skip(row.key, f"It can't be written: {error.strerror}.")
    return report


def _skills_in(root: Path, report: Transfer) -> dict[str, list[str]]:
    """Each skill's folder, with the files in it. A SKILL.md inside another skill is one of that skill's files."""
    files = [file for file in walk(root, report.skip) if not file.endswith(_LITTER)]
    folders = {paths.parent(file) for file in files if paths.name(file).lower() == MAIN.lower()}
    found: dict[str, list[str]] = {}
    for file in files:
        parts = file.split("/")
        if holders := [depth for depth in range(len(parts)) if "/".join(parts[:depth]) in folders]:
            found.setdefault("/".join(parts[: holders[0]]), []).append("/".join(parts[holders[0] :]))
    return found


def _read(folder: Path, names: list[str], limits: Limits) -> dict[str, bytes]:
    limits.check("skill_files", len(names))
    try:
        limits.check("skill", sum((folder / name).stat().st_size for name in names))
        files = {name: (folder / name).read_bytes() for name in names}
    except OSError as error:
        raise Invalid(f"{Path(error.filename).name} can't be read: {error.strerror}.") from None
    return {
        MAIN if name.lower() == MAIN.lower() else paths.clean(from_portable(name), limits): _as_kept(name, data)
        for name, data in files.items()
    }


def _as_kept(name: str, data: bytes) -> bytes:
    """Prose becomes UTF-8, so that an agent can read it. Anything else stays as it is."""
    return decode(data)[0].removeprefix("\ufeff").encode() if data and name.lower().endswith(_PROSE) else data


def _import(caller: Caller, folder_name: str, files: dict[str, bytes], space: str | None, overwrite: bool) -> str:
    text = files[MAIN].decode()
    name = skill_format.header(text)["name"]
    if name != skill_format.normal_name(from_portable(folder_name)):
        raise Invalid(f"A skill's folder must have its name, which is {name}. Rename one of them.")
    with caller.reading() as (conn, view):
        row = curated.held(conn, view, "skill", curated.target(view, "skill", space), Content("", name))
        versions = _versions(conn, view, row) if row else []
    if versions and files != versions[-1] and not overwrite and (row.origin != "import" or files in versions):
        raise Conflict("The stored skill differs, and may be newer. Import with `overwrite` to replace it.")
    request = curated.Request(space, row.version if row else None, "Imported from a folder.")
    return skills.write(caller, text, {path: data for path, data in files.items() if path != MAIN}, request).outcome


def _export(root: Path, name: str, versions: list[dict[str, bytes]], overwrite: bool) -> str:
    current = versions[-1]
    places = {path: f"{name}/{portable(path)}" for version in versions for path in version}
    if not all((root / file).resolve().is_relative_to(root) for file in places.values()):
        raise Invalid("A link in the folder leads outside it, so nothing was written there.")
    there = {
        path: _as_kept(path, (root / file).read_bytes()) for path, file in places.items() if (root / file).is_file()
    }
    edited = {path for path, data in there.items() if not _stored(path, data, versions)}
    if not overwrite and (clashes := edited & current.keys()):
        raise Conflict(f"{min(clashes)} was edited in the folder. Import it, or export with `overwrite`.")
    dropped = there.keys() - current.keys() - edited
    changed = {path: data for path, data in current.items() if there.get(path) != _as_kept(path, data)}
    for path in dropped:
        (root / places[path]).unlink()
    for path, data in changed.items():
        write_file(root, places[path], data)
        if data.startswith(b"#!"):
            (root / places[path]).chmod((root / places[path]).stat().st_mode | 0o100)
    return "created" if not there else "updated" if changed or dropped else "unchanged"


def _stored(path: str, data: bytes, versions: list[dict[str, bytes]]) -> bool:
    return any(path in version and _as_kept(path, version[path]) == data for version in versions)


def _versions(conn: Connection, view: View, row: Any) -> list[dict[str, bytes]]:
    """The files of each version, oldest first."""

    def files(text: str, details: Mapping[str, Any] | None) -> dict[str, bytes]:
        return skill_format.unpacked(details or {}) | {MAIN: text.encode()}

    return [files(each.text, each.details) for each in read.revisions_of(conn, view, row.id) or [row]]
