"""The first stage's SQL. Each statement has the access predicate and the filters inside any LIMIT.

Each is written so that it has one sensible plan. Statistics describe a whole table, and say little about one space.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlalchemy import (
    ARRAY,
    Integer,
    Select,
    TableValuedAlias,
    Text,
    and_,
    bindparam,
    cast,
    func,
    literal_column,
    not_,
    select,
    true,
    union_all,
)
from sqlalchemy.dialects.postgresql import BIT

from wellkept.access.sight import Clause, sees
from wellkept.access.view import View
from wellkept.search.passages import lane_of
from wellkept.search.postgres.pool import packed
from wellkept.search.selection import Selection
from wellkept.storage.postgres_setup import UNGRAPHED
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.passages import passages

Statement = Select[*tuple[Any, ...]]

_FOUND = passages.c["id", "place", "terms", "encoder", "vector"]
_WORDS = func.wellkept_words(*passages.c["org_id", "space_id", "lane", "terms"], type_=ARRAY(Integer))
_DISTANCE = literal_column("passages.signs").op("<~>")(cast(bindparam("signs", type_=Text), BIT(varying=True)))
_IN_GRAPH = passages.c.id > literal_column(str(UNGRAPHED))
_MOST, _ZERO = bindparam("most", type_=Integer), literal_column("0", Integer)
_ENCODER = func.coalesce(passages.c.encoder, literal_column("-1"))


def filled_spaces(view: View) -> Statement:
    return select(*spaces.c["id", "last_passage", "generation"]).where(
        spaces.c.org_id == view.org_id, spaces.c.id.in_(list(view.spaces)), spaces.c.last_passage > 0
    )


def everything(view: View, selection: Selection, space_ids: Sequence[str], encoder_tag: int) -> Statement:
    """Every visible passage of some small spaces, from one pass over their entries and one over their passages."""
    visible = select(entries.c.id).where(*_entries_in(view, selection, space_ids), _passes(view, selection, space_ids))
    rows = select(*_FOUND).where(
        passages.c.org_id == view.org_id,
        passages.c.space_id.in_(space_ids),
        passages.c.lane.in_(sorted({lane_of(kind) for kind in selection.kinds})),
        and_(selection.of_passages(), passages.c.entry_id.in_(visible)).is_(True),
    )
    return packed(rows.subquery(), encoder_tag)


class LaneStatements:
    """For one lane of a large space. `selection` has only the kinds of that lane."""

    def __init__(self, view: View, selection: Selection, space_id: str, lane: int, encoder_tag: int) -> None:
        self._view, self._selection, self._space_id, self._encoder_tag = view, selection, space_id, encoder_tag
        self._tag = literal_column(str(encoder_tag), Integer)
        self._in_space = and_(passages.c.org_id == view.org_id, passages.c.space_id == space_id)
        self._in_lane = and_(self._in_space, passages.c.lane == lane)
        self._passes = _passes(view, selection, [space_id])
        its_entry = and_(entries.c.org_id == passages.c.org_id, entries.c.id == passages.c.entry_id)
        passes = select(self._passes).where(its_entry).correlate(passages).scalar_subquery()
        # As one opaque condition, which the planner can only apply to the rows that an index has found.
        self._wanted = and_(self._in_lane, selection.of_passages(), passes).is_(True)

    @cached_property
    def census(self) -> Statement:
        """How many passages are visible, and how many of them lack this encoder's vectors."""
        encoder = self._visible().subquery().c.encoder
        return select(func.count(), func.count().filter(encoder.is_distinct_from(self._tag)))

    @cached_property
    def whole(self) -> Statement:
        """Every visible passage, up to :most."""
        return packed(self._visible().limit(_MOST).subquery(), self._encoder_tag)

    @cached_property
    def frequencies(self) -> Statement:
        """For each of the :probes, how many passages hold it, up to :each."""
        probes = _probes()
        count = select(func.count()).select_from(self._holding(probes).subquery()).scalar_subquery()
        return select(probes.c.words, count)

    @cached_property
    def by_words(self) -> Statement:
        return self._pool([self._by_words()])

    @cached_property
    def by_words_and_graph(self) -> Statement:
        """The last column says how many passages the graph gave. Too few means that its search gave up."""
        encoded = (passages.c.encoder == self._tag).is_(True)
        candidates = select(*_FOUND).where(encoded, self._wanted)
        graphed = candidates.where(_IN_GRAPH).order_by(_DISTANCE).limit(_MOST).cte("graphed")
        ungraphed = (
            candidates.where(self._in_space, not_(_IN_GRAPH)).order_by(_DISTANCE + _ZERO, passages.c.id).limit(_MOST)
        )
        pool = self._pool([self._by_words(), select(graphed), ungraphed])
        return pool.add_columns(select(func.count()).select_from(graphed).scalar_subquery())

    @cached_property
    def by_words_and_scan(self) -> Statement:
        rows = self._visible(_DISTANCE.label("distance")).subquery()
        nearest = select(*rows.c[tuple(column.name for column in _FOUND)]).where(rows.c.encoder == self._tag)
        return self._pool([self._by_words(), nearest.order_by(rows.c.distance, rows.c.id).limit(_MOST)])

    @cached_property
    def unencoded(self) -> Statement:
        """How many passages lack this encoder's vectors, up to :most."""
        sides = (self._tag > _ENCODER, self._tag < _ENCODER)
        found = union_all(*(select(true()).where(self._in_lane, side, self._wanted) for side in sides))
        return select(func.count()).select_from(found.limit(_MOST).subquery())

    def _visible(self, *extra: Any) -> Statement:
        """Starts from the entries, so that a narrow filter reads few passages."""
        its_passages = select(*_FOUND, *extra).where(
            passages.c.org_id == entries.c.org_id, passages.c.entry_id == entries.c.id, self._selection.of_passages()
        )
        found = its_passages.correlate(entries).offset(_ZERO).lateral()
        within = _entries_in(self._view, self._selection, [self._space_id])
        return select(found).select_from(entries.join(found, true())).where(*within, self._passes)

    def _holding(self, probes: TableValuedAlias) -> Statement:
        holds = _WORDS.op("@>", is_comparison=True)(cast(probes.c.words, ARRAY(Integer)))
        return select(*_FOUND).where(holds, self._wanted).correlate(probes).limit(bindparam("each"))

    def _by_words(self) -> Statement:
        """For each of the :probes, which is a set of words, up to :each passages that hold them all."""
        probes = _probes()
        found = self._holding(probes).lateral()
        return select(found).select_from(probes.join(found, true()))

    def _pool(self, sources: Sequence[Statement]) -> Statement:
        return packed(union_all(*sources).subquery(), self._encoder_tag)


def _entries_in(view: View, selection: Selection, space_ids: Sequence[str]) -> list[Clause]:
    kinds = sorted(selection.kinds)
    return [entries.c.org_id == view.org_id, entries.c.space_id.in_(space_ids), entries.c.kind.in_(kinds)]


def _passes(view: View, selection: Selection, space_ids: Sequence[str]) -> Clause:
    """`sees` and the filters, with only these spaces' openings, so that it stays short however many there are."""
    here = replace(view, openings=tuple(each for each in view.openings if each.space_id in space_ids), _cache={})
    return and_(sees(here), selection.of_entries()).is_(True)


def _probes() -> TableValuedAlias:
    return func.unnest(bindparam("probes", type_=ARRAY(Text))).table_valued("words").render_derived()
