"""Which of an actor's spaces hold passages, and how many, which decides how each is searched."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, literal_column, select

from wellkept.access.view import View
from wellkept.storage.postgres import REUSE_PLANS
from wellkept.storage.prepared import Prepared
from wellkept.storage.schema.access import spaces

WHOLE = 2_000
"""Up to this many visible passages are fetched and scored one by one."""


class FilledSpace(NamedTuple):
    id: str
    last_passage: int
    generation: int
    seq: int

    @classmethod
    def from_rows(cls, rows: Sequence[Any]) -> list["FilledSpace"]:
        return sorted(cls(*row[:4]) for row in rows)

    @property
    def is_small(self) -> bool:
        return self.last_passage <= WHOLE


def filled_spaces(view: View) -> Prepared:
    """It also has the rest of the transaction reuse its plans."""

    def prepare() -> Prepared:
        filled = spaces.c.org_id == view.org_id, spaces.c.id.in_(list(view.spaces)), spaces.c.last_passage > 0
        return Prepared(select(*spaces.c[FilledSpace._fields], literal_column(REUSE_PLANS)).where(*filled))

    return view.cached("filled", prepare)


def last_filled(view: View) -> list[FilledSpace]:
    """As this view's last search found them. Each search replaces the items."""
    return view.cached("last filled", list)


def all_small(view: View, space_ids: Sequence[str]) -> ColumnElement[bool]:
    most = select(func.max(spaces.c.last_passage)).where(spaces.c.org_id == view.org_id, spaces.c.id.in_(space_ids))
    return most.scalar_subquery() <= WHOLE
