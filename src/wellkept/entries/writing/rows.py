"""The rows of one batch, gathered so that each table gets one statement."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Executable, Select, and_, bindparam, select

from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.entries.change import Change, Content
from wellkept.entries.markdown import frontmatter
from wellkept.storage.schema.access import audit
from wellkept.storage.schema.entries import entries, evidence, revisions
from wellkept.types.ids import new_id
from wellkept.types.text import one_line

_UPDATE_ENTRY = entries.update().where(entries.c.org_id == bindparam("org"), entries.c.id == bindparam("entry"))
_APPROVE = revisions.update().where(revisions.c.org_id == bindparam("org"), revisions.c.id == bindparam("revision"))
_INSERT = {table.name: table.insert() for table in (entries, revisions, evidence, audit)}
# Updates go first, since they may free a path or a key that an insert takes.
_ORDER = (_UPDATE_ENTRY, _APPROVE, *_INSERT.values())


class Rows:
    def __init__(self, view: View, caller: Caller, at: datetime) -> None:
        self._view, self._caller, self._at = view, caller, at
        self._rows: dict[Executable, list[dict[str, Any]]] = defaultdict(list)
        self.audit = self._rows[_INSERT["audit"]]

    def flush(self, conn: Connection) -> bool:
        for statement in _ORDER:
            if rows := self._rows[statement]:
                conn.execute(statement, rows)
        return bool(self.audit)

    def revise(self, change: Change, entry_id: str, version: int) -> str:
        if change.approves is None:
            return self._revision(change, entry_id, "applied", version, None, None)
        decision = {"state": "applied", "version": version, "reviewer_id": self._view.person_id, "decided_at": self._at}
        self._rows[_APPROVE].append({"org": self._view.org_id, "revision": change.approves} | decision)
        return change.approves

    def propose(self, change: Change, entry_id: str, base_version: int, confirmer_id: str | None) -> str:
        return self._revision(change, entry_id, "pending", None, base_version, confirmer_id)

    def same_proposal(self, change: Change) -> Select[*tuple[Any, ...]]:
        """Finds this author's identical proposal, so that a retry doesn't fill the inbox."""
        view, content, columns = self._view, change.content, revisions.c
        return (
            select(columns.id, columns.entry_id)
            .join(entries, and_(entries.c.org_id == columns.org_id, entries.c.id == columns.entry_id))
            .where(columns.org_id == view.org_id, columns.state == "pending", columns.base_version.is_not(None))
            .where(columns.digest == content.digest, columns.action == change.action)
            .where(columns.person_id == view.person_id, columns.agent_id == view.agent_id)
            .where(columns.base_version == (change.base.version if change.base else 0))
            .where(entries.c.id == change.base.id if change.base else entries.c.space_id == change.space.id)
            .where(entries.c.kind == change.kind)
            .add_columns(*columns["text", "key", "path", "tags", "metadata", "at", "expires", "parent_id", "details"])
        )

    def set_entry(
        self,
        change: Change,
        entry_id: str,
        revision_id: str,
        version: int,
        status: str,
        identity: str | None,
        seq: int,
        position: int | None,
    ) -> None:
        row = _content_columns(change.content) | {
            "status": status,
            "version": version,
            "revision_id": revision_id,
            "seq": seq,
            "identity": identity,
            "path_key": change.content.path_key,
            "description": _description(change),
            "updated_at": self._at,
        }
        if change.base is not None:
            self._rows[_UPDATE_ENTRY].append(row | {"org": self._view.org_id, "entry": entry_id})
            return
        row |= {"org_id": self._view.org_id, "id": entry_id, "space_id": change.space.id, "kind": change.kind}
        row |= {"conversation_id": change.conversation_id, "position": position, "created_at": self._at}
        self._rows[_INSERT["entries"]].append(row)

    def _revision(
        self, change: Change, entry_id: str, state: str, version: int | None, base: int | None, confirmer: str | None
    ) -> str:
        view, caller, revision_id = self._view, self._caller, new_id()
        source = change.source or caller.source
        key = {"org_id": view.org_id, "entry_id": entry_id}
        self._rows[_INSERT["revisions"]].append(
            key
            | _content_columns(change.content)
            | {
                "id": revision_id,
                "version": version,
                "state": state,
                "action": change.action,
                "text": change.content.text,
                "digest": change.content.digest,
                "details": change.content.details or None,
                "origin": caller.origin,
                "person_id": view.person_id,
                "agent_id": view.agent_id,
                "run_id": view.actor.run,
                "source_kind": source and source.kind,
                "source_ref": source and source.ref,
                "idempotency_key": caller.once and caller.once.key,
                "reason": change.reason,
                "base_version": base,
                "confirmer_id": confirmer,
                "created_at": self._at,
            }
        )
        self._rows[_INSERT["evidence"]] += [
            key
            | {"revision_id": revision_id, "number": number}
            | {"cited_id": cited.id, "cited_version": cited.version, "quote": cited.quote}
            for number, cited in enumerate(change.evidence)
        ]
        return revision_id


def _content_columns(content: Content) -> dict[str, Any]:
    return {
        "key": content.key,
        "path": content.path,
        "tags": list(content.tags) or None,
        "metadata": content.metadata or None,
        "at": content.at,
        "expires": content.expires,
        "parent_id": content.parent_id,
    }


def _description(change: Change) -> str | None:
    if given := change.content.details.get("description"):
        return one_line(given, 1_024)
    return frontmatter.describe(change.content.text) if change.kind in ("note", "skill") else None
