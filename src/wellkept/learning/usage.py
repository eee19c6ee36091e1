"""The daily budget of tokens. A request is paid for before it is sent, so that workers can't overspend together."""

from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Connection, func, select

from wellkept.storage.database import Database
from wellkept.storage.jobs import Later
from wellkept.storage.schema.access import organizations
from wellkept.storage.schema.learning import model_usage
from wellkept.types.ids import now
from wellkept.types.learning import LearningPolicy, ModelUsage

# Soon enough that a raised budget takes effect the same day.
_RECHECK_SECONDS = 900


@dataclass(frozen=True)
class Reservation:
    database: Database
    row: dict[str, str]
    input_tokens: int
    output_tokens: int

    def settle(self, input_tokens: int, output_tokens: int, *, failed: bool) -> None:
        difference = {"input_tokens": input_tokens - self.input_tokens}
        difference["output_tokens"] = output_tokens - self.output_tokens
        with self.database.write() as conn:
            _add(conn, self.row, failures=int(failed), **difference)


def reserve(
    database: Database, org_id: str, model: str, purpose: str, input_tokens: int, output_tokens: int
) -> Reservation:
    """Raises Later when the request doesn't fit in what is left of today's budget."""
    row = {"org_id": org_id, "day": now().date().isoformat(), "model": model, "purpose": purpose}
    spent = select(func.coalesce(func.sum(model_usage.c.input_tokens + model_usage.c.output_tokens), 0))
    with database.write() as conn:
        database.lock(conn, f"model usage:{org_id}")
        budget = LearningPolicy.of(
            conn.scalar(select(organizations.c.settings).filter_by(id=org_id)) or {}
        ).daily_tokens
        used = conn.execute(spent.where(model_usage.c.org_id == org_id, model_usage.c.day == row["day"])).scalar_one()
        if used + input_tokens + output_tokens > budget:
            raise Later(f"Waiting for the daily budget: {used:,} of {budget:,} tokens are spent.", _RECHECK_SECONDS)
        _add(conn, row, requests=1, input_tokens=input_tokens, output_tokens=output_tokens)
    return Reservation(database, row, input_tokens, output_tokens)


def recent(conn: Connection, org_id: str, days: int) -> list[ModelUsage]:
    since = (now().date() - timedelta(days=days - 1)).isoformat()
    rows = select(model_usage).where(model_usage.c.org_id == org_id, model_usage.c.day >= since)
    return [
        ModelUsage(
            date.fromisoformat(r.day), r.model, r.purpose, r.requests, r.failures, r.input_tokens, r.output_tokens
        )
        for r in conn.execute(rows.order_by(model_usage.c.day.desc(), model_usage.c.model, model_usage.c.purpose))
    ]


def _add(conn: Connection, row: dict[str, str], **amounts: int) -> None:
    sums = {name: model_usage.c[name] + amount for name, amount in amounts.items()}
    if not conn.execute(model_usage.update().filter_by(**row).values(sums)).rowcount:
        conn.execute(model_usage.insert(), {**row, **amounts})
