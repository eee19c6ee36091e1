"""Keeps a claim from looking well founded once its evidence is erased."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.entries.reviewing.evidence import ERASED
from wellkept.storage.database import chunks
from wellkept.storage.schema.entries import evidence


def before_erasing(conn: Connection, view: View, rows: Sequence[Any]) -> None:
    """The quote and the source's id go. That there was a source stays, which flags the claim."""
    blanked = evidence.update().values(cited_id=ERASED.id, cited_version=ERASED.version, quote=ERASED.quote)
    for some in chunks([row.id for row in rows]):
        conn.execute(blanked.where(evidence.c.org_id == view.org_id, evidence.c.cited_id.in_(some)))
