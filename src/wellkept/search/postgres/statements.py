"""The first stage's SQL. Each statement has the access predicate and the filters inside any LIMIT.

Each is written so that it has one sensible plan. Statistics describe a whole table, and say little about one space.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlalchemy import (
    ARRAY,
    Boolean,
    FromClause,
    Integer,
    LargeBinary,
    Select,
    Text,
    and_,
    any_,
    bindparam,
    case,
    cast,
    column,
    func,
    literal_column,
    not_,
    or_,
    select,
    true,
    union_all,
    values,
)
from sqlalchemy.dialects.postgresql import BIT

from wellkept.access.sight import Clause, in_doubt, of_kinds, sees, wholly_open
from wellkept.access.view import View
from wellkept.search.candidates import MOMENT
from wellkept.search.passages import kinds_in, lane_of
from wellkept.search.postgres.pool import joined, packed
from wellkept.search.postgres.spaces import all_small
from wellkept.search.selection import Selection
from wellkept.storage.postgres_setup import UNGRAPHED, VECTOR_SIGNS
from wellkept.storage.prepared import Prepared
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.passages import passages

Statement = Select[*tuple[Any, ...]]

SAMPLED = 8
"""A census reads one passage in this many. Their own text decides which, so nothing unreadable can."""

_MOST_IN_DOUBT = 1_000
_COLUMNS = ("id", "place", "terms", "encoder", "signs")
_FOUND = (*passages.c[_COLUMNS[:-1]], literal_column(VECTOR_SIGNS, LargeBinary).label("signs"))
_WORDS = func.wellkept_words(*passages.c["org_id", "space_id", "lane", "terms"], type_=ARRAY(Integer))
# As a subquery, the text is read once instead of for each row.
_SIGNS = select(cast(bindparam("signs", type_=Text), BIT(varying=True))).scalar_subquery()
_DISTANCE = literal_column("passages.signs").op("<~>")(_SIGNS)
_IN_GRAPH = passages.c.id > literal_column(str(UNGRAPHED))
_MOST, _ZERO = bindparam("most", type_=Integer), literal_column("0", Integer)
_ENCODER = func.coalesce(passages.c.encoder, literal_column("-1"))


def everything(view: View, selection: Selection, space_ids: Sequence[str], encoder_tag: int) -> Prepared:
    """Every visible passage of some small spaces, from one pass over their entries and one over their passages.

    If they were only :guessed to be small, and one has grown large, it reads nothing.
    """
    visible = select(entries.c.id).where(*_entries_in(view, selection, space_ids), _passes(view, selection, space_ids))
    # An array hides their number. A planner that expected too many to hash would compare each with each passage.
    listed = select(func.unnest(func.array(visible.scalar_subquery())))
    rows = select(*_FOUND).where(
        or_(not_(bindparam("guessed", type_=Boolean)), all_small(view, space_ids)),
        passages.c.org_id == view.org_id,
        passages.c.space_id.in_(space_ids),
        passages.c.lane.in_(sorted({lane_of(kind) for kind in selection.kinds})),
        and_(selection.of_passages(), passages.c.entry_id.in_(listed)).is_(True),
    )
    return Prepared(packed(rows.subquery(), encoder_tag))


class LaneStatements:
    """For one lane of a large space. `selection` has only the kinds of that lane."""

    def __init__(self, view: View, selection: Selection, space_id: str, lane: int, encoder_tag: int) -> None:
        self._view, self._selection, self._space_id, self.encoder_tag = view, selection, space_id, encoder_tag
        self._tag = literal_column(str(encoder_tag), Integer)
        self._in_space = and_(passages.c.org_id == view.org_id, passages.c.space_id == space_id)
        self._in_lane = and_(self._in_space, passages.c.lane == lane)
        self._passes = _passes(view, selection, [space_id])
        its_entry = and_(entries.c.org_id == passages.c.org_id, entries.c.id == passages.c.entry_id)
        looked_up = select(self._passes).where(its_entry).correlate(passages).scalar_subquery()
        passes = or_(*_surely_passes(view, selection, space_id, lane), looked_up)
        # As one opaque condition, which the planner can only apply to the rows that an index has found.
        self._wanted = and_(self._in_lane, selection.of_passages(), passes).is_(True)

    @cached_property
    def census(self) -> Prepared:
        """How many passages are visible, how many lack this encoder's vectors, and a sample's dates and terms."""
        rows = self._visible(passages.c.digest, MOMENT.label("moment")).subquery().c
        sampled = rows.digest.op("&")(literal_column(str(SAMPLED - 1))) == _ZERO
        header = func.byteacat(func.int8send(rows.moment), func.int4send(func.length(rows.terms)))
        unencoded = func.count().filter(rows.encoder.is_distinct_from(self._tag))
        sample = (joined(case((sampled, each))) for each in (header, rows.terms))
        return Prepared(select(func.count(), unencoded, *sample))

    @cached_property
    def ungraphed(self) -> Prepared:
        """The id and signs of each passage that the graph leaves out, visible or not."""
        encoded = (passages.c.encoder == self._tag).is_(True)
        return Prepared(select(passages.c.id, _FOUND[-1]).where(self._in_space, not_(_IN_GRAPH), encoded))

    @cached_property
    def whole(self) -> Prepared:
        """Every visible passage, up to :most."""
        return Prepared(packed(self._visible().limit(_MOST).subquery(), self.encoder_tag))

    @cached_property
    def by_words(self) -> Prepared:
        """For each of the :probes, which is a set of words, passages that hold them all, up to its one of :limits.

        A fourth column says how many passages of the lane lack this encoder's vectors, up to :counted.
        """
        lists = bindparam("probes", type_=Text).cast(ARRAY(Text)), bindparam("limits", type_=Text).cast(ARRAY(Integer))
        probes = func.unnest(*lists).table_valued("words", "most").render_derived()
        holds = _WORDS.op("@>", is_comparison=True)(cast(probes.c.words, ARRAY(Integer)))
        found = select(*_FOUND).where(holds, self._wanted).correlate(probes).limit(probes.c.most).lateral()
        rows = select(found).select_from(probes.join(found, true())).subquery()
        return Prepared(packed(rows, self.encoder_tag).add_columns(self._unencoded().scalar_subquery()))

    @cached_property
    def by_graph(self) -> Prepared:
        """The :most nearest to :signs. A fourth column says how many the graph gave: too few, and it gave up.

        :distances has a byte for each id that the graph leaves out. That passage is at least so far away.
        """
        encoded = (passages.c.encoder == self._tag).is_(True)
        with_distance = select(*_FOUND, _DISTANCE.label("distance"))
        found = with_distance.where(_IN_GRAPH, encoded, self._wanted).order_by(_DISTANCE).limit(_MOST).cte("graphed")
        # Few can be as near as what the graph found, and only those are read.
        ids = func.generate_series(_ZERO, literal_column(str(UNGRAPHED))).column_valued("id")
        farthest = select(func.max(found.c.distance)).scalar_subquery()
        near = select(ids).where(func.get_byte(bindparam("distances", type_=LargeBinary), ids) <= farthest)
        is_near = passages.c.id == any_(func.array(near.scalar_subquery()))
        ungraphed = with_distance.where(self._in_space, is_near, encoded, self._wanted)
        pool = packed(_nearest(union_all(select(found), ungraphed).subquery()).subquery(), self.encoder_tag)
        return Prepared(pool.add_columns(select(func.count()).select_from(found).scalar_subquery()))

    @cached_property
    def by_scan(self) -> Prepared:
        rows = self._visible(_DISTANCE.label("distance")).subquery()
        return Prepared(packed(_nearest(rows).where(rows.c.encoder == self._tag).subquery(), self.encoder_tag))

    def _visible(self, *extra: Any) -> Statement:
        """Starts from the entries, so that a narrow filter reads few passages."""
        its_passages = select(*_FOUND, *extra).where(
            passages.c.org_id == entries.c.org_id, passages.c.entry_id == entries.c.id, self._selection.of_passages()
        )
        found = its_passages.correlate(entries).offset(_ZERO).lateral()
        within = _entries_in(self._view, self._selection, [self._space_id])
        return select(found).select_from(entries.join(found, true())).where(*within, self._passes)

    def _unencoded(self) -> Select[int]:
        # An index can find what is below and above this encoder's tag, but not what differs from it.
        bounds = values(column("low", Integer), column("high", Integer), name="bounds", literal_binds=True)
        others = bounds.data([(-1, self.encoder_tag - 1), (self.encoder_tag + 1, 2**31)])
        theirs = select(true()).where(self._in_lane, _ENCODER.between(*others.c), self._wanted)
        found = others.join(theirs.correlate(others).offset(_ZERO).lateral(), true())
        counted = select(true()).select_from(found).limit(bindparam("counted"))
        return select(func.count()).select_from(counted.subquery())


def _surely_passes(view: View, selection: Selection, space_id: str, lane: int) -> list[Clause]:
    """Looking up each passage's entry takes a quarter of the time. If few entries can fail, only they are looked up."""
    sure = wholly_open(view, space_id) & selection.kinds
    if selection.filters_entries or not sure:
        return []
    sources = in_doubt(view, space_id, sure)
    if others := kinds_in(lane) - sure:
        sources.append(select(entries.c.id).where(*_entries_in(view, Selection(others), [space_id])))
    most = literal_column(str(_MOST_IN_DOUBT), Integer)
    doubted = union_all(*sources).limit(most).cte("doubted")
    few = select(func.count() < most).select_from(doubted).scalar_subquery()
    return [and_(few, passages.c.entry_id.not_in(select(doubted)))]


def _nearest(rows: FromClause) -> Statement:
    return select(*rows.c[_COLUMNS]).order_by(rows.c.distance, rows.c.id).limit(_MOST)


def _entries_in(view: View, selection: Selection, space_ids: Sequence[str]) -> list[Clause]:
    return [entries.c.org_id == view.org_id, entries.c.space_id.in_(space_ids), of_kinds(selection.kinds)]


def _passes(view: View, selection: Selection, space_ids: Sequence[str]) -> Clause:
    """`sees` and the filters, with only these spaces' openings, so that it stays short however many there are."""
    here = replace(view, openings=tuple(each for each in view.openings if each.space_id in space_ids), _cache={})
    return and_(sees(here), selection.of_entries()).is_(True)
