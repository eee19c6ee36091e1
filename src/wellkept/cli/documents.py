"""`wellkept add`, `wellkept link` and `wellkept drive-login`"""

import json
import sys
import time
import webbrowser
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from wellkept.cli.folders import Space
from wellkept.cli.session import Json, Session, progress
from wellkept.types.errors import Error, Invalid, NotFound, Unavailable
from wellkept.types.records import Receipt
from wellkept.types.settings import Settings
from wellkept.types.sources import Linked
from wellkept.types.text import fold


def add(
    ctx: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="Files or folders, or - for standard input.", show_default=False)],
    name: Annotated[str | None, typer.Option(help="The document's path. Default: the file's name.")] = None,
    title: Annotated[str | None, typer.Option(help="What citations call it.")] = None,
    tags: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    space: Space = None,
    as_json: Json = False,
) -> None:
    """Add PDF, DOCX, PPTX, XLSX, HTML, Markdown, text or CSV files. The same name again makes a new version."""
    session, named = Session.of(ctx), _named(files)
    single = len(files) == 1 and not files[0].is_dir()
    if (name or title) and not single:
        raise Invalid("--name and --title are for one file. Add the files one at a time.")
    documents, receipts, failures = session.memory().documents, list[Receipt](), 0
    with progress("Adding") as advance:
        for number, (file, own_name) in enumerate(named, 1):
            try:
                if str(file) == "-" and name is None:
                    raise Invalid("Standard input needs a name. Give one with --name.")
                source = sys.stdin.buffer.read() if str(file) == "-" else file
                receipts.append(
                    documents.add(source, name=name or f"./{own_name}", space=space, title=title, tags=tags)
                )
            except Error as error:
                if single or isinstance(error, Unavailable):
                    raise
                failures += 1
                print(f"Skipped {str(file)!r}: {error}", file=sys.stderr)
            advance(number, len(named))
    session.show(receipts[0] if single else receipts, as_json)
    session.finish()
    if failures:
        raise Invalid(f"{failures:,} of {len(named):,} files were not added.")


def link(
    ctx: typer.Context,
    folder: Path,
    space: Space = None,
    once: Annotated[bool, typer.Option("--once", help="Make one pass and stop.")] = False,
    every: Annotated[float, typer.Option(min=0.05, help="Seconds between passes.")] = 2,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget earlier passes: what is missing is copied.")] = False,
    as_json: Json = False,
) -> None:
    """Keep a folder of Markdown, such as an Obsidian vault, and the notes in step both ways, until Ctrl-C."""
    session = Session.of(ctx)
    notes = session.memory().notes
    session.show(report := notes.link_folder(folder, space=space, fresh=fresh), as_json)
    if once:
        session.finish()
        return
    print("Watching for changes. Stop with Ctrl-C.", file=sys.stderr)
    session.store.worker.start()
    outage = None
    with suppress(KeyboardInterrupt):
        while True:
            sys.stdout.flush()
            time.sleep(every)
            quiet = Linked(skipped=report.skipped)
            try:
                report, outage = notes.link_folder(folder, space=space), None
            except (NotFound, Unavailable) as error:  # A drive that is unplugged may come back.
                if outage != (outage := str(error)):
                    print(outage, file=sys.stderr)
                continue
            if report != quiet:
                session.show(report, as_json)


def drive_login(client_file: Path) -> None:
    """Sign in to Google with an OAuth client's file, and print the credentials that `source add-drive` takes."""
    from wellkept.sources.drive.consent import ask_consent
    from wellkept.sources.files import plain_text

    def show(address: str) -> None:
        print(f"Open this address in a browser on this machine, and allow access:\n{address}", file=sys.stderr)
        if sys.stderr.isatty():
            webbrowser.open(address)

    print(json.dumps(ask_consent(plain_text(client_file.read_bytes()), Settings(), show)))


def _named(given: list[Path]) -> list[tuple[Path, str]]:
    """Each file with its document's path. Those of a folder keep their paths under its name."""
    from wellkept.sources import extraction, files

    named = []
    for path in given:
        if path.is_dir():
            scan = files.scan(path)
            for folder in scan.unreadable:
                print(f"Skipped {str(path / folder)!r}: {scan.passed[folder]}", file=sys.stderr)
            inside = sorted(filter(extraction.is_document, scan.files))
            named += [(path / file, f"{path.resolve().name}/{file}") for file in inside]
        else:
            named.append((path, path.name))
    for name, count in Counter(fold(name) for _, name in dict.fromkeys(named)).items():
        if count > 1:
            raise Invalid(f"Two files are named {name!r}, and one would replace the other. Add their folder instead.")
    return named
