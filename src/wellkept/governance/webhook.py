"""Tells reviewers that a proposal is waiting, signed as the Standard Webhooks specification says. It sends no text."""

import base64
import hmac
import json
import secrets
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, and_, func, select

from wellkept.access.administration import configure_org, require_admin
from wellkept.access.view import View
from wellkept.entries.caller import Core
from wellkept.entries.reviewing.review import reviewers_of
from wellkept.storage.jobs import Job
from wellkept.storage.schema.access import organizations, spaces
from wellkept.storage.schema.entries import entries, revisions
from wellkept.types.errors import Invalid, Unavailable
from wellkept.types.ids import now

_PREFIX = "whsec_"
_SECONDS = 10


def set_webhook(conn: Connection, view: View, url: str | None) -> str | None:
    require_admin(view)
    if url is None:
        configure_org(conn, view, "webhook", {"url": None, "secret": None})
        return None
    # An organization's administrator must not be able to aim the server at the network that it runs in.
    trusted = view.actor.owner and view.actor.hosted
    _check_url(url, ("https", "http") if trusted else ("https",))
    secret = _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    configure_org(conn, view, "webhook", {"url": url, "secret": secret, "trusted": trusted})
    return secret


def deliver_job(core: Core, job: Job) -> None:
    import httpx2

    from wellkept.sources.public_web import PublicOnly

    with core.database.read() as conn:
        org = conn.execute(select(organizations).filter_by(id=job.org_id)).one()
        hook, data = org.settings.get("webhook", {}), _waiting(conn, job)
    if not hook.get("url") or not data["waiting"]:
        return
    sent = now()
    body = json.dumps({"type": "proposal.waiting", "timestamp": sent.isoformat(), "data": {"org": org.label, **data}})
    stamp, key = str(int(sent.timestamp())), base64.b64decode(hook["secret"].removeprefix(_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{job.id}.{stamp}.{body}".encode(), "sha256")).decode()
    headers = {"webhook-id": job.id, "webhook-timestamp": stamp, "webhook-signature": f"v1,{signature}"}
    try:
        with (
            httpx2.Client(transport=None if hook["trusted"] else PublicOnly(), timeout=_SECONDS) as client,
            client.stream(
                "POST", hook["url"], content=body, headers=headers | {"content-type": "application/json"}
            ) as reply,
        ):
            if not reply.is_success:
                raise Unavailable(f"The webhook answered {reply.status_code}. Check the receiver, then retry this job.")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unavailable(
            f"The webhook can't be reached ({type(error).__name__}). Check it, then retry this job."
        ) from None


def _check_url(url: str, schemes: tuple[str, ...]) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0 and len(url) <= 2_000
    except ValueError:
        usable = False
    if not usable:
        raise Invalid("The webhook must be an https:// address.")


def _waiting(conn: Connection, job: Job) -> dict[str, Any]:
    waiting = (
        select(func.count())
        .join_from(
            revisions, entries, and_(entries.c.org_id == revisions.c.org_id, entries.c.id == revisions.c.entry_id)
        )
        .where(revisions.c.org_id == job.org_id, revisions.c.state == "pending", revisions.c.base_version.is_not(None))
        .where(entries.c.space_id == job.subject, revisions.c.confirmer_id.is_(None))
    )
    # The proposal that caused the notice may have been decided since, while others still wait.
    newest = conn.scalar(waiting.with_only_columns(func.max(revisions.c.id)))
    reviewers = reviewers_of(conn, job.org_id, newest) if newest else []
    space = conn.execute(select(spaces).filter_by(org_id=job.org_id, id=job.subject)).one()
    return {
        "space": space.slug,
        "space_name": space.name,
        "proposal": newest,
        "waiting": conn.scalar(waiting),
        "reviewers": sorted(person.label or "owner" for person in reviewers),
    }
