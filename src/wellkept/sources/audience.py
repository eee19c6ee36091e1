"""Says who will be able to read what is put in a folder of a space."""

from sqlalchemy import Connection, and_, select

from wellkept.access.spaces import Space
from wellkept.access.view import View
from wellkept.storage.schema.access import grants, principals
from wellkept.types import paths

_NAMED = 20


def describe(conn: Connection, view: View, space: Space, folder: str) -> str:
    if space.private:
        return f"Only you and your agents can read these documents, in @{space.slug}."
    granted = (
        select(*principals.c["id", "kind", "label", "name", "standing"], grants.c.folder)
        .join(grants, and_(grants.c.org_id == principals.c.org_id, grants.c.principal_id == principals.c.id))
        .where(grants.c.org_id == view.org_id, grants.c.space_id == space.id, grants.c.role != "none")
        .where(~principals.c.disabled)
    )
    key = paths.folder_key(folder)
    readers = {row.id: row for row in conn.execute(granted) if key.startswith(row.folder) or row.folder.startswith(key)}
    # Guests are a product's own users, whose labels are not for each other to see.
    names = sorted(_name(row.kind, row.name or row.label) for row in readers.values() if row.standing != "guest")
    guests = len(readers) - len(names)
    listed = names[:_NAMED] + [f"{len(names) - _NAMED:,} more"] * (len(names) > _NAMED)
    listed += [f"{guests:,} guest{'s' * (guests > 1)}"] * (guests > 0)
    later = "every user of the workspace, new ones included" if space.kind == "workspace" else "whoever is granted it"
    return (
        f"These documents can be read in @{space.slug} by {later}, and by their agents. "
        f"Now that is: {', '.join(listed)}. The files' own sharing settings do not apply."
    )


def _name(kind: str, label: str) -> str:
    return (label or "the owner") if kind == "person" else f"the {kind} {label}"
