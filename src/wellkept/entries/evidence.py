"""Evidence: checked against its source when it is cited, and shown only to those who may read that source."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from wellkept.access.sight import ever_saw, live
from wellkept.access.view import View
from wellkept.entries import read
from wellkept.storage.schema.entries import entries
from wellkept.types.proposals import Cited
from wellkept.types.records import Evidence


def as_seen(conn: Connection, view: View, evidence: Sequence[Evidence]) -> list[Cited]:
    if not evidence:
        return []
    sources = select(*entries.c["id", "kind", "version", "space_id", "path"], live().label("live")).where(
        entries.c.org_id == view.org_id,
        entries.c.id.in_({cited.id for cited in evidence}),
        read.point_lookup(ever_saw(view)),
    )
    rows = {row.id: row for row in conn.execute(sources)}

    def seen(cited: Evidence) -> Cited:
        if (row := rows.get(cited.id)) is None:
            return Cited("private")
        path = row.path and view.show_path(row.space_id, row.path)
        if row.live:
            same = row.version == cited.version
            return Cited("current" if same else "changed", row.id, cited.version, row.kind, path, cited.quote)
        return (
            Cited("removed") if view.agent_id else Cited("removed", row.id, cited.version, row.kind, path, cited.quote)
        )

    return [seen(cited) for cited in evidence]
