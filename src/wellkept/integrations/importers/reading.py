"""Finds the JSON in an export, which may be a file, a zip or a folder, and refuses one that is too large."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from wellkept.integrations.importers.records import Row, Skip
from wellkept.sources import files
from wellkept.types.errors import Invalid, LimitExceeded, NotFound
from wellkept.types.limits import MIB

LARGEST_FILE = 512 * MIB
"""Parsing takes several times a file's size in memory."""
LARGEST_ZIP = 4096 * MIB
# The other methods unpack without a bound on memory, and no export uses them.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def rows(path: Path, names: str, lists: tuple[str, ...], skip: Skip) -> Iterator[Row]:
    """The records of an export. `names` matches its files in a zip or a folder; `lists` are keys that hold records."""
    found = False
    for name, data in _files(path.expanduser(), re.compile(names, re.IGNORECASE)):
        found = True
        text = files.decode(data)[0].removeprefix("\ufeff") if data else ""
        del data
        if not text.strip():
            raise Invalid(f"{name} is empty. Export it again.")
        for place, value in _values(name, text, skip):
            held = [value[key] for key in lists if isinstance(value.get(key), list)] if isinstance(value, dict) else []
            if isinstance(value, list) or held:
                records = [record for each in held or [value] for record in each]
                yield from ((f"{place} #{number}", record) for number, record in enumerate(records, 1))
            else:
                yield place, value
    if not found:
        raise Invalid(f"{path.name} holds none of this export's files. Check the format, or name the JSON file itself.")


def _files(path: Path, names: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        for child in sorted(path.iterdir()):
            if child.is_file() and names.fullmatch(child.name):
                yield from _files(child, names)
    elif not path.is_file():
        raise NotFound(f"There is no file or folder at {path}. Check the path.")
    elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        yield from _unzipped(path, names)
    else:
        _check_size(path.name, path.stat().st_size, LARGEST_FILE)
        yield path.name, path.read_bytes()


def _unzipped(path: Path, names: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    """Nothing is unpacked to disk, and no more is read than each member declares."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if names.fullmatch(PurePosixPath(each.filename).name)]
            _check_size(path.name, sum(member.file_size for member in members), LARGEST_ZIP)
            for member in members:
                _check_size(member.filename, member.file_size, LARGEST_FILE)
                if member.compress_type not in _METHODS or member.filename.lower().endswith(".zip"):
                    raise NotImplementedError
            for member in sorted(members, key=lambda each: each.filename):
                with archive.open(member) as stream:
                    yield member.filename, stream.read(member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise Invalid(f"{path.name} is damaged or cut short. Download it again.") from None
    except RuntimeError:
        raise Invalid(
            f"{path.name} is encrypted, nested or packed unusually. Unpack it, and name the folder."
        ) from None


def _check_size(name: str, size: int, allowed: int) -> None:
    if size > allowed:
        raise LimitExceeded(
            f"The import limit is {allowed // MIB:,} MiB of JSON, and {name} has {size // MIB:,}. Split it into parts."
        )


def _values(name: str, text: str, skip: Skip) -> Iterator[tuple[str, Any]]:
    """One JSON value, or one to a line."""
    try:
        whole = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        problem = f"{name} is not JSON: {error}. Export it again."
    else:
        yield name, whole
        return
    # Not splitlines(), which also splits at separators that JSON leaves unescaped.
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    if not any(line.startswith("{") and _line(line) is not None for _, line in lines[:3]):
        raise Invalid(problem)
    for number, line in lines:
        if (value := _line(line)) is None:
            skip(f"{name}:{number}", "The line is not JSON.")
        else:
            yield f"{name}:{number}", value


def _line(line: str) -> Any:
    try:
        return json.loads(line.removeprefix("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
