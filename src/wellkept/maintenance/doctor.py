"""Checks a whole store while it is in use, and rebuilds whatever can be derived from its revisions."""

from collections.abc import Callable

from sqlalchemy import func, select

from wellkept.entries.caller import Core
from wellkept.maintenance.entry_checks import check_space
from wellkept.maintenance.findings import Findings
from wellkept.maintenance.store_checks import check_database, check_jobs, check_references, check_schema
from wellkept.storage.schema.access import organizations, spaces
from wellkept.storage.schema.entries import entries
from wellkept.types.maintenance import Checkup


def examine(
    core: Core, *, repair: bool = True, rebuild: bool = False, progress: Callable[[int, int], None] | None = None
) -> Checkup:
    """`rebuild` cuts and encodes every entry again, even where nothing is wrong. Encoding is left to jobs."""
    database, findings, checked = core.database, Findings(repair), 0
    # Writing to a file that is damaged, or that lacks a table, could make it worse.
    if check_database(database, findings) and check_schema(database, findings):
        check_references(database, findings)
        labelled = select(organizations.c.label, spaces.c.org_id, spaces.c.id).join_from(
            spaces, organizations, organizations.c.id == spaces.c.org_id
        )
        with database.read() as conn:
            total = conn.execute(select(func.count()).select_from(entries)).scalar_one()
            every_space = conn.execute(labelled).all()
        for space in every_space:
            for count in check_space(core, space, findings, rebuild):
                checked += count
                if progress is not None:
                    progress(checked, total)
        check_jobs(database, findings)
        core.wake_worker()
    found = findings.listed()
    return Checkup(database.location, checked, found, all(each.state in ("repaired", "warning") for each in found))
