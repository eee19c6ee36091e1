"""The backup file: a ZIP with a manifest, and one member for each table that holds a JSON array on each line."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from types import GenericAlias
from typing import IO, Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, conint
from sqlalchemy import JSON, Column, Table, TypeDecorator

from wellkept.storage.migrate import FORMAT
from wellkept.storage.schema import whole_schema
from wellkept.types.errors import Invalid, LimitExceeded
from wellkept.types.limits import MIB

Row = tuple[Any, ...]

VERSION = 1
_MANIFEST = "manifest.json"
_LONGEST_ROW = 160 * MIB
# A store shrinks to about a third. A file that claims far more than that was made to fill a disk.
_MOST_EXPANSION, _ALWAYS_ALLOWED = 100, 256 * MIB
_BATCH_BYTES = 2 * MIB
_ROW_CONFIG = ConfigDict(strict=True, ser_json_bytes="base64", val_json_bytes="base64", hide_input_in_errors=True)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError)


class Listed(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    product: Literal["wellkept"]
    version: int
    """Of this file's layout."""
    format: str
    """Of the store's schema."""
    taken_at: datetime
    tables: dict[str, Listed]


def stored_type(column: Column[Any]) -> type:
    """What the driver holds. Times stay integers and JSON stays text, so that both come back exactly."""
    kind = column.type.impl_instance if isinstance(column.type, TypeDecorator) else column.type
    return str if isinstance(kind, JSON) else kind.python_type


def write_archive(file: IO[bytes], taken_at: datetime, tables: Iterable[tuple[Table, Iterable[Row]]]) -> Manifest:
    listed = {}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for table, rows in tables:
            count, encode = 0, _codec(list(table.c)).serializer.to_json
            with archive.open(_member(table.name), "w", force_zip64=True) as member:
                pending = bytearray()
                for row in rows:
                    count += 1
                    pending += encode(row) + b"\n"
                    if len(pending) > _BATCH_BYTES:
                        member.write(pending)
                        pending.clear()
                member.write(pending)
            listed[table.name] = Listed(columns=table.c.keys(), rows=count)
        manifest = Manifest(product="wellkept", version=VERSION, format=FORMAT, taken_at=taken_at, tables=listed)
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


class Archive:
    """A backup whose checksums, sizes and tables have been verified."""

    def __init__(self, path: Path, file: IO[bytes], *, large: bool) -> None:
        self._path = path
        with self._reading():
            self._zip = zipfile.ZipFile(file)
            self.manifest = self._read_manifest()
            if not large:
                self._check_expansion(path.stat().st_size)
            for name, listed in self.manifest.tables.items():
                self._verify(name, listed.rows, large)

    def batches(self, table: Table) -> Iterator[list[Row]]:
        """Rows, with their values in the order that the manifest lists."""
        decode = _codec([table.c[name] for name in self.manifest.tables[table.name].columns]).validator.validate_json
        with self._reading(), self._zip.open(_member(table.name)) as member:
            while lines := member.readlines(_BATCH_BYTES):
                yield [decode(line) for line in lines]

    def damaged(self, how: str) -> Invalid:
        return Invalid(f"{self._path} is not a whole Wellkept backup: {how}. Nothing was changed. Use another copy.")

    def _read_manifest(self) -> Manifest:
        # Other methods can't be unpacked a piece at a time.
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in self._zip.infolist()):
            raise self.damaged("it is compressed in another way")
        with self._zip.open(_MANIFEST) as member:
            manifest = Manifest.model_validate_json(member.read(MIB))
        if (manifest.version, manifest.format) != (VERSION, FORMAT):
            raise Invalid(
                f"{self._path} is a version {manifest.version} backup of format {manifest.format[:20]}, and this "
                f"Wellkept reads version {VERSION} of format {FORMAT}. Restore it with the release that made it."
            )
        expected = {name: sorted(table.c.keys()) for name, table in whole_schema().tables.items()}
        if {name: sorted(listed.columns) for name, listed in manifest.tables.items()} != expected:
            raise self.damaged("its tables are not those of its format")
        return manifest

    def _check_expansion(self, size: int) -> None:
        # No member is read past the size that it declares.
        unpacked = sum(each.file_size for each in self._zip.infolist())
        if unpacked > (allowed := max(_ALWAYS_ALLOWED, _MOST_EXPANSION * size)):
            raise self._too_large(f"unpacks to {unpacked:,} bytes, and the limit for its size is {allowed:,}")

    def _verify(self, name: str, rows: int, large: bool) -> None:
        """Reading a member to its end checks its CRC."""
        lines = unfinished = 0
        with self._zip.open(_member(name)) as member:
            while piece := member.read(MIB):
                lines += piece.count(b"\n")
                unfinished = len(piece) - piece.rfind(b"\n") - 1 if b"\n" in piece else unfinished + len(piece)
                if unfinished > _LONGEST_ROW and not large:
                    raise self._too_large(f"has a row that is past the limit of {_LONGEST_ROW:,} bytes")
        if lines != rows or unfinished:
            raise self.damaged(f"{name} has {lines:,} rows and should have {rows:,}")

    def _too_large(self, how: str) -> LimitExceeded:
        return LimitExceeded(f"{self._path} {how}. Nothing was changed. If you trust the file, use --large.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ValidationError:
            raise self.damaged("its manifest or a row is malformed") from None
        except (*_ZIP_FAULTS, OSError) as error:
            raise self.damaged("it is cut short, damaged or another kind of file") from error


def _member(table_name: str) -> str:
    return f"tables/{table_name}.jsonl"


def _codec(columns: Sequence[Column[Any]]) -> TypeAdapter[Row]:
    def annotation(column: Column[Any]) -> Any:
        kind: Any = conint(ge=-(2**63), lt=2**63) if stored_type(column) is int else stored_type(column)
        return kind | None if column.nullable else kind

    row: Any = GenericAlias(tuple, tuple(map(annotation, columns)))
    return TypeAdapter(row, config=_ROW_CONFIG)
