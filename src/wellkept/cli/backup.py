"""`wellkept backup` and `wellkept restore`"""

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from wellkept.cli.session import Json, Session, progress
from wellkept.types.errors import Invalid

_ENTRY_ID = re.compile(r"[0-9a-f]+")


def backup(
    ctx: typer.Context, file: Annotated[Path, typer.Argument(help="A new file.")], as_json: Json = False
) -> None:
    """Write the whole store, with its history and grants, to one file. Servers can keep running."""
    from wellkept.maintenance.backup import back_up
    from wellkept.storage.location import open_database

    session = Session.of(ctx)
    with closing(open_database(session.location)) as database, progress("Backing up"):
        report = back_up(database, file)
    session.show(report, as_json)


def restore(
    ctx: typer.Context,
    source: Annotated[str, typer.Argument(metavar="ID_OR_FILE", help="An entry's id, or a backup file.")],
    version: Annotated[int | None, typer.Option(help="Entry: roll it back to this version's text.")] = None,
    space: Annotated[str | None, typer.Option(help="Entry: the shared space that it is in.")] = None,
    idempotency_key: Annotated[str | None, typer.Option(help="Entry: makes a retry do nothing.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Backup: replace all that the store holds.")] = False,
    large: Annotated[bool, typer.Option("--large", help="Backup: lift the limits on its unpacked size.")] = False,
    as_json: Json = False,
) -> None:
    """Bring back an archived entry or an earlier version of one, or restore the whole store from a backup."""
    session = Session.of(ctx)
    if _ENTRY_ID.fullmatch(source) and not (replace or large or Path(source).is_file()):
        receipt = session.memory().restore(source, version, space=space, idempotency_key=idempotency_key)
        session.show(receipt, as_json)
        session.finish()
        return
    if (version, space, idempotency_key) != (None, None, None):
        raise Invalid("--version, --space and --idempotency-key go with an entry's id. A backup is restored whole.")
    from wellkept.maintenance.restore import restore_backup
    from wellkept.storage.location import open_database

    with closing(open_database(session.location)) as database, progress("Restoring"):
        report = restore_backup(database, source, replace=replace, large=large)
    session.show(report, as_json)
