"""`wellkept import-from`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from wellkept.cli.session import Json, Session, progress
from wellkept.types.errors import Invalid


def import_from(
    ctx: typer.Context,
    format: Literal["mem0", "mcp-memory", "chatgpt", "claude"],
    path: Annotated[Path, typer.Argument(help="The export: a JSON file, a zip or its unpacked folder.")],
    me: Annotated[str | None, typer.Option(help="mem0: the user_id that is you. Others get their own spaces.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be stored, and store nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Import another product's memories or conversations. Importing again brings in only what is new."""
    from wellkept.integrations import importers

    session = Session.of(ctx)
    if session.session is not None:
        raise Invalid("An import goes to personal memory. Leave out --session.")
    with progress("Importing") as advance:
        report = importers.import_from(
            session.store, format, path, org=session.org, workspace=session.workspace, user=session.user, me=me,
            dry_run=dry_run, progress=advance,
        )  # fmt: skip
    if not dry_run:
        session.finish()
    session.show(report, as_json)
    if dry_run:
        print("This was a dry run, and nothing was stored.", file=sys.stderr)
    elif format in ("chatgpt", "claude"):
        print("Search them with: wellkept search --kinds message WORDS", file=sys.stderr)
    elif format == "mem0" and me is None:
        print("Each user_id has a space of its own. Search one with: wellkept --user ID search WORDS", file=sys.stderr)
