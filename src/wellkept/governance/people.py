"""Members and agents: inviting, listing and disabling them."""

import csv
import io
from contextlib import suppress
from typing import Any, get_args

from sqlalchemy import Connection, func, or_, select

from wellkept.access.administration import changed, grant, principal_for, require_admin
from wellkept.access.directory import find_principal
from wellkept.access.view import View
from wellkept.entries.caller import Caller
from wellkept.sources.files import decode
from wellkept.storage.schema.access import grants, principals
from wellkept.types.errors import Conflict, Invalid, NotFound
from wellkept.types.governance import Agent, Person
from wellkept.types.results import Page
from wellkept.types.text import check_label
from wellkept.types.transfers import Transfer
from wellkept.types.vocabulary import Role

_COLUMNS = {
    "user": ("user", "username", "userid", "email", "emailaddress", "mail", "label"),
    "name": ("name", "fullname", "displayname"),
    "role": ("role",),
}


def invite(conn: Connection, view: View, user: str, name: str | None, role: Role | None, admin: bool | None) -> str:
    """Returns "created", "updated" or "unchanged". What is left out stays as it is for someone who is a member."""
    require_admin(view)
    if name is not None:
        check_label(name, "name")
    person = principal_for(conn, view, user, None)
    new = person.standing == "guest"
    held = select(grants.c.role).filter_by(org_id=view.org_id, principal_id=person.id, space_id=view.workspace.id)
    roles = conn.scalars(held).all()
    role = role or ("writer" if new or roles == ["guest"] else None)
    standing = "admin" if admin or (admin is None and person.standing == "admin") else "member"
    values = {"standing": standing, "name": name or person.name}
    if (person.standing, person.name) == tuple(values.values()) and (role is None or roles == [role]):
        return "unchanged"
    conn.execute(principals.update().filter_by(org_id=view.org_id, id=person.id).values(values))
    if role is not None:
        grant(conn, view, "workspace", role, user, None, None)
    if new or admin:
        grant(conn, view, "organization", "manager" if admin else "reader", user, None, None)
    elif person.standing == "admin" and standing != "admin":
        grant(conn, view, "organization", "reader", user, None, None)
    changed(conn, view, f"person.{standing}", person.id)
    return "created" if new else "updated"


def invite_from_csv(caller: Caller, data: bytes) -> Transfer:
    report = Transfer()
    with caller.reading() as (_, view):
        require_admin(view)
        view.limits.check("note", len(data))
    rows = _csv_rows(decode(data)[0])
    with caller.writing() as (conn, view):
        for line, row in rows:
            role: Any = row.get("role", "").lower() or None
            try:
                if role not in (None, "admin", "member", *get_args(Role)):
                    raise Invalid(f"The role must be admin or one of {', '.join(get_args(Role))}.")
                admin = role == "admin" or None
                role = {"admin": "manager", "member": None}.get(role, role)
                report.count("", invite(conn, view, row.get("user", ""), row.get("name") or None, role, admin))
            except Invalid as error:  # Raised before that row changed anything.
                report.skip(f"line {line}", str(error))
    return report


def set_disabled(conn: Connection, view: View, user: str | None, agent: str | None, disabled: bool) -> None:
    require_admin(view)
    principal = existing(conn, view, user, agent)
    if principal.id == view.person_id:
        raise Conflict("You can't disable yourself. Ask another administrator.")
    conn.execute(principals.update().filter_by(org_id=view.org_id, id=principal.id).values(disabled=disabled))
    changed(conn, view, f"{principal.kind}.{'disable' if disabled else 'enable'}", principal.id)


def existing(conn: Connection, view: View, user: str | None, agent: str | None = None) -> Any:
    if (user is None) == (agent is None):
        raise Invalid("Name either a user or an agent.")
    kind, word, label = ("agent", "agent", agent or "") if user is None else ("person", "user", user)
    check_label(label, word)
    if (principal := find_principal(conn, view.org_id, kind, label)) is None:
        raise NotFound(f"There is no such {word}. Labels are compared exactly, so check its spelling.")
    return principal


def list_people(
    conn: Connection, view: View, search: str | None, guests: bool, cursor: str | None, limit: int
) -> Page[Person]:
    conditions = [] if guests else [principals.c.standing != "guest"]
    if search:
        named = (func.lower(principals.c[name]).contains(search.lower(), autoescape=True) for name in ("label", "name"))
        conditions.append(or_(*named))
    rows, cursor = _page(conn, view, "person", cursor, limit, *conditions)
    return Page(map(to_person, rows), cursor)


def list_agents(conn: Connection, view: View, cursor: str | None, limit: int) -> Page[Agent]:
    rows, cursor = _page(conn, view, "agent", cursor, limit)
    return Page([Agent(row.label, row.standing, row.disabled, row.created_at) for row in rows], cursor)


def to_person(row: Any) -> Person:
    return Person(row.label or "owner", row.name, row.standing, row.disabled, row.created_at)


def _page(
    conn: Connection, view: View, kind: str, cursor: str | None, limit: int, *conditions: Any
) -> tuple[Any, str | None]:
    require_admin(view)
    listed = select(principals).filter_by(org_id=view.org_id, kind=kind).where(principals.c.label > (cursor or ""))
    rows = conn.execute(listed.where(*conditions).order_by(principals.c.label).limit(limit + 1)).all()
    return rows[:limit], rows[limit - 1].label if len(rows) > limit else None


def _csv_rows(text: str) -> list[tuple[int, dict[str, str]]]:
    """The header is the first line that names the user column, and the separator is whichever lets it."""
    found: list[list[tuple[int, dict[str, str]]]] = []
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=separator, skipinitialspace=True
        )
        with suppress(csv.Error):
            for cells in reader:
                names = ["".join(filter(str.isalpha, cell.lower())) for cell in cells]
                at = {field: names.index(n) for field, known in _COLUMNS.items() for n in reversed(known) if n in names}
                if "user" in at:
                    rows = ((reader.line_num, row) for row in reader if any(cell.strip() for cell in row))
                    found.append([(n, {f: row[i].strip() for f, i in at.items() if i < len(row)}) for n, row in rows])
                    break
    if not found:
        raise Invalid("The file has no header with a column named user or email. It may also have name and role.")
    return found[0]
