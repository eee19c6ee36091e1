"""One-time sign-in links, and the browser sessions that they start.

A link lets its holder in as the person, so an administrator can make one only for a member who has never been in and
has nothing private yet. Whatever such a link leads to is provisional: see `vouching`.
"""

from datetime import timedelta

from sqlalchemy import Connection, select

from wellkept.access import audit
from wellkept.access.actor import Actor
from wellkept.access.administration import require_admin
from wellkept.access.auth import credentials
from wellkept.access.auth.credentials import Credential, remember
from wellkept.access.directory import AnyRow, FirstUse, find_principal
from wellkept.access.resolve import resolve
from wellkept.access.view import View
from wellkept.storage.schema.access import audit as audit_log
from wellkept.storage.schema.access import principals, spaces
from wellkept.types.errors import Forbidden, NotFound

BROWSER_LIFETIME = timedelta(days=30)
LINK_LIFETIME = timedelta(hours=1)
_INVITATION_LIFETIME = timedelta(days=7)


def own_link(conn: Connection, view: View) -> tuple[Credential, str]:
    made = credentials.issue(conn, view, "link", _in_person(view.actor), LINK_LIFETIME)
    audit.record(conn, view, "signin.link", made[0].id)
    return made


def first_link(conn: Connection, view: View, user: str) -> tuple[Credential, str]:
    require_admin(view)
    person = find_principal(conn, view.org_id, "person", user) if user else None
    if person is None or person.standing == "guest":
        raise NotFound("There is no such member. Invite them first.")
    if not _untouched(conn, person):
        raise Forbidden(
            "This person has signed in or has used the store, so an administrator can't make their link. They can "
            "sign in by OpenID Connect, or whoever runs the server can use `wellkept --user NAME token signin-link`."
        )
    actor = Actor("user", view.actor.org, view.actor.workspace, user, provisional=True)
    made = credentials.issue(conn, _view(conn, actor), "link", actor, _INVITATION_LIFETIME, details={"first": True})
    audit.record(conn, view, "signin.invite", person.id)
    return made


def redeem(conn: Connection, code: str) -> str | None:
    """Spend a link, and return the secret of a new browser session."""
    link = credentials.find(conn, code, ("link",))
    if link is None or not credentials.revoke(conn, link):
        return None
    view = _view(conn, link.actor)
    if link.details.get("first"):
        person = _held_person(conn, view)
        if not _untouched(conn, person):
            return None
        remember(conn, person, entered="invited")
    return start_browser(conn, view)


def start_browser(conn: Connection, view: View) -> str:
    browser, secret = credentials.issue(conn, view, "browser", view.actor, BROWSER_LIFETIME)
    audit.record(conn, view, "signin", browser.id)
    return secret


def end_browser(conn: Connection, secret: str) -> None:
    if browser := credentials.find(conn, secret, ("browser",)):
        credentials.revoke(conn, browser)
        conn.execute(audit_log.insert(), audit.event(_view(conn, browser.actor), "signout", browser.id))


def _in_person(actor: Actor) -> Actor:
    return Actor("user", actor.org, actor.workspace, actor.user, actor.owner, provisional=actor.provisional)


def _view(conn: Connection, actor: Actor) -> View:
    try:
        return resolve(conn, actor)
    except FirstUse:
        raise Forbidden("This person is not in this workspace. Ask an administrator for access.") from None


def _held_person(conn: Connection, view: View) -> AnyRow:
    return conn.execute(select(principals).filter_by(org_id=view.org_id, id=view.person_id).with_for_update()).one()


def _untouched(conn: Connection, person: AnyRow) -> bool:
    used = select(spaces.c.id).filter_by(org_id=person.org_id, person_id=person.id).where(spaces.c.seq > 0)
    return "entered" not in person.settings and conn.execute(used.limit(1)).first() is None
