"""`wellkept connect`"""

import sys
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import typer

from wellkept.cli.mcp import check_labels
from wellkept.cli.session import Json, Session
from wellkept.types.errors import Invalid

Client = Literal["claude-code", "claude-desktop", "cursor", "vscode", "codex", "chatgpt"]

_CHATGPT = """\
ChatGPT runs in OpenAI's cloud, so it reaches Wellkept at a public HTTPS address and signs in with OAuth.

1. Point {address} at this machine's server, with a reverse proxy or a tunnel.
2. Start the server:  wellkept serve --url {address}
3. In ChatGPT's settings, turn on Developer mode (under Apps, Advanced settings).
   In a company workspace, an administrator must allow it first.
4. Create an app with the MCP server URL {address}/mcp and OAuth as its authentication.
5. ChatGPT opens Wellkept's sign-in page. Sign in, check what is asked for, and allow it.
6. Add the app to a chat and ask: "What do you remember about me?"

To disconnect, delete the app in ChatGPT, then find its token with `wellkept token list` and revoke it."""


def connect(
    ctx: typer.Context,
    client: Client,
    project: Annotated[
        str | None, typer.Option(help="Give the repository that you are in a private layer with this name.")
    ] = None,
    skill: Annotated[bool, typer.Option("--skill", help="Claude Code: add the shipped skill.")] = False,
    hook: Annotated[
        bool, typer.Option("--hook", help="Claude Code: supply the context when a session starts.")
    ] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer only the tools that read.")] = False,
    url: Annotated[str | None, typer.Option(help="ChatGPT: your server's public HTTPS address.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take Wellkept out again. Memories stay.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Add Wellkept to an MCP client's configuration. Everything else in it stays as it is."""
    from platformdirs import user_state_path

    from wellkept.integrations.clients import catalog
    from wellkept.integrations.clients.apply import apply

    session = Session.of(ctx)
    check_labels(session, project=project)
    if (skill or hook) and client != "claude-code":
        raise Invalid("--skill and --hook are for claude-code. Leave them out.")
    if client == "chatgpt":
        if project is not None or read_only:
            raise Invalid("What ChatGPT may do is chosen when it signs in. Leave out --project and --read-only.")
        session.show(_CHATGPT.format(address=_public_address(url)), as_json)
        return
    if url is not None:
        raise Invalid(f"--url is for chatgpt. {client} starts Wellkept itself, so leave it out.")
    repository = None if project is None else catalog.repository_of(Path.cwd())
    command = _command(session, client, project, read_only, pinned=not undo)
    edits = [catalog.server(client, command, repository)]
    if client == "claude-code":
        edits += [catalog.hook(command, repository)] if hook or undo else []
        edits += catalog.skill(repository) if skill or undo else []
    outcomes = apply(
        edits, user_state_path("wellkept", appauthor=False) / "connections.json", undo=undo, dry_run=dry_run
    )
    if as_json or session.json:
        session.show(outcomes, as_json=True)
    elif changed := [each for each in outcomes if each.change != "unchanged"]:
        lines = [
            f"{f'Would be {each.change}' if dry_run else each.change.capitalize()}: {each.file}" for each in changed
        ]
        session.show("\n".join(lines if dry_run else [*lines, f"Restart {client} to finish."]))
    else:
        session.show(f"{client} is not connected here." if undo else f"{client} is connected already.")


def _command(session: Session, client: str, project: str | None, read_only: bool, *, pinned: bool) -> list[str]:
    """A client has neither this shell's PATH nor its environment, so the command spells everything out."""
    location = session.store.location if pinned else None
    if location and "://" in location:
        print("The database password is not written to the client's file. Put it in ~/.pgpass.", file=sys.stderr)
    places = {"org": session.org, "workspace": session.workspace}
    options = {"store": location, **{name: label for name, label in places.items() if label != "default"}}
    options |= {"user": session.user, "session": session.session}
    # -P keeps a repository's own modules from being imported in place of ours.
    command = [sys.executable, "-P", "-m", "wellkept"]
    command += [f"--{name}={value}" for name, value in options.items() if value is not None]
    command += ["mcp", f"--agent={client}", *([f"--project={project}"] if project else [])]
    if any("${" in part for part in command):
        raise Invalid("Clients replace ${...} with a variable. Use a name and a store path without it.")
    return [*command, "--read-only"] if read_only else command


def _public_address(url: str | None) -> str:
    if url is None:
        return "https://YOUR-ADDRESS"
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme != "https" or parts.hostname in (None, "localhost", "127.0.0.1", "::1"):
        raise Invalid("ChatGPT needs a public HTTPS address, such as https://memory.example.com.")
    return f"https://{parts.netloc}{parts.path.rstrip('/').removesuffix('/mcp')}"
