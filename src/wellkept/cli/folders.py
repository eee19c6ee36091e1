"""`wellkept import` and `wellkept export`"""

from pathlib import Path
from typing import Annotated

import typer

from wellkept.cli.session import Json, Session, progress

Space = Annotated[str | None, typer.Option(help="A shared space. Default: your own.")]


def import_folder(ctx: typer.Context, folder: Path, space: Space = None, as_json: Json = False) -> None:
    """Read a folder of Markdown files into notes. Importing it again brings in only what changed."""
    session = Session.of(ctx)
    with progress("Importing") as advance:
        report = session.memory().notes.import_folder(folder, space=space, progress=advance)
    session.finish()
    session.show(report, as_json)


def export_folder(ctx: typer.Context, folder: Path, space: Space = None, as_json: Json = False) -> None:
    """Write notes out as Markdown files, and facts as wellkept-facts.jsonl."""
    session = Session.of(ctx)
    with progress("Exporting") as advance:
        report = session.memory().notes.export_folder(folder, space=space, progress=advance)
    session.show(report, as_json)
