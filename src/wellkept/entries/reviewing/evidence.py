"""Evidence: checked against its source when it is cited, and shown only to those who may read that source."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, and_, select

from wellkept.access.sight import ever_saw, live
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import entries, evidence, revisions
from wellkept.types.behaviour import EvidenceInput
from wellkept.types.errors import Invalid
from wellkept.types.proposals import Cited
from wellkept.types.records import Evidence

ERASED = Evidence("", 0)
"""Takes the place of evidence whose source was erased."""

_MOST = 50
_then = revisions.alias("then_")


def cite(conn: Connection, view: View, given: Sequence[EvidenceInput]) -> list[Evidence]:
    if len(given) > _MOST:
        raise Invalid(f"Cite at most {_MOST} pieces of evidence, not {len(given):,}.")
    found = []
    for number, each in enumerate(given, 1):
        source, quote = read.find(conn, view, each["id"]), each.get("quote") or ""
        read.expect_version(source, each.get("version"))
        view.limits.check("fact", len(quote))
        if not is_quoted(quote, source.text):
            raise Invalid(f"The quote of evidence {number} is not in that {source.kind}. Copy it exactly.")
        found.append(Evidence(source.id, source.version, quote))
    return found


def is_quoted(quote: str, text: str) -> bool:
    return quote in text or " ".join(quote.split()) in " ".join(text.split())


def of_revisions(conn: Connection, view: View, revision_ids: Sequence[str]) -> dict[str, list[Evidence]]:
    found: dict[str, list[Evidence]] = defaultdict(list)
    ordered = select(evidence).filter_by(org_id=view.org_id).order_by(evidence.c.number)
    for some in chunks(revision_ids):
        for row in conn.execute(ordered.where(evidence.c.revision_id.in_(some))):
            found[row.revision_id].append(Evidence(row.cited_id, row.cited_version, row.quote))
    return found


def of_claims(conn: Connection, view: View, details: dict[str, Any]) -> dict[str, list[Evidence]]:
    """By claim id, given each claim's `details`.

    Those name the set of evidence, so a claim that is corrected, restored or rolled back still rests on it.
    """
    citing = (
        select(*revisions.c["id", "entry_id", "details"])
        .where(revisions.c.org_id == view.org_id, revisions.c.version.is_not(None))
        .order_by(revisions.c.version)
    )
    rows = [row for some in chunks(list(details)) for row in conn.execute(citing.where(revisions.c.entry_id.in_(some)))]
    cited = of_revisions(conn, view, [row.id for row in rows if row.details == details[row.entry_id]])
    return defaultdict(list, {row.entry_id: cited[row.id] for row in rows if row.id in cited})


class Sources:
    """What has become of the sources of some evidence."""

    def __init__(self, conn: Connection, view: View, cited: Sequence[Evidence]) -> None:
        self._view = view
        versions = (
            select(*entries.c["id", "kind", "space_id", "path"], _then.c.version.label("cited"))
            .add_columns(live().label("live"), ever_saw(view).label("readable"))
            # A move makes a new version too, and changes nothing that was cited.
            .add_columns((_then.c.digest == revisions.c.digest).label("same"))
            .join_from(entries, revisions, read.CURRENT_REVISION)
            .join(_then, and_(_then.c.org_id == entries.c.org_id, _then.c.entry_id == entries.c.id))
            .where(entries.c.org_id == view.org_id)
        )
        self._rows = {
            (row.id, row.cited): row
            for some in chunks(cited)
            for row in conn.execute(
                versions.where(entries.c.id.in_({c.id for c in some}), _then.c.version.in_({c.version for c in some}))
            )
        }

    def holds(self, cited: Evidence) -> bool:
        row = self._rows.get((cited.id, cited.version))
        return row is not None and bool(row.live and row.same)

    def seen(self, cited: Evidence) -> Cited:
        row = self._rows.get((cited.id, cited.version))
        if row is not None and not row.readable:
            return Cited("private")
        if row is None or (not row.live and self._view.agent_id):
            return Cited("removed")
        path = row.path and self._view.show_path(row.space_id, row.path)
        state = "removed" if not row.live else "current" if row.same else "changed"
        return Cited(state, row.id, cited.version, row.kind, path, cited.quote)  # type: ignore[arg-type]
