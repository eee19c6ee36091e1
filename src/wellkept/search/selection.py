"""What a caller narrows a search or a listing to. It only ever narrows what the actor sees."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Boolean, ColumnElement, and_, func, literal, or_, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from wellkept.access.sight import Clause, of_kinds, under
from wellkept.access.view import View
from wellkept.storage.schema.columns import to_micros
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.passages import passages
from wellkept.types import paths
from wellkept.types.errors import Invalid
from wellkept.types.vocabulary import KNOWLEDGE, Kind

_MOST_CONDITIONS = 64


@dataclass(frozen=True)
class Selection:
    kinds: frozenset[Kind] = KNOWLEDGE
    space_id: str | None = None
    folder: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    tags: tuple[str, ...] = ()
    where: tuple[tuple[str, str], ...] = ()
    """Metadata keys, with values as JSON."""

    @classmethod
    def of(
        cls,
        view: View,
        *,
        kinds: Sequence[Kind] | None = None,
        space: str | None = None,
        folder: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        as_of: datetime | None = None,
        tags: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> "Selection":
        space_id = None if space is None else view.space(space).id
        if folder is not None:
            located, inside, named = view.locate(folder)
            space_id = located.id if named or space_id is None else space_id
            folder = paths.folder_key(inside)
        if len(tags or ()) + len(where or ()) > _MOST_CONDITIONS:
            raise Invalid(f"Filter on at most {_MOST_CONDITIONS} tags and metadata keys.")
        if any(isinstance(value, dict | list) for value in (where or {}).values()):
            raise Invalid("`where` compares metadata with text, numbers, booleans or None, not with lists or objects.")
        pairs = tuple(sorted((key, json.dumps(value)) for key, value in (where or {}).items()))
        return cls(frozenset(kinds or KNOWLEDGE), space_id, folder, since, until, as_of, tuple(tags or ()), pairs)

    @property
    def filters_entries(self) -> bool:
        """By more than their kind and space."""
        return self != Selection(self.kinds, self.space_id, as_of=self.as_of)

    @property
    def timeless(self) -> "Selection":
        """Without `since` and `until`, which differ from call to call, where `covers` can apply them instead."""
        return replace(self, since=None, until=None) if self.as_of is None and (self.since or self.until) else self

    def covers(self, moments: NDArray[np.int64]) -> NDArray[np.bool_]:
        inside = np.ones(len(moments), np.bool_)
        if self.since:
            inside &= moments >= to_micros(self.since)
        if self.until:
            inside &= moments <= to_micros(self.until)
        return inside

    def of_entries(self) -> Clause:
        date, tags, metadata = self._labels()
        clauses: list[Clause] = [of_kinds(self.kinds)]
        if self.space_id is not None:
            clauses.append(entries.c.space_id == self.space_id)
        if self.folder is not None:
            clauses.append(under(self.folder))
        if self.since is not None:
            clauses.append(date >= self.since)
        if self.until is not None:
            clauses.append(date <= self.until)
        clauses += [_HasTag(tags, literal(tag)) for tag in self.tags]
        clauses += [_HasValue(metadata, literal(key), literal(value)) for key, value in self.where]
        return and_(*clauses)

    def _labels(self) -> list[ColumnElement[Any]]:
        """An entry's date, tags and metadata: today's, or those that it had at `as_of`."""
        if self.as_of is None:
            return [func.coalesce(entries.c.at, entries.c.updated_at), entries.c.tags, entries.c["metadata"]]
        then = revisions.alias("then_revision").c
        applied = func.coalesce(then.decided_at, then.created_at)
        return [
            select(label)
            .where(then.org_id == entries.c.org_id, then.entry_id == entries.c.id)
            .where(then.version.is_not(None), applied <= self.as_of)
            .order_by(then.version.desc())
            .limit(1)
            .correlate(entries)
            .scalar_subquery()
            for label in (func.coalesce(then.at, applied), then.tags, then["metadata"])
        ]

    def of_passages(self) -> Clause:
        if self.as_of is None:
            return passages.c.retired_at.is_(None)
        current_then = or_(passages.c.retired_at.is_(None), passages.c.retired_at > self.as_of)
        return and_(passages.c.created_at <= self.as_of, current_then)


class _HasTag(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True
    sql = {  # noqa: RUF012
        "sqlite": "EXISTS (SELECT 1 FROM json_each({}) WHERE value = {})",
        "postgresql": "jsonb_exists(CAST({} AS jsonb), {})",
    }


class _HasValue(FunctionElement[bool]):
    """Keys are bound as values, never put into a JSON path, so any key is safe."""

    type = Boolean()
    inherit_cache = True
    sql = {  # noqa: RUF012
        "sqlite": "EXISTS (SELECT 1 FROM json_each({0}) AS held, json_each('[' || {2} || ']') AS wanted"
        " WHERE held.key = {1} AND held.atom IS wanted.atom"
        " AND (held.type = wanted.type OR held.type || wanted.type IN ('integerreal', 'realinteger')))",
        "postgresql": "(CAST({0} AS jsonb) -> CAST({1} AS text) = CAST({2} AS jsonb))",
    }


@compiles(_HasTag)
@compiles(_HasValue)
def _compile(element: _HasTag | _HasValue, compiler: Any, **options: Any) -> str:
    return element.sql[compiler.dialect.name].format(*(compiler.process(part, **options) for part in element.clauses))
