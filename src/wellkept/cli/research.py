"""`wellkept research`: the derived commands, and `run`, which takes files by path and asks for the confirmation."""

import sys
from pathlib import Path
from typing import Annotated, cast

import typer

from wellkept.cli.derived import derive
from wellkept.cli.session import Json, Session
from wellkept.learning.research.inputs import FILE_BYTES
from wellkept.sources.files import read_given
from wellkept.types.company import Attachment
from wellkept.types.errors import Invalid
from wellkept.types.limits import Limits

research = cast(typer.Typer, derive("research"))


@research.command()
def run(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(help="The company's name.", show_default=False)],
    website: Annotated[str, typer.Argument(help="Its domain or address.", show_default=False)],
    focus: Annotated[str, typer.Option(help="What to look for above all.")] = "",
    context: Annotated[str, typer.Option(help="Private background, which is never published.")] = "",
    file: Annotated[list[Path] | None, typer.Option(help="A PDF, text or Markdown file. May be repeated.")] = None,
    reuse_files: Annotated[bool, typer.Option("--reuse-files", help="Also read your earlier files.")] = False,
    as_json: Json = False,
) -> None:
    """Show who would receive what, ask you to confirm it, do the research, and print the report."""
    session = Session.of(ctx)
    files = [Attachment(path.name, read_given(path, Limits(document=FILE_BYTES))) for path in file or ()]
    studies = session.memory().research
    disclosure = studies.prepare(name, website, focus=focus, context=context, files=files, reuse_files=reuse_files)
    print(*disclosure.statements, "Start? [y/N] ", sep="\n", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Invalid("It was not confirmed, so nothing was fetched or sent.")
    studies.start(disclosure.id, disclosure.confirmation)
    session.finish()
    report = studies.report(disclosure.id)
    if report.run.state == "failed":
        raise Invalid(f"The run failed. {report.run.problem}")
    session.show(report, as_json)
