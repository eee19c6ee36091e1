"""The doctor's checks of one space: its counters, and each entry against its revisions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from wellkept.entries.caller import Core
from wellkept.entries.change import Content
from wellkept.entries.markdown.link_upkeep import targets_of
from wellkept.maintenance.findings import Findings
from wellkept.maintenance.reindexing import passages_of, reindex
from wellkept.maintenance.store_checks import start_generation
from wellkept.search.indexing import ENCODE_JOB, queue_encoding
from wellkept.search.traits import describe
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.jobs import jobs
from wellkept.storage.schema.links import links
from wellkept.storage.schema.passages import passages
from wellkept.types.ids import digest
from wellkept.types.vocabulary import Kind

_STEP = 200
_REPEATED = ("key", "path", "tags", "metadata", "at", "expires", "parent_id")


def check_space(core: Core, space: Any, findings: Findings, rebuild: bool) -> Iterator[int]:
    """`space` has its organization's `label`. Yields how many entries each step has checked."""
    _check_counters(core, space, findings)
    ordered = select(entries).filter_by(org_id=space.org_id, space_id=space.id)
    with core.database.read() as conn:
        kinds = conn.scalars(ordered.with_only_columns(entries.c.kind).distinct()).all()
    for kind in kinds:
        step, last = ordered.filter_by(kind=kind).order_by(entries.c.id).limit(_STEP), ""
        while True:
            with core.database.read() as conn:
                if not (rows := conn.execute(step.where(entries.c.id > last)).all()):
                    break
                broken, drifted, unindexed = _compare(conn, space.org_id, rows)
            findings.damaged("Entries have a revision that is missing or altered", broken)
            restate = findings.derived("Entries differ from their current revision", drifted)
            cut_again = (
                unindexed if findings.derived("Entries have missing or stale passages or links", unindexed) else []
            )
            if rebuild:
                cut_again = [row.id for row in rows if row.id not in broken]
            if restate or cut_again:
                with core.database.write(space.label, exclusive=True) as conn:
                    start_generation(conn, space.org_id, space.id)
                    _restate(conn, space.org_id, drifted if restate else [])
                    reindex(conn, core.searcher.encoder, space.org_id, space.id, cut_again)
            last = rows[-1].id
            yield len(rows)
    _check_encodings(core, space, findings)


def _compare(conn: Connection, org_id: str, rows: Sequence[Any]) -> tuple[list[str], list[str], list[str]]:
    """The ids of the entries whose revisions, whose repeated columns, and whose passages or links are wrong."""
    by_id = {row.id: row for row in rows}
    held = defaultdict(list)
    current = select(passages).where(passages.c.org_id == org_id, passages.c.entry_id.in_(by_id))
    for row in conn.execute(current.where(passages.c.retired_at.is_(None))):
        held[row.entry_id].append(row)
    linked = defaultdict(set)
    for row in conn.execute(select(links).where(links.c.org_id == org_id, links.c.entry_id.in_(by_id))):
        linked[row.entry_id].add(row.target)
    versions: dict[str, list[int]] = defaultdict(list)
    altered, seen, drifted, unindexed = set(), set(), [], []
    history = select(revisions).where(revisions.c.org_id == org_id, revisions.c.entry_id.in_(by_id))
    for revision in conn.execute(history.execution_options(yield_per=64)):
        entry = by_id[revision.entry_id]
        if revision.digest != digest(revision.text):
            altered.add(entry.id)
        if revision.state == "applied":
            versions[entry.id].append(revision.version)
        if revision.id != entry.revision_id or entry.id in altered:
            continue
        seen.add(entry.id)
        if any(getattr(entry, name) != value for name, value in _repeated(revision).items()):
            drifted.append(entry.id)
        if entry.status == "active" and (
            not _passages_match(held[entry.id], entry.kind, revision)
            or (entry.kind == "note" and linked[entry.id] != targets_of(revision.text))
        ):
            unindexed.append(entry.id)
    broken = [
        row.id
        for row in rows
        if row.id in altered or row.id not in seen or sorted(versions[row.id]) != list(range(1, row.version + 1))
    ]
    return broken, sorted(set(drifted) - set(broken)), sorted(set(unindexed) - set(broken))


def _passages_match(rows: Sequence[Any], kind: Kind, revision: Any) -> bool:
    # Some terms are dates, which count from the day on which the passage was first written.
    written = {(row.digest, row.start): row.created_at for row in rows}
    expected = Counter(
        (p.digest, p.start, p.lead, p.text, *describe(p, kind, written.get((p.digest, p.start), revision.created_at)))
        for p in passages_of(kind, revision)
    )
    return expected == Counter((row.digest, row.start, row.lead, row.text, row.terms, row.traits) for row in rows)


def _repeated(revision: Any) -> dict[str, Any]:
    return {name: getattr(revision, name) for name in _REPEATED} | {"path_key": Content.of(revision).path_key}


def _restate(conn: Connection, org_id: str, entry_ids: Sequence[str]) -> None:
    current = select(entries.c.revision_id).where(entries.c.org_id == org_id, entries.c.id.in_(entry_ids))
    for row in conn.execute(select(revisions).where(revisions.c.org_id == org_id, revisions.c.id.in_(current))).all():
        conn.execute(entries.update().filter_by(org_id=org_id, id=row.entry_id).values(_repeated(row)))


def _check_counters(core: Core, space: Any, findings: Findings) -> None:
    with core.database.read() as conn:
        wrong = bool(_corrected_counters(conn, space))
    if findings.derived("Spaces have wrong counters", [space.id] * wrong):
        with core.database.write(space.label, exclusive=True) as conn:
            start_generation(conn, space.org_id, space.id)
            if corrected := _corrected_counters(conn, space):
                conn.execute(spaces.update().filter_by(org_id=space.org_id, id=space.id).values(corrected))


def _corrected_counters(conn: Connection, space: Any) -> dict[str, int]:
    def of(table: Any, *figures: ColumnElement[int]) -> list[int]:
        here = (table.c.org_id == space.org_id, table.c.space_id == space.id)
        return [figure or 0 for figure in conn.execute(select(*figures).where(*here)).one()]

    held = conn.execute(select(spaces).filter_by(org_id=space.org_id, id=space.id)).first()
    if held is None:
        return {}
    count, entry_seq = of(entries, func.count(), func.max(entries.c.seq))
    last_passage, passage_seq = of(passages, func.max(passages.c.id), func.max(passages.c.seq))
    right = {
        "entry_count": count,
        "seq": max(held.seq, entry_seq, passage_seq),
        "last_passage": max(held.last_passage, last_passage),
    }
    return {name: value for name, value in right.items() if value != getattr(held, name)}


def _check_encodings(core: Core, space: Any, findings: Findings) -> None:
    encoder = core.searcher.encoder
    stale = select(passages.c.id).filter_by(org_id=space.org_id, space_id=space.id)
    stale = stale.where(passages.c.encoder.is_distinct_from(encoder.tag))
    queued = select(jobs.c.id).filter_by(org_id=space.org_id, subject=space.id, kind=ENCODE_JOB)
    with core.database.read() as conn:
        forgotten = encoder.enabled and conn.scalar(
            select(stale.exists() & ~queued.where(jobs.c.state != "failed").exists())
        )
    if findings.derived("Spaces have passages that nothing is going to encode", [space.id] if forgotten else []):
        with core.database.write(space.label) as conn:
            queue_encoding(conn, space.org_id, space.id)
