"""Keeps what an administrator could hold away from what reaches a person's private spaces by another route.

An administrator can use a member's first link, or set up a back end and introduce any new label as its guest. So the
actors that come from either are provisional: they act for a person only until the host or the identity provider does.
"""

from sqlalchemy import Connection, bindparam, select

from wellkept.access.auth.credentials import remember
from wellkept.access.view import View
from wellkept.storage.schema.access import principals
from wellkept.storage.schema.credentials import credentials
from wellkept.types.errors import Forbidden

# A person's "entered" setting is "invited" once their first link is used, "vouched" once the host or the provider has
# acted for them, and "handed over" once the owner has given them to a back end.
_PERSON = select(principals).where(principals.c.org_id == bindparam("org"), principals.c.id == bindparam("person"))
_SETTINGS = _PERSON.with_only_columns(principals.c.settings)


def vouch(conn: Connection, view: View) -> None:
    """The host or the identity provider says that this is the person."""
    person = conn.execute(_PERSON.with_for_update(), _key(view)).one()
    if person.settings.get("entered") == "invited":
        conn.execute(credentials.delete().filter_by(org_id=view.org_id, person_id=person.id))
    remember(conn, person, entered="vouched")


def before_host_writes(conn: Connection, view: View) -> None:
    if _entered(conn, view) in (None, "invited"):
        vouch(conn, view)


def require_unvouched(conn: Connection, view: View) -> None:
    """Checked in the call's own transaction, since its credential may have been good a moment before."""
    if _entered(conn, view) == "vouched":
        raise Forbidden(
            "This person has since used the store by another route, so a first link or an administrator's back end no "
            "longer acts for them. Whoever runs the server can use `wellkept --user NAME token signin-link` for a "
            "member, or `wellkept token hand-over` for a guest."
        )


def _entered(conn: Connection, view: View) -> str | None:
    entered: str | None = (conn.scalar(_SETTINGS, _key(view)) or {}).get("entered")
    return entered


def _key(view: View) -> dict[str, str | None]:
    return {"org": view.org_id, "person": view.person_id}
