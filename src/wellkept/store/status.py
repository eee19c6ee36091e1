"""The state of a whole store, for whoever runs it."""

from sqlalchemy import and_, case, func, select

from wellkept.entries.caller import Core
from wellkept.storage.migrate import FORMAT
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.jobs import jobs
from wellkept.types.ids import now
from wellkept.types.status import StoreStatus


def status_of(core: Core) -> StoreStatus:
    encoder = core.searcher.encoder
    encoder.ready()
    later = and_(jobs.c.state == "queued", jobs.c.run_at > now())
    states = select(case((later, "scheduled"), else_=jobs.c.state).label("state")).subquery()
    with core.database.read() as conn:
        counts = dict(conn.execute(select(states.c.state, func.count()).group_by(states.c.state)).all())
        total = int(conn.scalar(select(func.sum(spaces.c.entry_count))) or 0)
    counts = {state: counts.get(state, 0) for state in ("queued", "running", "scheduled", "failed")}
    return StoreStatus(core.database.location, FORMAT, encoder.name, encoder.problem, total, counts)
