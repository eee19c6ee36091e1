"""The common course of a study: find statements, then publish them and write the report in one transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.entries.change import Content, identity_of
from wellkept.entries.wording import Statements
from wellkept.learning import filing
from wellkept.learning.company import finding, topics
from wellkept.learning.company.studies import Running
from wellkept.learning.models import EXTRACTIVE, Model
from wellkept.learning.statements import Said, Statement
from wellkept.storage.schema.company import studies, study_findings
from wellkept.types.company import Consulted
from wellkept.types.errors import Unavailable
from wellkept.types.ids import now
from wellkept.types.records import Receipt, Source

_TITLES = {topic.note: topic.title for topic in topics.TOPICS}
_OFFERED, _QUERY = 12, 2_000

Outcome = tuple[str, str]
"""The id of a statement's fact, and what the run did about it."""


@dataclass(frozen=True)
class Material:
    """A page or a file. One that could not be read has no text."""

    consulted: Consulted
    source: Source
    text: str = ""


def find(running: Running, model: Model | None, brief: finding.Brief, material: Sequence[Material]) -> list[Statement]:
    core = running.starter.core
    said = [Said(each.text, speaker=brief.name, source=each.source) for each in material if each.text]
    if model is None:
        return finding.by_extraction(core, brief, said, running.check)

    def known(part: Sequence[Said]) -> dict[str, str]:
        """Only earlier findings, as they were published. A page must not get to see, or replace, anything else."""
        worker = running.check().caller(core)
        hits = filing.related_facts(worker, " ".join(each.text for each in part)[:_QUERY], _OFFERED)
        with worker.reading() as (conn, view):
            rows = read.by_ids(conn, view, [hit.id for hit in hits if (hit.key or "").startswith(brief.key_prefix)])
        return {row.id: row.text for row in rows if row.origin == "learning"}

    return finding.by_model(model, running.job.org_id, running.row.kind, brief, said, known)


def publish(
    running: Running,
    model: Model | None,
    statements: Sequence[Statement],
    material: Sequence[Material],
    questions: Sequence[str] = (),
) -> None:
    core, row, mandate = running.starter.core, running.row, running.check()
    worker, method = mandate.caller(core), model.name if model else EXTRACTIVE
    with worker.reading() as (conn, view):
        settled = _settled(conn, view, statements)
    fresh = [each for each in statements if each.text not in settled]
    # Filing passes over what some other fact says already, and the report still cites it.
    settled |= {
        each.text: (hit.id, "known")
        for each in fresh
        for hit in filing.related_facts(worker, each.text, 3)[::-1]
        if Statements([each.text]).repeated_in(hit.text)
    }
    consulted = {each.source: each.consulted for each in material}

    def report(conn: Connection, view: View, receipts: list[Receipt]) -> None:
        if running.permitted(conn, core.views.current(conn, running.starter.actor)) != mandate:
            raise Unavailable("The learning worker's mandate changed during the run. Retry the job.")
        running.job.finish(conn)
        outcomes = _outcomes(conn, view, settled, receipts)
        for number, each in enumerate(sorted(statements, key=lambda each: list(_TITLES).index(each.topic))):
            if each.text in outcomes and each.said.source:
                (entry_id, outcome), where = outcomes[each.text], consulted[each.said.source]
                place = {"org_id": row.org_id, "study_id": row.id, "number": number, "space_id": row.space_id}
                cited = {"quote": each.quote, "source": where.url or where.title, "url": where.url}
                found = {"entry_id": entry_id, "outcome": outcome, "text": each.text, "topic": _TITLES[each.topic]}
                conn.execute(study_findings.insert(), place | cited | found)
        result = {"method": method, "sources": [asdict(each.consulted) for each in material], "questions": questions}
        done = studies.update().filter_by(org_id=row.org_id, id=row.id)
        conn.execute(done.values(state="done", completed_at=now(), **result))
        audit.record(conn, view, f"{row.kind}.complete", row.id, row.space_id)

    filing.file_statements(worker, fresh, method, propose=mandate.needs_review, then=report)


def _settled(conn: Connection, view: View, statements: Sequence[Statement]) -> dict[str, Outcome]:
    """By text, those whose very quote was published before. Whoever has corrected one since is not asked again."""
    found = {}
    for statement, holder in _holders(conn, view, statements):
        versions = [holder] if holder.origin == "learning" else read.revisions_of(conn, view, holder.id)
        learned = [each for each in versions if each.origin == "learning"]
        if quoting := [each.text for each in learned if (each.details or {}).get("quote") == statement.quote]:
            found[statement.text] = holder.id, "known" if holder.text in quoting else "corrected"
    return found


def _holders(conn: Connection, view: View, statements: Sequence[Statement]) -> Iterator[tuple[Statement, Any]]:
    """The fact under each statement's key, and any that it replaced in an earlier run, which kept another key."""
    keyed = {identity_of("fact", view.home.id, Content("", each.key)) or "": each for each in statements}
    for identity, holder in read.by_identity(conn, view, list(keyed)).items():
        yield keyed[identity], holder
    quoted = {each.quote: each for each in statements}
    earlier = select(*study_findings.c["entry_id", "quote"]).filter_by(org_id=view.org_id, space_id=view.home.id)
    cited = conn.execute(earlier.where(study_findings.c.quote.in_(list(quoted))).distinct()).all()
    holders = {row.id: row for row in read.by_ids(conn, view, [entry_id for entry_id, _ in cited])}
    for entry_id, quote in cited:
        # Another company's page may have the same sentence.
        site = (quoted[quote].key or "").rpartition("/")[0] + "/"
        if entry_id in holders and (holders[entry_id].key or "").startswith(site):
            yield quoted[quote], holders[entry_id]


def _outcomes(
    conn: Connection, view: View, settled: Mapping[str, Outcome], receipts: Sequence[Receipt]
) -> dict[str, Outcome]:
    """By text. What was forgotten, erased or rejected has none."""
    alive = {row.id for row in read.by_ids(conn, view, [fact for fact, _ in settled.values()])}
    outcomes = {text: outcome for text, outcome in settled.items() if outcome[0] in alive}
    for receipt in (receipt for receipt in receipts if receipt.kind == "fact"):
        if receipt.outcome == "skipped":
            outcomes.pop(receipt.statement, None)
        else:
            outcomes[receipt.statement] = receipt.id, "proposed" if receipt.proposal else "published"
    return outcomes
