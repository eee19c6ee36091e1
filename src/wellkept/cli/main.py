"""The `wellkept` command."""

import io
import logging
import os
import sys
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import wellkept
from wellkept.cli.session import Session

# A command is a function or a Typer, imported when it is used. A name with no colon is a Memory's operation or group.
COMMANDS = {
    "demo": "demo:demo",
    "save": "save",
    "search": "search",
    "context": "context",
    **{name: name for name in ("list", "get", "history", "correct", "share", "archive", "forget", "erase")},
    "restore": "backup:restore",
    "note": "notes",
    "import": "folders:import_folder",
    "export": "folders:export_folder",
    "add": "documents:add",
    "link": "documents:link",
    "document": "documents",
    "drive-login": "documents:drive_login",
    "source": "sources",
    "conversation": "conversations",
    "claim": "claims",
    "skill": "skills",
    "instruction": "instructions",
    "profile": "profile",
    "proposal": "proposals",
    "run": "runs",
    "learning": "learning",
    "website": "website",
    "research": "research:research",
    "admin": "admin",
    "token": "tokens",
    "whoami": "whoami",
    "status": "running:status",
    "mcp": "mcp:mcp",
    "serve": "serve:serve",
    "worker": "running:worker",
    "connect": "connect:connect",
    "import-from": "importers:import_from",
    "backup": "backup:backup",
    "doctor": "doctor:doctor",
}
EXIT_CODES = {
    "invalid": 2,
    "not_found": 3,
    "forbidden": 4,
    "conflict": 5,
    "secret_found": 6,
    "limit_exceeded": 7,
    "unavailable": 8,
}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if (target := COMMANDS.get(cmd_name)) is None:
            return None
        if ":" in target:
            found = resolve_name(f"wellkept.cli.{target}")
        else:
            from wellkept.cli.derived import derive

            found = derive(target)
        if not isinstance(found, typer.Typer):
            function, found = found, typer.Typer(add_completion=False, rich_markup_mode=None)
            found.command()(function)
        command = typer.main.get_command(found)
        command.name = cmd_name
        return command


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wellkept {wellkept.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    ctx: typer.Context,
    store: Annotated[
        str | None,
        typer.Option(help="A file path or a postgresql:// URL. Default: WELLKEPT_STORE, or your data folder."),
    ] = None,
    org: Annotated[str, typer.Option(help="The organization.")] = "default",
    workspace: Annotated[str, typer.Option(help="The workspace.")] = "default",
    user: Annotated[str | None, typer.Option(help="Act for this user instead of the local owner.")] = None,
    session: Annotated[str | None, typer.Option(help="Act in one session's layer, such as project:NAME.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print data as JSON.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Memory for AI agents that people can see, correct and govern."""
    ctx.obj = Session(store, org, workspace, user, session, json)
    ctx.call_on_close(ctx.obj.close)


def main() -> None:
    # Whatever the code page, text goes in and out exactly, line ends included.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="wellkept")
    except wellkept.Error as error:
        _fail(str(error), EXIT_CODES.get(error.code, 1))
    except OSError as error:
        _fail(f"{error.filename or 'A file'} can't be used: {error.strerror or error}.", 1)
    except Exception as error:
        if os.environ.get("WELLKEPT_DEBUG"):
            raise
        _fail(f"An unexpected {type(error).__name__}: {error}. Set WELLKEPT_DEBUG=1 to see where.", 1)


def _fail(message: str, code: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(code)
