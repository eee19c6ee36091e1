"""Setting retention rules and legal holds, and the job that deletes what a rule says must go."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Table, and_, exists, func, select

from wellkept.access import audit
from wellkept.access.administration import managed_space, require_admin
from wellkept.access.view import View
from wellkept.entries import erase, read, report_erasure, retention
from wellkept.entries.caller import Caller, Core
from wellkept.entries.writing.secrets import refuse_secrets
from wellkept.governance import people
from wellkept.governance.housekeeping import drop_empty_conversations, operator_of
from wellkept.storage import jobs
from wellkept.storage.jobs import Job
from wellkept.storage.schema.access import principals, spaces
from wellkept.storage.schema.company import studies
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.retention import holds, retention_rules
from wellkept.types.errors import Invalid, NotFound
from wellkept.types.governance import Hold, RetainedKind, RetentionRule
from wellkept.types.ids import new_id, now
from wellkept.types.vocabulary import BEHAVIOUR

JOB = "retention"
_EVERY = timedelta(hours=6)
_STEP = 5_000


def set_rule(
    conn: Connection, view: View, space: str | None, kind: RetainedKind | None, keep: int | None, delete: int | None
) -> RetentionRule:
    """Replaces the rule for the same space and kind."""
    require_admin(view)
    if keep is None and delete is None:
        raise Invalid("Give keep_days, delete_days or both.")
    if keep is not None and delete is not None and delete < keep:
        raise Invalid("delete_days is less than keep_days. Nothing can be deleted before it has been kept.")
    covered = None if space is None else managed_space(conn, view, space)
    key = {"org_id": view.org_id, "space_id": covered and covered.id, "kind": kind}
    rule = RetentionRule(new_id(), covered.slug if covered else None, kind, keep, delete)
    conn.execute(retention_rules.delete().filter_by(**key))
    conn.execute(
        retention_rules.insert().values(id=rule.id, keep_days=keep, delete_days=delete, created_at=now(), **key)
    )
    _changed(conn, view, "retention.set", rule.id)
    return rule


def list_rules(conn: Connection, view: View) -> list[RetentionRule]:
    require_admin(view)
    rules = retention_rules
    named = select(rules, spaces.c.slug).outerjoin(
        spaces, and_(spaces.c.org_id == rules.c.org_id, spaces.c.id == rules.c.space_id)
    )
    rows = conn.execute(named.where(rules.c.org_id == view.org_id).order_by(rules.c.id))
    return [RetentionRule(row.id, row.slug, row.kind, row.keep_days, row.delete_days) for row in rows]


def remove_rule(conn: Connection, view: View, rule_id: str) -> None:
    _remove(conn, view, retention_rules, rule_id, "retention.remove")


def place_hold(
    conn: Connection, view: View, reason: str, space: str | None, user: str | None, entry: str | None
) -> Hold:
    require_admin(view)
    view.limits.check("fact", len(reason))
    refuse_secrets(reason, "reason")
    if not reason.strip() or sum(name is not None for name in (space, user, entry)) > 1:
        raise Invalid("Give a reason, and at most one of a space, a user and an entry. With none, all is held.")
    target, target_id = "organization", view.org_id
    if space is not None:
        target, target_id = "space", managed_space(conn, view, space).id
    elif user is not None:
        target, target_id = "person", people.existing(conn, view, user).id
    elif entry is not None:
        target, target_id = "entry", read.find(conn, view, entry, archived=True).id
    hold_id = new_id()
    row = {"org_id": view.org_id, "id": hold_id, "target": target, "target_id": target_id, "reason": reason}
    conn.execute(holds.insert().values(created_at=now(), **row))
    _changed(conn, view, "hold.place", hold_id)
    return next(hold for hold in list_holds(conn, view) if hold.id == hold_id)


def list_holds(conn: Connection, view: View) -> list[Hold]:
    require_admin(view)
    found = select(
        holds, func.coalesce(spaces.c.slug, principals.c.label, holds.c.target_id).label("name")
    ).select_from(holds)
    for table in (spaces, principals):
        found = found.outerjoin(table, and_(table.c.org_id == holds.c.org_id, table.c.id == holds.c.target_id))
    return [
        Hold(
            row.id, row.target, view.actor.org if row.target == "organization" else row.name, row.reason, row.created_at
        )
        for row in conn.execute(found.where(holds.c.org_id == view.org_id).order_by(holds.c.id))
    ]


def release_hold(conn: Connection, view: View, hold_id: str) -> None:
    _remove(conn, view, holds, hold_id, "hold.release")


def sweep_job(core: Core, job: Job) -> None:
    caller = operator_of(core, job.org_id)
    deleting = select(retention_rules).where(retention_rules.c.org_id == job.org_id, retention_rules.c.delete_days > 0)
    with core.database.write() as conn:
        # Queued first, so that one failed sweep doesn't end them all.
        if rules := conn.execute(deleting).all():
            jobs.enqueue(conn, job.org_id, JOB, job.org_id, run_at=now() + _EVERY)
    erased = False
    for rule in rules:
        after = ""
        while True:
            with caller.writing() as (conn, view):
                if conn.execute(deleting.where(retention_rules.c.id == rule.id)).first() is None:
                    break
                if not (rows := _due(conn, rule, after)):
                    break
                after, kept = rows[-1].id, {each.id for each in retention.blocked(conn, view, rows)}
                going = [row for row in rows if row.id not in kept]
                # The person who is named in the audit log would be the owner, who did nothing.
                erase.erase_rows(conn, replace(view, person_id=None), going, block=False)
                drop_empty_conversations(conn, job.org_id, going)
                erased |= bool(going)
        if "document" in retention.kinds_of(rule):
            erased |= _sweep_reports(caller, rule)
    if erased:
        erase.finish_erasing(core)


def _sweep_reports(caller: Caller, rule: Any) -> bool:
    dated = func.coalesce(studies.c.completed_at, studies.c.started_at)
    due = select(studies).filter_by(org_id=rule.org_id, kind="research")
    due = due.where(dated < now() - timedelta(days=rule.delete_days))
    due = due.where(exists().where(retention_rules.c.org_id == rule.org_id, retention_rules.c.id == rule.id))
    with caller.writing() as (conn, view):
        rows = conn.execute(due.filter_by(space_id=rule.space_id) if rule.space_id else due).all()
        going = [row for row in rows if not report_erasure.blocked(conn, view, row)]
        for row in going:
            report_erasure.erase_report(conn, replace(view, person_id=None), row)
    return bool(going)


def _due(conn: Connection, rule: Any, after: str) -> Sequence[Any]:
    filed = entries.alias("filed")
    due = (
        select(*entries.c["id", "space_id", "kind", "conversation_id", "updated_at"])
        .where(entries.c.org_id == rule.org_id, entries.c.id > after)
        .where(entries.c.updated_at < now() - timedelta(days=rule.delete_days))
        # Instructions and skills don't grow stale by being left alone, and a note stays while facts are filed under it.
        .where(entries.c.kind.in_(sorted(retention.kinds_of(rule) - BEHAVIOUR)))
        .where(~exists().where(filed.c.org_id == entries.c.org_id, filed.c.parent_id == entries.c.id))
    )
    due = due.where(entries.c.space_id == rule.space_id) if rule.space_id else due
    return conn.execute(due.order_by(entries.c.id).limit(_STEP)).all()


def _remove(conn: Connection, view: View, table: Table, row_id: str, action: str) -> None:
    require_admin(view)
    if not conn.execute(table.delete().filter_by(org_id=view.org_id, id=row_id)).rowcount:
        raise NotFound("There is no such rule or hold. List them to see their ids.")
    _changed(conn, view, action, row_id)


def _changed(conn: Connection, view: View, action: str, target_id: str) -> None:
    audit.record(conn, view, action, target_id)
    jobs.enqueue(conn, view.org_id, JOB, view.org_id)
